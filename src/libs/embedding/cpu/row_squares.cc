#include "libs/embedding/cpu/row_squares.h"

#include <cstring>

#include "core/base/mask.h"
#include "core/base/shape.h"
#include "libs/embedding/cpu/rows.h"
#include "libs/embedding/tables/type.h"

namespace ramie::detail::cpu {

Shape blocks_beside(const TableData& table, size_t block) {
  const int64_t columns = table.sharding.columns;
  const int64_t first = static_cast<int64_t>(block) / columns * columns;
  const Shape all = range(first, first + (columns > 1 && table.has_row_wise_slot() ? columns : 0));
  return filter(all, mask_of(all, [&](int64_t other) { return !table.blocks[other].empty(); }));
}

Squares over_whole_rows(const Squares& own, const TablesData& tables, const TableCall& call) {
  // A letter goes from each block to each beside it. Both ends list the letters in one order.
  using Letter = std::tuple<size_t, size_t, size_t>;  // The table, and the blocks that it is from and for.
  std::map<Letter, size_t> outgoing, incoming;
  for (const auto& [key, squares] : own) {
    for (const size_t other : blocks_beside(tables.tables[key.first], key.second))
      outgoing[{key.first, key.second, other}] = incoming[{key.first, other, key.second}] = squares.size();
  }
  const auto for_each_letter = [&](bool sends, const auto& visit) {
    std::vector<size_t> bytes(tables.devices());
    for (const auto& [letter, count] : sends ? outgoing : incoming) {
      const auto [table, from, to] = letter;
      const int64_t peer = tables.tables[table].blocks[sends ? to : from].owner;
      visit(std::pair{table, sends ? from : to}, peer, std::exchange(bytes[peer], bytes[peer] + count * sizeof(float)),
            count);
    }
    return bytes;
  };
  const auto nothing = [](const auto&... /*letter*/) {};
  const AllToAllBuffer sent(call, for_each_letter(true, nothing));
  for_each_letter(true, [&](const auto& key, int64_t peer, size_t offset, size_t count) {
    std::memcpy(sent.of(peer) + offset, own.at(key).data(), count * sizeof(float));
  });
  const AllToAllBuffer received = sent.exchange(call, for_each_letter(false, nothing));
  Squares whole;
  for_each_letter(false, [&](const auto& key, int64_t peer, size_t offset, size_t count) {
    std::vector<float>& sums = whole.try_emplace(key, count).first->second;
    const auto* terms = reinterpret_cast<const float*>(received.of(peer) + offset);
    std::transform(terms, terms + count, sums.begin(), sums.begin(), std::plus());
  });
  return whole;
}

}  // namespace ramie::detail::cpu
