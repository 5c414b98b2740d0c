#pragma once

#include "compiler/passes/stack.h"

// Factorisations and solves as scans. Each step gives one row of the result, and updates the whole matrix, whatever
// that leaves in the finished rows. That is thrice the arithmetic, but all of it is in vectors with no tests, and the
// code does not grow with the matrix.

namespace ramie::detail::looped {

Stack substituted(const Stack& triangle, const Stack& b, const attr::Triangular& how);
/// The transpose of Cholesky's factor, with anything below its diagonal.
Stack upper_cholesky(const Stack& a);
/// Both factors in one, the pivots, and the permutation.
Stacks lu(const Stack& a);

/// What a step knows of its place.
struct Step {
  Var index;
  Stack number;  ///< The same as a matrix of one element.
};

/// `body` is given the constants and then the carries. It gives the next carries and then rows, which the results have
/// above each other.
Stacks iterate(const Stacks& constants, const Stacks& carries, int64_t steps, bool reverse,
               FunctionRef<Stacks(const Stacks&, const Step&)> body);

}  // namespace ramie::detail::looped
