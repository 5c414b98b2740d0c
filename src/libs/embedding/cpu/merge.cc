#include <map>
#include <numeric>

#include "libs/embedding/cpu/gradient.h"

// A radix sort by row. Its first pass deals a block's uses into groups by the lowest bits, which spreads a skewed batch
// over the threads and makes each group fit a core's cache. The other passes are each group's own.

namespace ramie::detail::cpu {
namespace {

constexpr size_t kUsesInGroup = 4096;
constexpr int kMostDigitBits = 11;

struct BlockUses {
  std::vector<std::pair<Bucket, float>> buckets;
  std::vector<std::uint32_t> mapped_rows;  ///< With an id map, the buckets' rows are these.
  size_t count = 0;
  size_t first_use = 0, first_group = 0;

  int group_bits() const { return std::min<int>(std::bit_width(count / kUsesInGroup), kMostDigitBits); }
};

void map_ids(BlockUses& block, FunctionRef<void(std::span<IdUses>)> find_rows) {
  struct Place {
    std::uint32_t home, position;
    int64_t id;
  };
  std::vector<Place> places;
  block.mapped_rows.resize(block.count);
  for (auto& [bucket, factor] : block.buckets) {
    const std::uint32_t* homes = std::exchange(bucket.rows, block.mapped_rows.data() + places.size());
    for (size_t i = 0; i < bucket.head.ids; ++i)
      places.push_back({homes[i], static_cast<std::uint32_t>(places.size()), bucket.raw_id(i)});
  }
  std::ranges::sort(places, {}, [](const Place& place) { return std::pair(place.home, place.id); });
  std::vector<IdUses> ids;
  for (const Place& place : places) {
    if (ids.empty() || ids.back().id != place.id) ids.push_back({place.home, place.id, 0});
    ++ids.back().count;
  }
  find_rows(ids);
  for (auto place = places.begin(); const IdUses& own : ids) {
    for (int64_t i = 0; i < own.count; ++i) block.mapped_rows[place++->position] = own.row;
  }
}

void deal(const BlockUses& block, Use* uses, std::span<RowGroup> groups) {
  const size_t mask = groups.size() - 1;
  // The lowest bits alone would give a group rows that all compete for a few of the cache's sets.
  const auto group_of = [mask, bits = block.group_bits()](std::uint32_t row) { return (row ^ row >> bits) & mask; };
  std::vector<size_t> next(groups.size() + 1);
  for (const auto& [bucket, factor] : block.buckets) {
    for (size_t i = 0; i < bucket.head.ids; ++i) next[group_of(bucket.rows[i]) + 1] += bucket.rows[i] != kNoRow;
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (size_t i = 0; i < groups.size(); ++i) groups[i].uses = {uses + next[i], uses + next[i + 1]};
  for (const auto& [bucket, factor] : block.buckets) {
    for (size_t bag = 0, i = 0; bag < bucket.head.bags; ++bag) {
      for (const float* cotangent = bucket.cotangents + bag * bucket.head.columns; i < bucket.ends[bag]; ++i) {
        const std::uint32_t row = bucket.rows[i];
        if (row != kNoRow) uses[next[group_of(row)]++] = {row, factor * bucket.weight(i), cotangent};
      }
    }
  }
}

/// By the bits of the rows from `first` up to `last`.
void sort(std::span<Use> uses, int first, int last, DeviceState& place) {
  if (first >= last || uses.size() < 2) return;
  // A digit has no more values than there are uses, so that a few ids cost little in a table of any size.
  const int passes =
      static_cast<int>(ceil_div(last - first, std::clamp<int>(std::bit_width(uses.size()), 4, kMostDigitBits)));
  const int bits = static_cast<int>(ceil_div(last - first, passes));
  const Scratch<Use> spare(place, uses.size());
  std::span<Use> from = uses;
  std::span<Use> to(spare.data(), uses.size());
  for (int shift = first; shift < last; shift += bits, std::swap(from, to)) {
    const auto digit = [&, mask = (1U << bits) - 1](const Use& use) { return use.row >> shift & mask; };
    std::uint32_t next[1 << kMostDigitBits];
    std::fill_n(next, 1 << bits, 0);
    for (const Use& use : from) ++next[digit(use)];
    std::exclusive_scan(next, next + (1 << bits), next, 0U);
    for (const Use& use : from) to[next[digit(use)]++] = use;
  }
  if (from.data() != uses.data()) std::ranges::copy(from, uses.begin());
}

std::span<std::uint32_t> find_starts(std::span<const Use> uses, std::uint32_t* starts) {
  size_t count = 0;
  for (std::uint32_t i = 0; i < uses.size(); ++i) {
    starts[count] = i;
    count += i == 0 || uses[i].row != uses[i - 1].row;
  }
  starts[count] = uses.size();
  return {starts, count + 1};
}

}  // namespace

MergedGradient::MergedGradient(const SparseGradient& gradient, const TablesData& tables, DeviceState& place,
                               FunctionRef<bool(size_t)> wanted, FindRows find_rows) {
  std::map<std::pair<size_t, size_t>, BlockUses> by_block;
  for (const auto& [received, serial, factors] : gradient.terms) {
    for (const Bucket& bucket : static_cast<const Received*>(received.get())->buckets) {
      if (!wanted(bucket.head.table)) continue;
      BlockUses& block = by_block[{bucket.head.table, bucket.head.block}];
      block.buckets.emplace_back(bucket, factors[bucket.peer]);
      block.count += bucket.head.ids;
    }
  }
  std::vector<const BlockUses*> blocks;
  std::vector<std::pair<int, int>> unsorted_bits;
  for (auto& [key, block] : by_block) {
    block.first_use = std::exchange(use_count_, use_count_ + block.count);
    block.first_group = groups_.size();
    groups_.resize(groups_.size() + (size_t{1} << block.group_bits()), {key.first, key.second});
    const TableData& table = tables.tables[key.first];
    if (table.config.id_map)
      map_ids(block, [&, &at = key](std::span<IdUses> ids) { find_rows(at.first, at.second, ids); });
    const size_t rows = std::max<size_t>(table.blocks[key.second].rows, block.mapped_rows.size());
    unsorted_bits.resize(groups_.size(), {block.group_bits(), std::bit_width(rows - 1)});
    blocks.push_back(&block);
  }
  uses_ = Scratch<Use>(place, use_count_);
  starts_ = Scratch<std::uint32_t>(place, use_count_ + groups_.size());
  for_each_index(blocks.size(), 8 * use_count_, [&](size_t i) {
    deal(*blocks[i], uses_.data() + blocks[i]->first_use,
         std::span(groups_).subspan(blocks[i]->first_group, size_t{1} << blocks[i]->group_bits()));
  });
  for_each_group([&](size_t i) {
    RowGroup& group = groups_[i];
    sort(group.uses, unsorted_bits[i].first, unsorted_bits[i].second, place);
    group.starts = find_starts(group.uses, starts_.data() + (group.uses.data() - uses_.data()) + i);
  });
}

}  // namespace ramie::detail::cpu
