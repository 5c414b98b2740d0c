#include "libs/embedding/lookup.h"

#include <fmt/ranges.h>

#include "core/ops/promotion.h"
#include "core/tracing/callable.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/trace.h"
#include "core/tracing/varying.h"
#include "libs/embedding/config.h"
#include "libs/embedding/tables/operation.h"
#include "ramie/embedding/collections.h"
#include "ramie/shard_map.h"

// What a step does with tables. All of it can be traced.

namespace ramie::detail {
namespace {

using embedding::KeyedJagged;

/// A feature that the batch lacks gets the position after its last key. Each table needs one that it has.
Shape keys_of_features(const TablesData& tables, const std::vector<std::string>& keys) {
  std::map<std::string_view, int64_t> positions;
  for (const std::string& key : keys) positions.emplace(key, positions.size());
  Shape found;
  for (const TableData& table : tables.tables) {
    const std::vector<std::string>& own = table.config.features;
    if (!own.empty() && std::ranges::none_of(own, [&](const std::string& name) { return positions.contains(name); })) {
      fail(R"(the table "{}" needs the key "{:.300}", but the batch has {:.300})", table.config.name,
           fmt::to_string(fmt::join(own, R"(" or ")")), fmt::to_string(keys));
    }
    for (const std::string& name : own)
      found.push_back(positions.contains(name) ? positions.at(name) : std::ssize(keys));
  }
  return found;
}

/// The features that a batch has, with their columns in its result.
std::vector<TablesData::Feature> features_among(const TablesData& tables, const std::vector<std::string>& keys) {
  std::vector<TablesData::Feature> present;
  int64_t column = 0;
  for (const TablesData::Feature& feature : tables.features) {
    if (std::ranges::count(keys, feature.name) == 0) continue;
    present.push_back(
        {feature.name, feature.table, std::exchange(column, column + tables.tables[feature.table].config.width)});
  }
  return present;
}

Array without_absent_features(const Array& pooled, const OnTables& how) {
  std::vector<Array> parts;
  for (size_t i = 0; const TablesData::Feature& feature : how.tables->features) {
    const Slice own{feature.column, feature.column + how.tables->tables[feature.table].config.width};
    if (how.keys[i++] + 1 < how.key_count) parts.push_back(pooled[{Slice{}, own}]);
  }
  return concatenate(parts, 1);
}

/// Divides the columns of the tables that take a mean by the lengths of their bags.
Array averaged(const Array& sums, const OnTables& how, const Array& offsets) {
  const TablesData& tables = *how.tables;
  std::vector<std::int32_t> key_of_column;
  for (size_t i = 0; i < tables.features.size(); ++i) {
    const embedding::Table& table = tables.tables[tables.features[i].table].config;
    key_of_column.resize(key_of_column.size() + table.width,
                         table.pooling == embedding::Pooling::mean ? static_cast<std::int32_t>(how.keys[i]) : -1);
  }
  if (!tables.pooled || std::ranges::max(key_of_column) < 0) return sums;
  const Array lengths =
      reshape(astype(offsets[Slice{1}] - offsets[Slice{0, -1}], float32), {how.key_count, sums.shape(0)});
  return sums /
         maximum(bind({Primitive::gather, attr::Gather{1}}, {transpose(lengths), array(std::move(key_of_column))}), 1);
}

/// One device's lookup. Those that have the same batch each look up a share of its ids, and add their results.
Array look_up_own(const TablesData& tables, const Array& handle, KeyedJagged batch) {
  if (batch.values.ndim() == 2) {
    if (batch.values.shape(0) != 1)
      fail("a device has {} parts of the batch; split it over all the axes that it was sharded on",
           batch.values.shape(0));
    batch = tree::map([](const Array& x) { return x[0]; }, batch);
  }
  const Array weights = batch.weights ? astype(*batch.weights, float32) : astype(1, float32);
  OnTables how{&tables, keys_of_features(tables, batch.keys), std::ssize(batch.keys)};
  const bool lacks_keys = contains(how.keys, how.key_count);
  if (lacks_keys) {
    batch.offsets = concatenate({batch.offsets, broadcast_to(batch.offsets[-1], {batch.batch_size()})});
    ++how.key_count;
  }
  const MeshData* mesh = NamedAxes::mesh();
  const Varying all = mesh ? mesh->varying(mesh->all_axes()) : Varying();
  const Varying same =
      all - (type_of(batch.values).varying() | type_of(batch.offsets).varying() | type_of(weights).varying());
  Array offsets = batch.offsets;
  if (same) {
    const Peers copies = peers_along(same);
    const Array index = astype(varied(bind({Primitive::axis_index, attr::Collective{copies}}, {}), same), int64);
    const Array count = offsets[-1];
    how.copies = copies.size();
    offsets = clip(offsets, floor_divide(count * index, how.copies), floor_divide(count * (index + 1), how.copies));
  }
  const Array own = bind(how.as(OnTables::lookup), {handle, batch.values, offsets, weights});
  const Array result = averaged(summed_down_to(own, all - same), how, batch.offsets);
  return lacks_keys && tables.pooled ? without_absent_features(result, how) : result;
}

/// `tables` are those of the handle, or a view of them.
Array look_up_in(const TablesData& tables, const Array& handle, const KeyedJagged& batch, SourceLocation where) {
  const MeshData* mesh = tables.mesh;
  require_sound_types(batch);
  if (NamedAxes::mesh() && (!mesh || mesh->device_ids != NamedAxes::mesh()->device_ids))
    fail("the tables are not on the devices that this function is mapped over; make them with that mesh");
  if (NamedAxes::mesh() || !mesh) return look_up_own(tables, handle, batch);
  const PartitionSpec spec = batch.values.ndim() == 2 ? P(mesh_from(*mesh).axis_names()) : P();
  const auto on_device = [&](const Array& own_handle, const KeyedJagged& own) {
    const Scope inside("embedding lookup", where);
    return look_up_own(tables, own_handle, own);
  };
  return ramie::shard_map(on_device, {mesh_from(*mesh), spec, spec}, where)(handle, batch);
}

}  // namespace

Array look_up_tables(const Array& handle, const KeyedJagged& batch, SourceLocation where) {
  const Scope scope("embedding lookup", where);
  return look_up_in(tables_of(handle), handle, batch, where);
}

NamedArrays pooled_by_key(const Array& handle, const KeyedJagged& batch, SourceLocation where) {
  const Array pooled = look_up_tables(handle, batch, where);
  const TablesData& tables = tables_of(handle);
  NamedArrays parts;
  for (const auto& [name, position, column] : features_among(tables, batch.keys)) {
    const embedding::Table& table = tables.tables[position].config;
    const bool is_shared = std::ranges::count(tables.features, name, &TablesData::Feature::name) > 1;
    parts[is_shared ? name + "@" + table.name : name] = pooled[{Slice{}, Slice{column, column + table.width}}];
  }
  return parts;
}

std::map<std::string, embedding::Jagged> rows_by_key(const Array& handle, const KeyedJagged& batch,
                                                     SourceLocation where) {
  const Scope scope("by_key", where);
  KeyedJagged rows = batch;
  rows.values = look_up_tables(handle, batch, where);
  rows.weights.reset();
  if (rows.offsets.ndim() > 1 && rows.offsets.shape(0) == 1)
    rows.offsets = rows.offsets[0];  // The rows have no such axis.
  std::map<std::string, embedding::Jagged> parts;
  for (const TablesData::Feature& feature : features_among(tables_of(handle), batch.keys))
    parts[feature.name] = rows[feature.name];
  return parts;
}

Array traced_weights(const Array& handle, const std::string& table, SourceLocation where) {
  const TablesData& all = tables_of(handle);
  const size_t position = position_of(all, table);
  const embedding::Table& config = all.tables[position].config;
  if (config.id_map || all.are_on_accelerators)
    fail(R"(the weights of "{}" cannot be traced, as it has an id map or is in a GPU's memory; look its ids up)",
         table);
  KeyedJagged every_row;
  std::tie(every_row.keys, every_row.values, every_row.offsets) =
      std::tuple{std::vector{table}, arange(config.rows, int64), arange(config.rows + 1, int64)};
  const Array rows = look_up_in(all.view_of_rows(position), handle, every_row, where);
  return config.dtype == int8 ? rows : astype(rows, config.dtype);
}

Array apply_table_gradients(const Array& handle, const Array& gradient, const Operand& rate_factor) {
  const Scope scope("apply_gradients", rate_factor.where);
  tables_of(gradient);
  if (rate_factor.ndim() > 0 || is_handle(rate_factor))
    fail("the factor on the rates must be a scalar, not {}", type_name(rate_factor));
  const Operation update = OnTables{&tables_of(handle)}.as(OnTables::update);
  const std::array operands = {handle, gradient, astype(rate_factor, float32)};
  return Trace::current() ? bind_all(update, operands)[0] : run_compiled(update, operands, {true})[0];
}

Array TableCollection::to_dense(const std::string& table, SourceLocation where) const {
  const Scope scope("to_dense", where);
  const TablesData& all = tables_of(handle);
  if (all.tables[position_of(all, table)].config.id_map)
    fail(R"(the gradient of "{}" is by ids, which get their rows only as it is applied)", table);
  return bind(OnTables{.tables = &all, .table = static_cast<int64_t>(position_of(all, table))}.as(OnTables::dense),
              {handle});
}

Array TableCollection::count_out_of_range(const KeyedJagged& batch, SourceLocation where) const {
  const Scope scope("count_out_of_range", where);
  require_sound_types(batch);
  const TablesData& all = tables_of(handle);
  std::vector<int64_t> limits(batch.keys.size(), -1);  // For none.
  for (size_t i = 0; const int64_t key : keys_of_features(all, batch.keys)) {
    const TableData& table = all.tables[all.features[i++].table];
    if (key == std::ssize(limits) || table.takes_any_id()) continue;
    limits[key] = limits[key] < 0 ? table.config.rows : std::min(limits[key], table.config.rows);
  }
  const auto count = [&, limit = array(limits)](const Array& values, const Array& offsets) {
    const Array bounds = offsets[arange(limit.size() + 1) * batch.batch_size()];
    const Array key = cumsum(zeros(values.shape(), int32).at(bounds[Slice{1}]).add(1));
    const Array is_outside = (limit[key] >= 0) & ((values < 0) | (values >= limit[key]));
    return zeros(limit.shape(), int32).at(key).add(astype(is_outside, int32));
  };
  return batch.values.ndim() == 1 ? count(batch.values, batch.offsets)
                                  : sum(ramie::vmap(count)(batch.values, batch.offsets), {0});
}

}  // namespace ramie::detail
