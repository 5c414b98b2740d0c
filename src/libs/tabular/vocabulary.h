#pragma once

#include <cstdint>
#include <optional>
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

  std::optional<std::size_t> find(std::uint64_t hash) const;
  void add(std::uint64_t hash, float count = 1);
  /// Keeps at most so many: the most frequent, of those that came at least so often.
  void prune(std::size_t most, float least_count = 1);

 private:
  std::size_t slot_for(std::uint64_t hash) const;
  void index();

  std::vector<std::uint64_t> hashes_;
  std::vector<float> counts_;
  std::vector<std::uint32_t> slots_ = {0};  ///< Positions from 1, by open addressing. Under half are used.
};

}  // namespace ramie::detail::tabular
