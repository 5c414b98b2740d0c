#include "libs/embedding/plain_lookup.h"

#include "core/tracing/trace.h"
#include "libs/embedding/tables/operation.h"
#include "ramie/control_flow.h"
#include "ramie/debug.h"
#include "ramie/embedding/collections.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

/// As `hashed_row`.
Array hashed_rows(const Array& ids, int64_t rows) {
  const auto word = [](std::uint64_t value) { return make_literal(Scalar::of(value), uint64, false); };
  Array x = (bitcast(ids, uint64) + 1) * word(0x9e3779b97f4a7c15U);
  x = (x ^ x >> 30) * word(0xbf58476d1ce4e5b9U);
  x = (x ^ x >> 27) * word(0x94d049bb133111ebU);
  return astype(((x ^ x >> 31) >> 32) * rows >> 32, int64);
}

/// A table as it is stored.
struct PlainTable {
  PlainTable(const Array& handle, const embedding::Table& table) {
    const std::vector<Array> planes = stored_weights(handle, table.name);
    values = planes[0];
    if (planes.size() > 1) std::tie(scales, minima) = std::tie(planes[1], planes[2]);
  }

  Array row(const Array& id) const {
    const Array own = astype(values[id], float32);
    return scales.defined() ? own * scales[id] + minima[id] : own;
  }

  Array values, scales, minima;
};

}  // namespace

Array plain_lookup(const Operation& op, const Arrays& operands) {
  const OnTables* how = OnTables::of(op, OnTables::lookup);
  if (!how || is_tracer(operands[0]))
    fail("of all that tables do, only a lookup outside any loop or branch can be exported");
  const TablesData& tables = *how->tables;
  const Array &values = operands[1], &offsets = operands[2];
  const int64_t capacity = values.size(), samples = (offsets.size() - 1) / how->key_count;
  debug::check(all(offsets[Slice{1}] >= offsets[Slice{0, -1}]) & (offsets[0] >= 0) & (offsets[-1] <= capacity),
               "a batch's offsets must not fall, nor leave its values");
  const Array weights = broadcast_to(operands[3], values.shape());
  const Array bags = cumsum(zeros({capacity}, int32).at(offsets[Slice{1}]).add(1));

  std::vector<PlainTable> copies;
  Trace::untraced([&] {
    for (const TableData& table : tables.tables) copies.emplace_back(operands[0], table.config);
    return Array();
  });
  std::vector<Array> parts;
  Array unpooled = zeros({capacity, tables.width}, float32);
  for (size_t i = 0; i < tables.features.size(); ++i) {
    const embedding::Table& table = tables.tables[tables.features[i].table].config;
    if (table.id_map) fail(R"(the table "{}" has an id map, which cannot be exported)", table.name);
    const int64_t first_bag = how->keys[i] * samples;
    const auto add = [&](const Array& at, const std::pair<Array, Array>& so_far) {
      const Array id = table.hashed ? hashed_rows(values[at], table.rows) : values[at];
      const Array is_there = (id >= 0) & (id < table.rows);
      const Array term = where(is_there, weights[at] * copies[tables.features[i].table].row(id), 0);
      return std::pair{so_far.first.at(tables.pooled ? bags[at] - first_bag : at).add(term), so_far.second & is_there};
    };
    if (capacity == 0) {
      parts.push_back(zeros({samples, table.width}, float32));
      continue;
    }
    const Array start = tables.pooled ? zeros({samples, table.width}, float32) : unpooled;
    const auto [sums, are_there] =
        ramie::fori_loop(offsets[first_bag], offsets[first_bag + samples], add, std::pair{start, Array(true)});
    if (!tables.skips) debug::check(are_there, "an id is outside its table");
    parts.push_back(unpooled = sums);
  }
  return tables.pooled ? concatenate(parts, 1) : unpooled;
}

}  // namespace ramie::detail
