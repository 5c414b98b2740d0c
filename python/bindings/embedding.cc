#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>
#include <ramie/embedding.h>

#include "transforms.h"

// The package's dataclasses come in as they are, and go out as tuples of their fields.

namespace ramie::python {

using namespace embedding;
using detail::TableCollection;
using std::int64_t;

namespace {

template <class T>
T field(nb::handle object, const char* name) {
  return from_python<T>(object.attr(name), {});
}

/// The Python enum has the same members in the same order.
template <class Enum>
Enum member(nb::handle value) {
  return static_cast<Enum>(nb::cast<int>(nb::list(value.type()).attr("index")(value)));
}

template <class T>
std::map<std::string, T> by_name(nb::handle mapping, const auto& convert) {
  std::map<std::string, T> all;
  for (const nb::handle name : mapping) all.emplace(nb::cast<std::string>(name), convert(mapping[name]));
  return all;
}

}  // namespace

template <>
Optimizer from_python(nb::handle object, At /*where*/) {
  const auto number = [&](const char* name) { return field<double>(object, name); };
  return {member<Optimizer::Kind>(object.attr("kind")),
          number("learning_rate"),
          {number("b1"), number("b2"), number("eps"), number("weight_decay"), field<bool>(object, "l2")}};
}

template <>
IdMap from_python(nb::handle object, At /*where*/) {
  return {field<int64_t>(object, "admit_after"), member<IdMap::Eviction>(object.attr("evict_by"))};
}

template <>
Table from_python(nb::handle object, At /*where*/) {
  return {field<std::string>(object, "name"),
          field<int64_t>(object, "rows"),
          field<int64_t>(object, "width"),
          field<std::vector<std::string>>(object, "features"),
          member<Pooling>(object.attr("pooling")),
          field<std::optional<Optimizer>>(object, "optimizer"),
          field<DType>(object, "dtype"),
          field<bool>(object, "hashed"),
          field<std::optional<double>>(object, "init_bound"),
          field<std::optional<IdMap>>(object, "id_map"),
          field<int>(object, "bits")};
}

template <>
Plan from_python(nb::handle object, At /*where*/) {
  return by_name<Sharding>(object, [](nb::handle each) {
    return Sharding{member<Sharding::Kind>(each.attr("kind")), field<Shape>(each, "devices"),
                    field<int64_t>(each, "columns"), field<int64_t>(each, "host")};
  });
}

template <>
PlannerOptions from_python(nb::handle object, At /*where*/) {
  const auto kinds = [](nb::handle given) {
    std::vector<Sharding::Kind> all;
    for (const nb::handle kind : given) all.push_back(member<Sharding::Kind>(kind));
    return all;
  };
  return {field<int64_t>(object, "devices"),
          field<std::optional<int64_t>>(object, "memory"),
          field<int64_t>(object, "batch_size"),
          field<std::map<std::string, double>>(object, "bag_lengths"),
          by_name<std::vector<Sharding::Kind>>(object.attr("allowed"), kinds),
          field<Plan>(object, "fixed"),
          field<std::optional<int64_t>>(object, "devices_per_host")};
}

template <>
KeyedJagged from_python(nb::handle object, At /*where*/) {
  KeyedJagged batch;
  batch.keys = field<std::vector<std::string>>(object, "keys");
  batch.values = field<Array>(object, "values");
  batch.offsets = field<Array>(object, "offsets");
  batch.weights = field<std::optional<Array>>(object, "weights");
  return batch;
}

template <>
TableCollection from_python(nb::handle object, At /*where*/) {
  return TableCollection(field<Array>(object, "handle"));
}

namespace {

using Tables = const TableCollection&;
using Batch = const KeyedJagged&;
using Name = const std::string&;
using MaybeArray = const std::optional<Array>&;

auto fields_of(const Plan& plan) {
  std::map<std::string, std::tuple<int, std::vector<int64_t>, int64_t, int64_t>> all;
  for (const auto& [name, each] : plan)
    all[name] = {static_cast<int>(each.kind), {each.devices.begin(), each.devices.end()}, each.columns, each.host};
  return all;
}

auto fields_of(const Proposal& proposal) {
  return std::tuple(fields_of(proposal.plan), proposal.bytes, proposal.seconds, to_string(proposal));
}
auto fields_of(const Jagged& lists) { return std::tuple(lists.values, lists.offsets, lists.weights); }
auto fields_of(Batch batch) { return std::tuple(batch.values, batch.offsets, batch.weights); }

nb::tuple fields_of(const Table& table) {
  nb::object optimizer = nb::none();
  if (table.optimizer) {
    const auto& [kind, rate, options] = *table.optimizer;
    const auto& [b1, b2, eps, weight_decay, l2] = options;
    optimizer = nb::make_tuple(static_cast<int>(kind), rate, b1, b2, eps, weight_decay, l2);
  }
  nb::object id_map = nb::none();
  if (table.id_map) id_map = nb::make_tuple(table.id_map->admit_after, static_cast<int>(table.id_map->evict_by));
  return nb::make_tuple(table.name, table.rows, table.width, table.features, static_cast<int>(table.pooling), optimizer,
                        from_dtype(table.dtype), table.hashed, table.init_bound, id_map, table.bits);
}

void bind_batches(nb::module_& m) {
  define(
      m, "keyed_jagged",
      +[](const std::vector<std::string>& keys, const Operand& values, MaybeArray lengths, MaybeArray offsets,
          MaybeArray weights, std::optional<int64_t> capacity) {
        return fields_of(KeyedJagged(keys, values, {lengths, offsets, weights, capacity}));
      });
  define(m, "jagged_of_key", +[](Batch batch, Name key) { return fields_of(batch[key]); });
  define(
      m, "to_padded_dense",
      +[](const Array& values, const Array& offsets, std::optional<int64_t> length, const Operand& padding) {
        return Jagged{values, offsets}.to_padded_dense(length, padding);
      });
  define(
      m, "shard_jagged", +[](Batch batch, Mesh mesh, bool is_local, std::optional<int64_t> capacity, At at) {
        return fields_of(is_local ? batch.shard_local(mesh, capacity, at) : batch.shard(mesh, capacity, at));
      });
}

void bind_plans(nb::module_& m) {
  define(m, "plan_to_json", to_json);
  define(m, "plan_from_json", +[](Name text, At at) { return fields_of(plan_from_json(text, at)); });
  define(
      m, "propose_plan", +[](const std::vector<Table>& tables, const PlannerOptions& options, At at) {
        return fields_of(propose(tables, options, at));
      });
  define(m, "table_plan", +[](Tables own) { return fields_of(own.plan()); });
  define(m, "describe_tables", +[](Tables own, At at) { return fields_of(own.describe(at)); });
  define(
      m, "rebalance_tables",
      +[](Tables own, std::optional<int64_t> memory, At at) { return fields_of(own.rebalance(memory, at)); });
  define(
      m, "measured_load", +[](Tables own, At at) {
        const PlannerOptions load = own.measured_load(at);
        return std::tuple(load.devices, load.batch_size, load.bag_lengths, load.devices_per_host);
      });
  define(
      m, "reshard_tables", +[](Tables own, const Plan& plan, const std::string& memory_kind, At at) {
        const auto [handle, moved] = detail::reshard_tables(own.handle, plan, memory_kind, at);
        return std::tuple(handle, moved.weight_bytes, moved.state_bytes);
      });
}

void bind_collections(nb::module_& m) {
  define(
      m, "make_tables",
      +[](const std::vector<Table>& tables, const Operand& key, std::optional<Mesh> mesh, const Plan& plan, bool skips,
          bool initialize, const std::string& memory_kind, const std::string& on_disk, bool pooled) {
        return detail::make_tables(tables, key, {mesh, plan, skips, initialize, memory_kind, on_disk}, pooled);
      });
  define(m, "table_memory_kind", +[](Tables own) { return std::string(own.memory_kind()); });
  m.def("table_configs", [](nb::handle own) {
    nb::list all;
    for (const Table& table : from_python<TableCollection>(own, {}).tables()) all.append(fields_of(table));
    return all;
  });
  define(m, "look_up_tables", detail::look_up_tables);
  define(m, "pooled_by_key", detail::pooled_by_key);
  define(
      m, "rows_by_key", +[](const Array& handle, Batch batch, At at) {
        std::map<std::string, std::pair<Array, Array>> all;
        for (const auto& [key, rows] : detail::rows_by_key(handle, batch, at)) all[key] = {rows.values, rows.offsets};
        return all;
      });
  define(m, "table_rows_of", +[](Tables own, Name table, const Operand& ids) { return own.rows_of(table, ids); });
  define(m, "apply_table_gradients", detail::apply_table_gradients);
  define(m, "with_table_weights", detail::with_table_weights);
  define(m, "quantize_tables", detail::quantize_tables);
  define(m, "dot_interaction", detail::dot_interaction);
  define(m, "dot_interaction_width", detail::dot_interaction_width);
  define(m, "pooled_width", detail::pooled_width);
  define(m, "table_mesh", +[](Tables own) { return own.mesh(); });
  define(m, "table_weights", +[](Tables own, Name table, At at) { return own.weights(table, at); });
  define(m, "table_state", +[](Tables own, Name table, At at) { return own.state(table, at); });
  define(m, "table_to_dense", +[](Tables own, Name table, At at) { return own.to_dense(table, at); });
  define(m, "count_out_of_range", +[](Tables own, Batch batch, At at) { return own.count_out_of_range(batch, at); });
  define(m, "tables_behind", detail::tables_behind);
}

}  // namespace

void bind_embedding(nb::module_& m) {
  using Path = const std::filesystem::path&;
  bind_batches(m);
  bind_plans(m);
  bind_collections(m);
  define_transform(
      m, "save_with_tables", +[](At at, Path folder, const Tree& tree, const io::Metadata& metadata) {
        detail::save_with_tables(folder, tree, metadata, at);
        return Tree::sequence({});
      });
  define_transform(
      m, "load_with_tables", +[](At at, Path folder, const Tree& like, bool mapped, bool grow, bool partial) {
        return detail::load_with_tables(folder, like, {mapped, grow, partial}, at);
      });
  define(m, "load_arrays_beside_tables", load_arrays);
  define(m, "load_tables_metadata", load_metadata);
}

}  // namespace ramie::python
