#pragma once

#include "ramie/detail/function.h"
#include "ramie/tree.h"

namespace ramie {

/// A sparse matrix as Eigen, SciPy, Ipopt and OSQP take it. Row i is the entries from `indptr[i]` to `indptr[i + 1]`,
/// and `indices` are their columns, in rising order. Both are int32.
struct CompressedRows {
  Array data, indices, indptr;
  Shape shape;
  RAMIE_FIELDS(data, indices, indptr, shape);
};

Array to_dense(const CompressedRows& matrix, SourceLocation where = {});

namespace detail {

CompressedRows sparse_derivative(Function f, const Tree& arguments, int order, SourceLocation where);

template <class F>
struct SparseDerivative {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  int order;
  SourceLocation where;

  template <class... Args>
  CompressedRows operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    return sparse_derivative(Typed::erase(f), Typed::flatten(args...), order, where);
  }
};

}  // namespace detail

/// The Jacobian of `f` by its first argument. That and the result count as vectors, as in `ravel_pytree`. The pattern
/// comes from the program, and holds for all values of the floats among the arguments. Under `jit` it is found once.
template <class F>
auto sparse_jacobian(F f, SourceLocation where = {}) {
  return detail::SparseDerivative<F>{std::move(f), 1, where};
}

/// The same for the Hessian of a scalar function. It has both triangles.
template <class F>
auto sparse_hessian(F f, SourceLocation where = {}) {
  return detail::SparseDerivative<F>{std::move(f), 2, where};
}

}  // namespace ramie
