#include "libs/embedding/tables/id_map.h"

#include "libs/embedding/tables/elements.h"

namespace ramie::detail {
namespace {

// Under eviction by frequency each use earns its id so many more steps, so one that was popular once does leave in the
// end.
constexpr int64_t kStepsForUse = 1 << 16;

// A waiting id is a count under some bits of its hash. Two that share those are at worst admitted early.
constexpr std::uint32_t kCountMask = 1023;
static_assert(kLatestAdmission <= kCountMask);

}  // namespace

BlockIdMap::BlockIdMap(const TableData& table, const Block& block, const TableShard& shard)
    : ids_(shard.plane<int64_t>(table.end_of_slots())),
      expiry_(shard.plane<int64_t>(table.end_of_slots() + 1)),
      waiting_(shard.plane<std::uint32_t>(table.end_of_slots() + 2)),
      rows_(block.rows) {}

std::uint32_t BlockIdMap::probe(std::uint32_t home, const auto& is_wanted) const {
  const int64_t first = home / kRowsInSet * kRowsInSet, end = std::min(first + kRowsInSet, rows_);
  for (const auto& [from, to] : {std::pair<int64_t, int64_t>{home, end}, {first, home}}) {
    for (int64_t row = from; row < to; ++row) {
      if (is_wanted(row)) return row;
    }
  }
  return kNoRow;
}

// A row is never freed, so a search can stop at a free one.
std::uint32_t BlockIdMap::find(std::uint32_t home, int64_t id) const {
  const std::uint32_t row =
      probe(home, [&](int64_t at) { return ids_[at] == id || (ids_[at] == 0 && expiry_[at] == 0); });
  return row == kNoRow || expiry_[row] == 0 ? kNoRow : row;
}

std::uint32_t BlockIdMap::weakest(std::uint32_t home) const {
  const int64_t first = home / kRowsInSet * kRowsInSet;
  const int64_t least = std::ranges::min(std::span(expiry_ + first, std::min(kRowsInSet, rows_ - first)));
  return probe(home, [&](int64_t at) { return expiry_[at] == least; });
}

void BlockIdMap::update(std::span<IdUses> ids, const embedding::IdMap& rules, int64_t step,
                        FunctionRef<void(std::uint32_t)> will_change,
                        FunctionRef<void(std::uint32_t, int64_t)> admitted) const {
  const int64_t now = step + 1, earned = rules.evict_by == embedding::IdMap::Eviction::frequency ? kStepsForUse : 0;
  const auto set_waiting = [&](std::uint32_t row, std::uint32_t value) {
    will_change(row);
    waiting_[row] = value;
  };
  for (IdUses& own : ids) {
    if (own.row = find(own.home, own.id); own.row == kNoRow) continue;
    will_change(own.row);
    expiry_[own.row] = std::max(expiry_[own.row], now) + own.count * earned;
  }
  for (IdUses& own : ids) {
    if (own.row != kNoRow) continue;
    const std::uint32_t mark = static_cast<std::uint32_t>(mix(0, own.id)) & ~kCountMask;
    const std::uint32_t place = probe(own.home, [&](int64_t at) { return (waiting_[at] ^ mark) - 1 < kCountMask; });
    const int64_t count = own.count + (place == kNoRow ? 0 : waiting_[place] & kCountMask);
    const std::uint32_t entry = mark | std::min<int64_t>(count, kCountMask);
    const std::uint32_t row = count >= rules.admit_after ? weakest(own.home) : kNoRow;
    if (row != kNoRow && expiry_[row] < now + count * earned) {
      if (place != kNoRow) set_waiting(place, 0);
      will_change(own.row = row);
      std::tie(ids_[row], expiry_[row]) = std::pair{own.id, now + count * earned};
      admitted(row, own.id);
    } else if (place != kNoRow) {
      set_waiting(place, entry);
    } else if (const std::uint32_t free = probe(own.home, [&](int64_t at) { return waiting_[at] == 0; });
               free != kNoRow) {
      set_waiting(free, entry);
    } else {  // As in Misra and Gries's count of frequent items, a rare id only wears down the one in its way.
      set_waiting(own.home, (waiting_[own.home] & kCountMask) <= count ? entry : waiting_[own.home] - count);
    }
  }
  for (IdUses& own : ids) own.row = own.row != kNoRow && ids_[own.row] == own.id ? own.row : kNoRow;
}

}  // namespace ramie::detail
