#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ramie::detail {

using Graph = std::vector<std::vector<std::int32_t>>;

/// An order in which to eliminate the blocks of a symmetric matrix.
struct Elimination {
  std::vector<std::int32_t> order;
  size_t sparse;  ///< After so many, the rest is as good as dense.
  Graph below;    ///< For each of those blocks, the later ones in its column of the factor.
};

/// Each round takes blocks with nearly the fewest neighbours, no two of which are neighbours. So in a bundle
/// adjustment the points go first, and leave their Schur complement. `neighbours` may repeat.
Elimination minimum_degree(Graph neighbours, const std::vector<std::int32_t>& widths);

}  // namespace ramie::detail
