#include "libs/embedding/config.h"

#include <fmt/ranges.h>

#include <cfloat>
#include <set>

#include "libs/embedding/json.h"
#include "libs/embedding/tables/id_map.h"
#include "runtime/collectives/transport.h"

namespace ramie::detail {
namespace {

using embedding::Optimizer;
using embedding::Sharding;
using embedding::Table;

constexpr int64_t kMostRows = UINT32_MAX;
constexpr int64_t kMostWidth = 1 << 20;

void check_optimizer(const Optimizer& optimizer, const std::string& table) {
  const auto& [kind, rate, options] = optimizer;
  const auto require = [&](double value, const char* name, double limit) {
    if (!(value >= 0 && value < limit)) fail(R"(the optimiser of "{}" cannot have {} = {})", table, name, value);
  };
  require(rate, "learning_rate", INFINITY);
  require(options.weight_decay, "weight_decay", kind < Optimizer::Kind::row_wise_adagrad ? DBL_MIN : INFINITY);
  require(options.l2, "l2", kind == Optimizer::Kind::row_wise_adagrad ? 2 : 1);
  require(options.b1, "b1", 1);
  require(options.b2, "b2", 1);
  // A row whose gradient is zero would divide zero by zero.
  if (!(options.eps >= FLT_MIN && options.eps < INFINITY))
    fail(R"(the optimiser of "{}" needs a positive eps, not {})", table, options.eps);
}

}  // namespace

const TablesData& tables_of(const Array& handle) {
  if (!dynamic_cast<const TablesData*>(type_of(handle).resource) || handle.ndim() > 0)
    fail("needs a collection of embedding tables, not {}", type_name(handle));
  return static_cast<const TablesData&>(*type_of(handle).resource);
}

size_t position_of(const TablesData& tables, const std::string& name) {
  const auto found =
      std::ranges::find_if(tables.tables, [&](const TableData& table) { return table.config.name == name; });
  if (found == tables.tables.end()) require_known_names(configs_of(tables), {name});
  return found - tables.tables.begin();
}

void require_sound_types(const embedding::KeyedJagged& batch) {
  const Shape& shape = batch.values.shape();
  if (batch.keys.empty() || batch.values.dtype() != int64 || batch.offsets.dtype() != int64 || shape.empty() ||
      shape.size() > 2 || shape.back() > INT32_MAX || batch.offsets.ndim() != batch.values.ndim() ||
      batch.offsets.shape(-1) == 0 || (batch.offsets.shape(-1) - 1) % std::ssize(batch.keys) != 0 ||
      (batch.weights && batch.weights->shape() != shape)) {
    fail("{} values and {} offsets are no batch of {} keys; to split one over devices, use its shard",
         type_name(batch.values), type_name(batch.offsets), batch.keys.size());
  }
}

void check_tables(std::vector<Table>& tables) {
  if (tables.empty()) fail("needs at least one table");
  std::set<std::string> names;
  for (Table& table : tables) {
    if (table.name.empty() || !names.insert(table.name).second)
      fail(R"(each table needs a name of its own, which "{}" is not)", table.name);
    if (table.rows < 1 || table.rows > kMostRows || table.width < 1 || table.width > kMostWidth)
      fail(R"(the table "{}" is {} by {}, but may have 1 to {} rows of 1 to {})", table.name, table.rows, table.width,
           kMostRows, kMostWidth);
    if (table.dtype != float32 && !is_half(table.dtype) && (table.dtype != int8 || table.optimizer))
      fail(R"(the table "{}" must be float32, float16, bfloat16 or, with no optimiser, int8, not {})", table.name,
           name_of(table.dtype));
    if (table.init_bound && !(*table.init_bound >= 0 && *table.init_bound < INFINITY))
      fail(R"(the table "{}" cannot have init_bound = {})", table.name, *table.init_bound);
    if (table.bits != 8 && (table.bits != 4 || table.dtype != int8))
      fail(R"(the table "{}" cannot have {} bits; an int8 one may have 8 or 4)", table.name, table.bits);
    if (table.id_map && table.hashed) fail(R"(the table "{}" cannot both be hashed and have an id map)", table.name);
    if (table.id_map && (table.id_map->admit_after < 1 || table.id_map->admit_after > kLatestAdmission))
      fail(R"(the id map of "{}" may admit after 1 to {} uses, not {})", table.name, kLatestAdmission,
           table.id_map->admit_after);
    if (table.features.empty()) table.features = {table.name};
    if (std::set(table.features.begin(), table.features.end()).size() < table.features.size())
      fail(R"(the table "{}" has a feature twice: {})", table.name, table.features);
    if (table.optimizer) check_optimizer(*table.optimizer, table.name);
  }
}

Shape hosts_of(const MeshData* mesh) {
  if (!mesh) return {0};
  const std::vector<int> processes = processes_of(mesh->device_ids);
  Shape hosts;
  for (const DeviceId id : mesh->device_ids)
    hosts.push_back(std::ranges::find(processes, id.process) - processes.begin());
  return hosts;
}

Sharding resolved(Sharding sharding, const std::string& table, const Shape& hosts) {
  using enum Sharding::Kind;
  auto& [kind, devices, columns, host] = sharding;
  if (kind == data_parallel) return embedding::DataParallel();
  const int64_t count = std::ssize(hosts);
  const int64_t host_count = std::ranges::max(hosts) + 1;
  if (devices.empty())
    devices =
        filter(range(0, count),
               mask_of(hosts, [&](int64_t own) { return sharding.kind != table_row_wise || own == sharding.host; }));
  if (devices.empty()) fail(R"(the plan puts "{}" on host {}, but there are {})", table, host, host_count);
  for (const int64_t device : devices) {
    if (device < 0 || device >= count)
      fail(R"(the plan puts "{}" on device {}, but there are {})", table, device, count);
  }
  const int64_t given = std::ssize(devices);
  if (kind == grid && columns == 0) columns = host_count > 1 && given % host_count == 0 ? host_count : 2 - given % 2;
  if (kind == column_wise) columns = given;
  if (columns < 1 || given % columns != 0 || (kind != grid && kind != column_wise && columns > 1) ||
      (kind == table_wise && given > 1))
    fail(R"(the plan cannot make "{}" {} with {} devices and {} blocks of columns)", table, name_of(kind), given,
         columns);
  host = 0;
  return sharding;
}

void require_known_names(const std::vector<Table>& tables, const std::vector<std::string>& names) {
  std::set<std::string_view> known;
  for (const Table& table : tables) known.insert(table.name);
  for (const std::string& name : names) {
    if (!known.contains(name))
      fail(R"(there is no table "{}"; the tables are {:.300})", name, fmt::to_string(fmt::join(known, ", ")));
  }
}

const TablesData& type_for(const std::vector<Table>& tables, const embedding::Plan& plan, const TablesPlan& like,
                           MemoryKind memory) {
  require_known_names(tables, names_in(plan));
  const bool pooled = like.pooled;
  TablesPlan type{{},
                  pooled,
                  like.skips,
                  like.mesh,
                  like.mesh && like.mesh->is_of_accelerators() && memory == MemoryKind::device,
                  like.on_disk};
  const Shape hosts = hosts_of(type.mesh);
  Json all = {pooled, type.skips, type.are_on_accelerators, type.on_disk};
  std::set<std::string> features;
  for (const Table& table : tables) {
    all.push_back(to_json(type.tables.emplace_back(table, resolved(plan.at(table.name), table.name, hosts))));
    if (type.are_on_accelerators && (table.id_map || table.bits == 4 || !type.on_disk.empty()))
      fail(R"(the table "{}" has an id map, or 4 bits, or is on disk; on GPUs that needs the memory kind "host")",
           table.name);
    if (!pooled && table.width != tables[0].width)
      fail(R"(without pooling the tables need one width, but "{}" has {} and the first {})", table.name, table.width,
           tables[0].width);
    for (const std::string& feature : table.features) {
      if (!features.insert(feature).second && !pooled)
        fail(R"(without pooling a feature has one table, but "{}" has more)", feature);
    }
  }
  type.text = text_of(all);
  return *TablesData::intern(std::move(type));
}

const TablesData& with_plan(const TablesData& tables, embedding::Plan plan, std::optional<MemoryKind> memory) {
  plan.merge(plan_of(tables));
  return type_for(configs_of(tables), plan, tables, memory.value_or(tables.memory()));
}

std::vector<Table> configs_of(const TablesData& tables) {
  std::vector<Table> configs;
  std::ranges::transform(tables.tables, std::back_inserter(configs), &TableData::config);
  return configs;
}

embedding::Plan plan_of(const TablesData& tables) {
  embedding::Plan plan;
  for (const TableData& table : tables.tables) plan.emplace(table.config.name, table.sharding);
  return plan;
}

}  // namespace ramie::detail
