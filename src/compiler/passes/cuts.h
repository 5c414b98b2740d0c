#pragma once

#include "ir/program.h"

namespace ramie::detail {

/// A way to run a node in pieces: each piece of the result comes from the same piece of each operand.
struct Cut {
  static constexpr int64_t kWhole = -1;

  /// The axis along which the result is cut. If it is whole, the pieces' results must be combined.
  int64_t result;
  Shape operands;  ///< Likewise. Every piece reads all of an operand that is whole.
  int64_t rows;    ///< The most pieces. Each axis that is cut is a multiple of this.
  /// A piece of fewer rows would spend too much of its time on what is whole.
  int64_t least_rows = 1;
};

/// All that are worth making on this many threads, the one that leaves memory in the longest runs first.
std::vector<Cut> cuts_of(const Program& program, const Node& node, int64_t threads);

/// The operation for a piece whose result has this shape.
Operation for_piece(Operation op, const Shape& result);

/// What joins the pieces' results where the cut leaves the result whole.
Primitive combiner_of(const Operation& op);

}  // namespace ramie::detail
