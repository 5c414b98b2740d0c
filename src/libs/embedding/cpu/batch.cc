#include "libs/embedding/cpu/batch.h"

#include "libs/embedding/tables/checks.h"

namespace ramie::detail::cpu {
namespace {

constexpr std::uint32_t kSkipped = UINT32_MAX;

}  // namespace

RoutedBatch::RoutedBatch(const OnTables& how, const Tensor* tensors, DeviceState& place)
    : how_(how),
      ids_(tensors[0].as<int64_t>()),
      offsets_(tensors[1].as<int64_t>()),
      weights_(tensors[2].type->rank() > 0 ? tensors[2].as<float>() : nullptr),
      samples_((tensors[1].type->size() - 1) / how.key_count),
      memory_(how.keys.size()),
      routes_(how.keys.size()) {
  require_ascending({offsets_, static_cast<size_t>(tensors[1].type->size())}, tensors[0].type->size());
  const int64_t ids = offsets_[how.key_count * samples_] - offsets_[0];
  parallel_for(std::ssize(routes_), 4 * (ids / how.key_count + samples_), [&](int64_t begin, int64_t end) {
    for (int64_t feature = begin; feature < end; ++feature) route(feature, place);
  });
}

bool RoutedBatch::find_rows(size_t feature, std::span<const int64_t> ids, std::uint32_t* rows) const {
  const embedding::Table& table = tables().tables[tables().features[feature].table].config;
  const auto is_outside = [count = static_cast<std::uint64_t>(table.rows)](std::uint64_t id) { return id >= count; };
  if (table.hashed || table.id_map)
    return std::ranges::transform(ids, rows, [&](int64_t id) { return hashed_row(id, table.rows); }), true;
  std::ranges::transform(ids, rows,
                         [&](int64_t id) { return is_outside(id) ? kSkipped : static_cast<std::uint32_t>(id); });
  return has_rows_for(tables(), feature, ids);
}

void RoutedBatch::route(size_t feature, DeviceState& place) {
  const TableData& table = tables().tables[tables().features[feature].table];
  const int64_t* offsets = offsets_ + how_.keys[feature] * samples_;
  const int64_t first = offsets[0];
  const int64_t count = offsets[samples_] - first;
  if (count == 0) return;
  std::uint32_t* rows = (memory_[feature] = Scratch<std::uint32_t>(place, 5 * count)).data();
  const bool has_all = find_rows(feature, {ids_ + first, static_cast<size_t>(count)}, rows);
  const auto for_each_bag = [&](const auto& visit) {
    for (int64_t bag = 0; bag < samples_ && tables().pooled; ++bag)
      visit(bag, offsets[bag] - first, offsets[bag + 1] - first);
    for (int64_t i = 0; i < count && !tables().pooled; ++i) visit(first + i, i, i + 1);
  };
  std::vector<Route>& routes = routes_[feature];

  if (has_all && table.block_rows == table.config.rows) {
    Route route{feature, 0, static_cast<std::uint32_t>(count), 0, rows, nullptr, rows + count, rows + 2 * count, first};
    for_each_bag([&](int64_t bag, int64_t begin, int64_t end) {
      if (begin == end) return;
      route.bags[route.bag_count] = bag;
      route.ends[route.bag_count++] = end;
    });
    return routes.push_back(route);
  }

  const auto block_rows = static_cast<std::uint32_t>(table.block_rows);
  std::vector<int64_t> counts(table.blocks.size() / table.sharding.columns);
  for (int64_t i = 0; i < count; ++i) {
    if (rows[i] != kSkipped) ++counts[rows[i] / block_rows];
  }
  for (std::uint32_t* next = rows + count; const int64_t own : counts) {
    routes.push_back({feature, std::ssize(routes), 0, 0, next, next + own, next + 2 * own, next + 3 * own, first});
    next += 4 * own;
  }
  for_each_bag([&](int64_t bag, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (rows[i] == kSkipped) continue;
      Route& route = routes[rows[i] / block_rows];
      if (route.bag_count == 0 || route.bags[route.bag_count - 1] != bag) route.bags[route.bag_count++] = bag;
      route.rows[route.id_count] = rows[i] % block_rows;
      route.positions[route.id_count] = first + i;
      route.ends[route.bag_count - 1] = ++route.id_count;
    }
  });
  std::erase_if(routes, [](const Route& route) { return route.id_count == 0; });
}

}  // namespace ramie::detail::cpu
