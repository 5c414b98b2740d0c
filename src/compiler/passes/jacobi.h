#pragma once

#include "compiler/passes/stack.h"

// Jacobi's method, for small matrices where there is no LAPACK. It takes a fixed number of sweeps, and so a fixed time.

namespace ramie::detail::jacobi {

inline constexpr int64_t kLargest = 16;

/// The ascending values as a row, and the vectors as columns.
Stacks eigh(const Stack& a);
/// For a matrix that is not wide: its descending singular values as a row, multiples of the columns of U, and the
/// transpose of V.
Stacks svd(const Stack& a);

}  // namespace ramie::detail::jacobi
