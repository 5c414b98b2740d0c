#include "libs/embedding/tables/type.h"

#include <fmt/format.h>

#include "core/base/intern.h"
#include "libs/embedding/tables/id_map.h"

namespace ramie::detail {
namespace {

std::vector<Plane> planes_for(const embedding::Table& table) {
  using enum embedding::Optimizer::Kind;
  const Plane weights{"weights", table.dtype};
  if (table.dtype == int8)
    return {{"weights", uint8, false, table.bits == 4}, {"scale", float32, true}, {"minimum", float32, true}};
  switch (table.optimizer ? table.optimizer->kind : sgd) {
    case adagrad: return {weights, {"s", float32}};
    case row_wise_adagrad: return {weights, {"s", float32, true}};
    case adam: return {weights, {"m", float32}, {"v", float32}};
    case partial_row_wise_adam: return {weights, {"m", float32}, {"v", float32, true}};
    case sgd: break;
  }
  return {weights};
}

}  // namespace

TableData::TableData(embedding::Table table, embedding::Sharding plan)
    : config(std::move(table)), sharding(std::move(plan)), planes(planes_for(config)) {
  if (config.id_map) planes.insert(planes.end(), kIdMapPlanes.begin(), kIdMapPlanes.end());
  const Shape owners = sharding.devices.empty() ? Shape{kEveryDevice} : sharding.devices;
  const int64_t row_blocks = std::ssize(owners) / sharding.columns;
  // No block splits a byte, or a set of an id map.
  const auto share = [](int64_t all, int64_t parts, int64_t unit) {
    return std::min(ceil_div(all, parts * unit) * unit, all);
  };
  const int64_t block_columns = share(config.width, sharding.columns, planes[0].has_nibbles ? 2 : 1);
  block_rows = share(config.rows, row_blocks, config.id_map ? kRowsInSet : 1);
  for (int64_t i = 0; i < std::ssize(owners); ++i) {
    const int64_t row = std::min(i / sharding.columns * block_rows, config.rows);
    const int64_t column = std::min(i % sharding.columns * block_columns, config.width);
    blocks.push_back({row, std::min(block_rows, config.rows - row), column,
                      std::min(block_columns, config.width - column),
                      owners[i % sharding.columns * row_blocks + i / sharding.columns]});
  }
}

size_t TableData::bytes_of(const Block& block) const {
  size_t row_bytes = 0;
  for (const Plane& plane : planes) row_bytes += plane.row_bytes(block);
  return block.empty() ? 0 : block.rows * row_bytes;
}

const TablesData* TablesData::intern(TablesPlan given) {
  for (size_t table = 0; table < given.tables.size(); ++table) {
    const embedding::Table& config = given.tables[table].config;
    for (const std::string& name : config.features) {
      given.features.push_back({name, table, given.pooled ? given.width : 0});
      given.width = given.features.back().column + config.width;
    }
  }
  std::pair key{given.text, given.mesh};
  return interned(std::move(key), TablesData(std::move(given)));
}

const TablesData& TablesData::view_of_rows(size_t table) const {
  TablesPlan view = *this;
  for (TableData& each : view.tables) each.config.features.clear();
  embedding::Table& own = view.tables[table].config;
  std::tie(own.features, own.pooling, own.hashed) = std::tuple{std::vector{own.name}, embedding::Pooling::sum, false};
  std::tie(view.pooled, view.width, view.viewed) = std::tuple{true, 0, this};
  view.features.clear();
  view.text += own.name;
  return *intern(std::move(view));
}

std::string TablesData::explain(Misuse misuse, const std::string& subject) const {
  if (misuse == Misuse::after_update) {
    return "the tables that are updated at " + subject +
           " are used again, which would need a copy of them; go on with what apply_gradients returns";
  }
  if (misuse == Misuse::not_donated) {
    return "this step updates " + subject +
           " in place, and would have to copy them, since the caller still has them; pass them as an argument of the "
           "outermost jit and donate that, with donate_argnums or in C++ with std::move";
  }
  return subject +
         " is a collection of embedding tables, or its sparse gradient. A gradient can be added, scaled, measured by a "
         "norm, and given to apply_gradients. For arrays, use to_dense on a gradient and weights on the tables";
}

std::string TablesData::to_string() const {
  return fmt::format("tables<{}{}, plan {:08x}>", tables[0].config.name,
                     tables.size() > 1 ? fmt::format(" and {} more", tables.size() - 1) : "", hash() >> 32);
}

}  // namespace ramie::detail
