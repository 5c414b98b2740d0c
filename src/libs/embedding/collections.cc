#include "ramie/embedding/collections.h"

#include "core/ops/promotion.h"
#include "core/tracing/devices.h"
#include "core/tracing/mesh_call.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"
#include "libs/embedding/config.h"
#include "libs/embedding/lookup.h"
#include "libs/embedding/move.h"
#include "libs/embedding/plain_lookup.h"
#include "libs/embedding/tables/contents.h"
#include "libs/embedding/tables/elements.h"
#include "libs/embedding/tables/id_map.h"
#include "ramie/nn/variables.h"

// What is done to tables between steps.

namespace ramie::detail {
namespace {

embedding::PlannerOptions options_for(const MeshData* mesh) {
  const Shape hosts = hosts_of(mesh);
  return {.devices = std::ssize(hosts), .devices_per_host = std::ranges::count(hosts, hosts[0])};
}

/// What a plan may take of each GPU. The rest is for the steps.
std::optional<int64_t> room_for_tables(const MeshData* mesh, MemoryKind memory) {
  if (!mesh || !mesh->is_of_accelerators() || memory == MemoryKind::host) return {};
  size_t least = SIZE_MAX;
  for (const DeviceId id : mesh->device_ids) least = std::min(least, state_at(id).backend().capacity());
  return static_cast<int64_t>(least / 10 * 9);
}

/// Calls `f(store, table, block)` with the positions of each block that is here.
void for_each_shard(const Stores& stores, const auto& f) {
  for (size_t store = 0; store < stores.size(); ++store) {
    for (size_t table = 0; table < stores[store]->shards.size(); ++table) {
      for (size_t block = 0; block < stores[store]->shards[table].size(); ++block) {
        if (!stores[store]->shards[table][block].planes.empty()) f(store, table, block);
      }
    }
  }
}

/// An array as one plane of a shard that is the whole table.
TableShard as_shard(const void* elements, size_t plane) {
  TableShard shard{std::vector<std::shared_ptr<std::byte>>(plane + 1)};
  shard.planes[plane] = {std::shared_ptr<void>(), static_cast<std::byte*>(const_cast<void*>(elements))};
  return shard;
}

Block whole_of(const TableData& table) { return {0, table.config.rows, 0, table.config.width}; }

Array read_plane(const OpenTables& open, size_t position, size_t plane) {
  const TableData& table = open.type().tables[position];
  const Plane& kind = table.planes[plane];
  Type type{kind.dtype, kind.one_a_row ? Shape{table.config.rows}
                                       : Shape{table.config.rows, kind.elements_for(table.config.width)}};
  const bool together = spans_processes(open.type());
  const std::string what = fmt::format("read {} {} {}", position, plane, open.type().text);
  StoragePtr storage;
  all_or_none<OutOfMemoryError>(together, what, [&] { storage = Storage::allocate(default_device(), type.bytes()); });
  const TableShard whole = as_shard(storage->memory()->data(), plane);
  Holdings targets;
  for (int process = 0; process < process_count(); ++process) {
    if (together || process == process_index()) targets.push_back({whole_of(table), process, &whole});
  }
  std::optional<CollectiveCall> joint;
  if (together) joint.emplace(digest_of(what));
  move_rows(table, holdings_of(open.stores, position), targets, {plane, plane + 1, joint ? &*joint : nullptr});
  return make_stored(std::move(type), std::move(storage));
}

}  // namespace

Array make_tables(std::vector<embedding::Table> tables, const Operand& key, const embedding::CollectionOptions& options,
                  bool pooled) {
  const Scope scope(pooled ? "EmbeddingBagCollection" : "EmbeddingCollection", key.where);
  if (Trace::current()) fail("a traced function cannot make tables; pass them in");
  check_tables(tables);
  for (const embedding::Table& table : tables) {
    if (table.dtype == int8 && options.initialize)
      fail(R"(the table "{}" cannot begin as int8; quantize or load it)", table.name);
  }
  const MeshData* mesh = options.mesh ? &data_of(*options.mesh) : nullptr;
  embedding::PlannerOptions wishes = options_for(mesh);
  for (const auto& [name, sharding] : options.plan)
    wishes.fixed.emplace(name, resolved(sharding, name, hosts_of(mesh)));
  const MemoryKind memory = parse_memory_kind(options.memory_kind);
  if (options.plan.size() < tables.size()) wishes.memory = room_for_tables(mesh, memory);
  const TablesData& type = type_for(tables, embedding::propose(tables, wishes).plan,
                                    {{}, pooled, options.skip_out_of_range, mesh, false, options.on_disk}, memory);

  const auto words = stream_key(key).to_vector<std::uint64_t>();
  const std::uint64_t seed = words[0] << 32 | words[1];
  const Stores stores = new_stores(type, seed, 0);
  all_or_none<OutOfMemoryError>(spans_processes(type), fmt::format("make {} {}", seed, type.text),
                                [&] { allocate_missing(stores); });
  for_each_shard(options.initialize ? stores : Stores(), [&](size_t store, size_t table, size_t block) {
    initialize(type.tables[table], type.tables[table].blocks[block], stores[store]->shards[table][block], seed);
  });
  return handle_to(stores);
}

Array with_table_weights(const Array& handle, const std::string& table, const Operand& weights) {
  const Scope scope("with_weights", weights.where);
  detail::block_until_ready(weights, weights.where);  // A lookup that makes them needs the tables' lock.
  const OpenTables open(handle);
  const size_t position = position_of(open.type(), table);
  const TableData& own = open.type().tables[position];
  if (weights.shape() != Shape{own.config.rows, own.config.width})
    fail(R"(the table "{}" is {} by {}, but the weights are {})", table, own.config.rows, own.config.width,
         type_name(weights));
  const Holdings targets = holdings_of(open.stores, position);
  if (own.config.dtype == int8 ||
      std::ranges::any_of(targets, [](const Holding& each) { return each.shard && each.shard->is_mapped; }))
    fail(R"(the table "{}" is quantized or mapped, and so is read-only)", table);
  const Elements given = read(astype(weights, own.config.dtype));
  if (spans_processes(open.type())) {
    const Digests elements = {digest_of_elements(given.value)};
    require_same_everywhere(CollectiveCall(digest_of("with_weights " + table)), elements, {type_of(weights)});
  }
  const TableShard whole = as_shard(given.tensor.data, 0);
  open.consume();
  move_rows(own, {{whole_of(own), kEveryProcess, &whole}}, targets, {0, 1});
  return handle_to(open.stores);
}

std::pair<Array, embedding::Moved> reshard_tables(const Array& handle, const embedding::Plan& plan,
                                                  std::string_view memory_kind, SourceLocation where) {
  const Scope scope("reshard", where);
  const OpenTables open(handle);
  const TablesData* next = nullptr;
  all_or_none(spans_processes(open.type()), "check a plan",
              [&] { next = &with_plan(open.type(), plan, parse_memory_kind(memory_kind)); });
  const auto [stores, moved] = relocated(open, *next, true);
  return {handle_to(stores), moved};
}

Array quantize_tables(const Array& handle, int bits, SourceLocation where) {
  const Scope scope("quantize", where);
  const OpenTables open(handle);
  const TablesData& given = open.type();
  // A row's scale is of all its columns, so they are brought together first.
  std::vector<embedding::Table> configs = configs_of(given);
  embedding::Plan whole_rows = plan_of(given);
  for (embedding::Table& config : configs) {
    if (config.dtype == int8) fail(R"(the table "{}" is quantized already)", config.name);
    std::tie(config.dtype, config.bits, config.optimizer) = std::tuple{int8, bits, std::nullopt};
    if (embedding::Sharding& own = whole_rows[config.name]; own.columns > 1) own = embedding::RowWise(own.devices);
  }
  check_tables(configs);
  const TablesData& floats = with_plan(given, whole_rows, MemoryKind::host);
  const Stores sources = relocated(open, floats, false).first;
  const Stores targets =
      new_stores(type_for(configs, whole_rows, given, MemoryKind::host), sources[0]->seed, sources[0]->steps);
  all_or_none(spans_processes(given), "quantize", [&] {
    allocate_missing(targets);
    for_each_shard(targets, [&](size_t store, size_t table, size_t block) {
      quantize(floats.tables[table], floats.tables[table].blocks[block], sources[store]->shards[table][block],
               targets[store]->tables.tables[table], targets[store]->shards[table][block]);
    });
  });
  return reshard_tables(handle_to(targets), plan_of(given), name_of(given.memory()), where).first;
}

std::optional<std::string> tables_behind(const Array& x) {
  return is_handle(x) ? std::optional(type_name(x)) : std::nullopt;
}

std::vector<embedding::Table> TableCollection::tables() const { return configs_of(tables_of(handle)); }
embedding::Plan TableCollection::plan() const { return plan_of(tables_of(handle)); }

std::string_view TableCollection::memory_kind() const { return name_of(tables_of(handle).memory()); }

std::optional<Mesh> TableCollection::mesh() const {
  const MeshData* data = tables_of(handle).mesh;
  return data ? std::optional(mesh_from(*data)) : std::nullopt;
}

std::vector<Array> stored_weights(const Array& handle, const std::string& table) {
  const OpenTables open(handle);
  const size_t position = position_of(open.type(), table);
  std::vector<Array> planes;
  while (planes.size() < open.type().tables[position].first_slot())
    planes.push_back(read_plane(open, position, planes.size()));
  const embedding::Table& config = open.type().tables[position].config;
  if (config.bits == 4)
    planes[0] =
        reshape(stack({planes[0] & 15, planes[0] >> 4}, 2), {config.rows, -1})[{Slice{}, Slice{0, config.width}}];
  return planes;
}

Array TableCollection::weights(const std::string& table, SourceLocation where) const {
  const Scope scope("weights", where);
  if (Trace::current()) return traced_weights(handle, table, where);
  const std::vector<Array> planes = stored_weights(handle, table);
  return planes.size() == 1 ? planes[0] : planes[0] * expand_dims(planes[1], 1) + expand_dims(planes[2], 1);
}

NamedArrays TableCollection::state(const std::string& table, SourceLocation where) const {
  const Scope scope("state", where);
  const OpenTables open(handle);
  const size_t position = position_of(open.type(), table);
  const TableData& own = open.type().tables[position];
  NamedArrays slots;
  for (size_t plane = own.first_slot(); plane < own.planes.size(); ++plane)
    slots.emplace(own.planes[plane].name, read_plane(open, position, plane));
  if (slots.contains("m")) slots.emplace("count", astype(open.stores[0]->steps, int64));
  return slots;
}

Array TableCollection::rows_of(const std::string& table, const Operand& ids) const {
  const Scope scope("rows_of", ids.where);
  if (!is_integer(ids.dtype())) fail("ids must be integers, not {}", type_name(ids));
  std::vector<int64_t> rows = astype(ids, int64).to_vector<int64_t>();
  const OpenTables open(handle);
  const size_t position = position_of(open.type(), table);
  const TableData& own = open.type().tables[position];
  const int64_t count = own.config.rows;
  for (int64_t& id : std::span(rows).first(own.config.id_map ? 0 : rows.size()))
    id = own.config.hashed ? hashed_row(id, count) : id >= 0 && id < count ? id : -1;
  if (own.config.id_map) {
    const auto plane = [&](size_t i) {
      return read_plane(open, position, own.end_of_slots() + i).to_vector<int64_t>();
    };
    std::vector<int64_t> owners = plane(0), expiry = plane(1);
    const BlockIdMap map(owners.data(), expiry.data(), count);
    for (int64_t& id : rows) {
      const std::uint32_t row = map.find(hashed_row(id, count), id);
      id = row == kNoRow ? -1 : int64_t{row};
    }
  }
  return array(std::move(rows), ids.shape());
}

embedding::PlannerOptions TableCollection::measured_load(SourceLocation where) const {
  const Scope scope("measured_load", where);
  const OpenTables open(handle);
  const TablesData& all = open.type();
  std::vector<double> counts(all.tables.size() + 1);  // The ids of each table, and then the samples.
  for (const auto& store : open.stores) {
    for (size_t i = 0; i < all.tables.size(); ++i) counts[i] += static_cast<double>(store->ids[i]);
    counts.back() += store->samples;
  }
  if (spans_processes(all)) {
    const auto each = CollectiveCall(digest_of("load " + all.text))
                          .gather({reinterpret_cast<const char*>(counts.data()), counts.size() * sizeof(double)});
    std::ranges::fill(counts, 0);
    for (std::vector<double> theirs(counts.size()); const std::string& bytes : each) {
      std::memcpy(theirs.data(), bytes.data(), bytes.size());
      std::ranges::transform(counts, theirs, counts.begin(), std::plus());
    }
  }
  embedding::PlannerOptions options = options_for(all.mesh);
  if (counts.back() == 0) return options;
  options.batch_size = std::max<int64_t>(std::llround(counts.back() / static_cast<double>(open.stores[0]->lookups)), 1);
  for (size_t i = 0; i < all.tables.size(); ++i)
    options.bag_lengths[all.tables[i].config.name] =
        counts[i] / counts.back() / static_cast<double>(all.tables[i].config.features.size());
  return options;
}

embedding::Proposal TableCollection::describe(SourceLocation where) const {
  embedding::PlannerOptions options = measured_load(where);
  options.fixed = plan();
  return embedding::propose(tables(), options, where);
}

embedding::Proposal TableCollection::rebalance(std::optional<int64_t> memory, SourceLocation where) const {
  embedding::PlannerOptions options = measured_load(where);
  if (!memory) memory = room_for_tables(tables_of(handle).mesh, tables_of(handle).memory());
  options.memory = memory;
  const embedding::Proposal fresh = embedding::propose(tables(), options, where);
  const embedding::Proposal present = describe(where);
  // A small gain is within the estimate's error, and not worth a move.
  const bool stays = std::ranges::max(present.seconds) <= 1.05 * std::ranges::max(fresh.seconds) &&
                     std::ranges::max(present.bytes) <= memory.value_or(INT64_MAX);
  return stays ? present : fresh;
}

}  // namespace ramie::detail
