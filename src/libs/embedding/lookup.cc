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

Shape keys_of_features(const TablesData& tables, const std::vector<std::string>& keys) {
  std::map<std::string_view, int64_t> positions;
  for (const std::string& key : keys) positions.emplace(key, positions.size());
  Shape found;
  for (const TablesData::Feature& feature : tables.features) {
    if (!positions.contains(feature.name))
      fail(R"(the table "{}" needs the key "{}", but the batch has {:.300})", tables.tables[feature.table].config.name,
           feature.name, fmt::to_string(keys));
    found.push_back(positions.at(feature.name));
  }
  return found;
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
Array look_up_own(const Array& handle, KeyedJagged batch) {
  const TablesData& tables = tables_of(handle);
  if (batch.values.ndim() == 2) {
    if (batch.values.shape(0) != 1)
      fail("a device has {} parts of the batch; split it over all the axes that it was sharded on",
           batch.values.shape(0));
    batch = tree::map([](const Array& x) { return x[0]; }, batch);
  }
  const Array weights = batch.weights ? astype(*batch.weights, float32) : astype(1, float32);
  OnTables how{&tables, keys_of_features(tables, batch.keys), std::ssize(batch.keys)};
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
  return averaged(summed_down_to(own, all - same), how, batch.offsets);
}

}  // namespace

Array look_up_tables(const Array& handle, const KeyedJagged& batch, SourceLocation where) {
  const Scope scope("embedding lookup", where);
  const MeshData* mesh = tables_of(handle).mesh;
  require_sound_types(batch);
  if (NamedAxes::mesh() && (!mesh || mesh->device_ids != NamedAxes::mesh()->device_ids))
    fail("the tables are not on the devices that this function is mapped over; make them with that mesh");
  if (NamedAxes::mesh() || !mesh) return look_up_own(handle, batch);
  const PartitionSpec spec = batch.values.ndim() == 2 ? P(mesh_from(*mesh).axis_names()) : P();
  const auto on_device = [&](const Array& tables, const KeyedJagged& own) {
    const Scope inside("embedding lookup", where);
    return look_up_own(tables, own);
  };
  return ramie::shard_map(on_device, {mesh_from(*mesh), spec, spec}, where)(handle, batch);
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
  return bind(OnTables{.tables = &all, .table = static_cast<int64_t>(position_of(all, table))}.as(OnTables::dense),
              {handle});
}

Array TableCollection::count_out_of_range(const KeyedJagged& batch, SourceLocation where) const {
  const Scope scope("count_out_of_range", where);
  require_sound_types(batch);
  const TablesData& all = tables_of(handle);
  std::vector<int64_t> limits(batch.keys.size(), -1);  // For none.
  for (size_t i = 0; const int64_t key : keys_of_features(all, batch.keys)) {
    const embedding::Table& table = all.tables[all.features[i++].table].config;
    if (!table.hashed) limits[key] = limits[key] < 0 ? table.rows : std::min(limits[key], table.rows);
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
