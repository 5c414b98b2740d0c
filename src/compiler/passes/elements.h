#pragma once

#include "compiler/passes/rewriter.h"

// A small array as a variable for each element, so that its views and its zeros cost nothing.

namespace ramie::detail {

struct Lanes {
  Var var;                 ///< A vector: one element of each of several such arrays.
  int64_t direction = -1;  ///< Of a derivative, its place in the basis. Its zero is a term that is absent.

  bool is_derivative() const { return direction >= 0; }
};

struct Unrolled {
  Shape shape;
  std::vector<Lanes> all;  ///< Row-major.
};

bool works_on_elements(const Program& program, const Node& node);

/// Writes an operation on vectors of so many lanes.
Unrolled on_elements(Rewriter& r, const Operation& op, const std::vector<const Unrolled*>& operands, const Type& result,
                     int64_t lanes);

}  // namespace ramie::detail
