#pragma once

#include "core/ir/operation.h"

// As it loads, OpenBLAS reserves 128 MB for each core, and may start threads. So it is behind a plug-in, and costs
// nothing to a program that factorises no large matrix.
namespace ramie::detail::lapack {

inline constexpr int kPanel = 192;  // It does not depend on the threads, and so neither does any result.

/// One row-major matrix, and the places of its factors.
struct Factorization {
  const attr::Factorize& how;
  DType dtype;
  const void* matrix;
  int rows, columns;
  std::array<void*, 3> factors;
  /// Calls `task(i)` for each i below `count`, on the pool.
  void (*share_out)(int64_t count, int64_t cost, FunctionRef<void(int64_t)> task);
};

/// `width` of the `columns` right sides of a triangular system, which become their solutions.
struct Substitution {
  const attr::Triangular& how;
  DType dtype;
  const void* matrix;
  void* sides;
  int size, width, columns;
};

/// The interface of the plug-in "lapack". It throws `std::length_error` for a workspace that LAPACK cannot address.
struct PlugIn {
  /// False if the factors do not exist.
  bool (*factorize)(const Factorization& task);
  void (*substitute)(const Substitution& task);
  /// Holds OpenBLAS to the calling thread meanwhile.
  void (*on_one_thread)(FunctionRef<void()> work);
};

}  // namespace ramie::detail::lapack
