#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace ramie::detail::tabular {

/// The hashes of a column's values, in the order in which they came, and how often each did.
class Vocabulary {
 public:
  Vocabulary() = default;
  Vocabulary(std::vector<std::uint64_t> hashes, std::vector<float> counts);

  const std::vector<std::uint64_t>& hashes() const { return hashes_; }
  const std::vector<float>& counts() const { return counts_; }
  std::size_t size() const { return hashes_.size(); }

  std::optional<std::size_t> find(std::uint64_t hash) const {
    const std::uint32_t position = slots_[slot_for(hash)];
    return position == 0 ? std::nullopt : std::optional<std::size_t>(position - 1);
  }
  /// Before the i-th of a run of hashes is found or added, starts the two loads that later ones will need.
  void look_ahead(std::span<const std::uint64_t> run, std::size_t i) const {
    constexpr std::size_t kBurst = 32;  // So that the walks of the page tables overlap too.
    if (i % kBurst != 0 || size() == 0) return;
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t k = i == 0 ? 0 : i + 2 * kBurst; k < std::min(i + 3 * kBurst, run.size()); ++k)
      __builtin_prefetch(&slots_[run[k] & mask]);
    for (std::size_t k = i == 0 ? 0 : i + kBurst; k < std::min(i + 2 * kBurst, run.size()); ++k)
      __builtin_prefetch(&hashes_[std::max(slots_[run[k] & mask], 1U) - 1]);
    asm volatile("");  // Or GCC finds that the function has no effect, and drops its calls.
  }
  void add(std::uint64_t hash, float count = 1);
  /// Keeps at most so many: the most frequent, of those that came at least so often.
  void prune(std::size_t most, float least_count = 1);

 private:
  std::size_t slot_for(std::uint64_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hash & mask;
    while (slots_[slot] != 0 && hashes_[slots_[slot] - 1] != hash) slot = (slot + 1) & mask;
    return slot;
  }
  void index();

  std::vector<std::uint64_t> hashes_;
  std::vector<float> counts_;
  std::vector<std::uint32_t> slots_ = {0};  ///< Positions from 1, by open addressing. Under a quarter are used.
};

}  // namespace ramie::detail::tabular
