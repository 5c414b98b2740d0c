#pragma once

#include "compiler/fusion/dataflow.h"

namespace ramie::detail {

/// In the place of an axis along which a value is cut.
inline constexpr int64_t kWhole = -1;     ///< The same for every piece.
inline constexpr int64_t kCombined = -2;  ///< Each piece has a term of it.

/// A way to run a node in pieces: each piece of a result comes from the same piece of each operand.
struct Cut {
  /// For each, the axis along which it is cut, or one of the above.
  Shape results, operands;
  int64_t rows = 1;  ///< The most pieces. Each axis that is cut is a multiple of this.
  /// A piece of fewer rows would spend too much of its time on what is whole.
  int64_t least_rows = 1;
};

/// The size of a block: so many rows of all.
struct Fraction {
  int64_t rows, all;

  Shape of(const Shape& whole, int64_t axis) const {
    return axis < 0 ? whole : with_entry(whole, axis, whole[axis] / all * rows);
  }
};

/// All that are worth making on this many threads, the one that leaves memory in the longest runs first.
std::vector<Cut> cuts_of(const Dataflow& flow, const Node& node, int64_t threads);

/// The operation for one block.
Operation for_block(const Dataflow& flow, const Node& node, const Cut& cut, Fraction block, int64_t threads);

/// Whether a scatter has too many updates to add one by one. Each block of them then starts from zeros, and so must be
/// as large as the table.
bool has_long_sums(const Program& program, const Node& scatter);

/// What joins the terms of a result that is combined.
Primitive combiner_of(const Operation& op);

}  // namespace ramie::detail
