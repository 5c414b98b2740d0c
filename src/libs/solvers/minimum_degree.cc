#include "libs/solvers/minimum_degree.h"

#include <algorithm>
#include <numeric>

namespace ramie::detail {

Elimination minimum_degree(Graph neighbours, const std::vector<int32_t>& widths) {
  const size_t count = widths.size();
  std::vector<int32_t> left(count), order, touched, merged;
  std::iota(left.begin(), left.end(), 0);
  std::vector<int64_t> degrees(count), seen_in(count, -1);
  std::vector<bool> is_gone(count);
  Graph lost(count);  // The neighbours that each has lost in this round, whose own it inherits.

  int64_t merges = 0;
  const auto renew = [&](int32_t block) {
    seen_in[block] = ++merges, degrees[block] = 0;
    merged.clear();
    const auto take = [&](const std::vector<int32_t>& others) {
      for (const int32_t other : others) {
        if (is_gone[other] || seen_in[other] == merges) continue;
        seen_in[other] = merges, degrees[block] += widths[other];
        merged.push_back(other);
      }
    };
    take(neighbours[block]);
    for (const int32_t gone : lost[block]) take(neighbours[gone]);
    neighbours[block] = merged;
    lost[block].clear();
  };

  std::ranges::for_each(left, renew);
  for (int64_t size = std::accumulate(widths.begin(), widths.end(), int64_t{0}); !left.empty();) {
    const int64_t least = degrees[std::ranges::min(left, {}, [&](int32_t block) { return degrees[block]; })];
    if (5 * least >= 4 * size) break;
    for (const int32_t block : left) {
      if (degrees[block] > least + least / 32 || !lost[block].empty()) continue;
      order.push_back(block);
      is_gone[block] = true, size -= widths[block];
      for (const int32_t other : neighbours[block]) {
        if (lost[other].empty()) touched.push_back(other);
        lost[other].push_back(block);
      }
    }
    std::ranges::for_each(touched, renew);
    touched.clear();
    std::erase_if(left, [&](int32_t block) { return is_gone[block]; });
  }
  const size_t sparse = order.size();
  order.insert(order.end(), left.begin(), left.end());
  return {std::move(order), sparse, std::move(neighbours)};
}

}  // namespace ramie::detail
