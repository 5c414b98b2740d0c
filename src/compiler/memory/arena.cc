#include "compiler/memory/arena.h"

#include <map>
#include <numeric>
#include <queue>

namespace ramie::detail {
namespace {

/// Best fit among the gaps, which are merged as they open.
class Arena {
 public:
  size_t size() const { return size_; }

  size_t take(size_t bytes) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {  // Grow, starting from the gap at the end if there is one.
      const bool ends_in_gap = !gaps_.empty() && gaps_.rbegin()->first + gaps_.rbegin()->second == size_;
      const size_t offset = ends_in_gap ? gaps_.rbegin()->first : size_;
      gaps_.erase(offset);
      size_ = offset + bytes;
      return offset;
    }
    const auto [offset, room] = *best;
    gaps_.erase(best);
    if (room > bytes) gaps_[offset + bytes] = room - bytes;
    return offset;
  }

  void give_back(size_t offset, size_t bytes) {
    if (const auto next = gaps_.extract(offset + bytes)) bytes += next.mapped();
    const auto after = gaps_.lower_bound(offset);
    if (after != gaps_.begin() && std::prev(after)->first + std::prev(after)->second == offset)
      std::prev(after)->second += bytes;
    else
      gaps_[offset] = bytes;
  }

 private:
  std::map<size_t, size_t> gaps_;
  size_t size_ = 0;
};

}  // namespace

size_t pack_arena(const std::vector<Lifetime>& buffers, MemoryKind memory, std::vector<Plan::Temporary>& placed) {
  std::vector<size_t> by_birth(buffers.size());
  std::iota(by_birth.begin(), by_birth.end(), 0);
  // Of those born together, the short-lived go last, so that they leave one gap.
  std::ranges::sort(by_birth, {}, [&](size_t i) { return std::tuple{buffers[i].first, -buffers[i].last, i}; });

  Arena arena;
  using Death = std::pair<int64_t, size_t>;
  std::priority_queue<Death, std::vector<Death>, std::greater<>> alive;
  placed.resize(buffers.size(), {0, 0});
  for (const size_t i : by_birth) {
    for (; !alive.empty() && alive.top().first < buffers[i].first; alive.pop()) {
      arena.give_back(placed[alive.top().second].offset, aligned(placed[alive.top().second].bytes));
    }
    if (buffers[i].bytes == 0 || buffers[i].memory != memory) continue;
    placed[i] = {arena.take(aligned(buffers[i].bytes)), buffers[i].bytes, memory};
    alive.emplace(buffers[i].last, i);
  }
  return arena.size();
}

}  // namespace ramie::detail
