#include "libs/tabular/vocabulary.h"

#include <algorithm>
#include <bit>

namespace ramie::detail::tabular {

Vocabulary::Vocabulary(std::vector<std::uint64_t> hashes, std::vector<float> counts)
    : hashes_(std::move(hashes)), counts_(std::move(counts)) {
  index();
}

void Vocabulary::index() {
  slots_ = std::vector<std::uint32_t>(std::bit_ceil(4 * size() + 1));
  for (std::uint32_t i = 0; i < size(); ++i) slots_[slot_for(hashes_[i])] = i + 1;
}

void Vocabulary::add(std::uint64_t hash, float count) {
  std::uint32_t& position = slots_[slot_for(hash)];
  if (position != 0) {
    counts_[position - 1] += count;
    return;
  }
  hashes_.push_back(hash);
  counts_.push_back(count);
  position = size();
  if (4 * size() >= slots_.size()) index();
}

void Vocabulary::prune(std::size_t most, float least_count) {
  float threshold = least_count - 1;  // Those above it stay, and the latest of those at it while there is room.
  std::size_t ties = SIZE_MAX;
  if (std::ranges::count_if(counts_, [&](float count) { return count > threshold; }) >
      static_cast<std::ptrdiff_t>(most)) {
    std::vector<float> sorted = counts_;
    std::ranges::nth_element(sorted, sorted.begin() + static_cast<std::ptrdiff_t>(most), std::greater());
    threshold = sorted[most];
    ties = std::ranges::count_if(counts_, [&](float count) { return count >= threshold; }) - most;
  }
  std::vector<std::uint64_t> hashes;
  std::vector<float> counts;
  for (std::size_t i = 0, passed = 0; i < size(); ++i) {
    if (counts_[i] < threshold || (counts_[i] == threshold && passed++ < ties)) continue;
    hashes.push_back(hashes_[i]);
    counts.push_back(counts_[i]);
  }
  *this = {std::move(hashes), std::move(counts)};
}

}  // namespace ramie::detail::tabular
