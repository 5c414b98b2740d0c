#pragma once

#include "core/ops/derivatives.h"
#include "ramie/linalg.h"

// What the factorisations and the solves share.

namespace ramie::detail {

/// `a` in a dtype that LAPACK takes. Throws unless it is a stack of matrices.
Array as_matrices(const Array& a);
Array as_square_matrices(const Array& a);

inline Array transposed(const Array& a) { return swapaxes(a, -1, -2); }
inline Array adjoint(const Array& a) { return conj(transposed(a)); }
inline Array diagonal_of(const Array& a) { return diagonal(a, 0, -2, -1); }
inline Array as_row(const Array& v) { return expand_dims(v, -2); }
inline Array as_column(const Array& v) { return expand_dims(v, -1); }
inline Array identity(int64_t size, const Array& like) { return eye(size, {.dtype = like.dtype()}); }

/// The rows of each matrix, in that order.
inline Array permuted(const Array& a, const Array& permutation) {
  const int64_t batch = a.ndim() - 2;
  return bind({Primitive::gather, attr::Gather{batch, batch}},
              {a, broadcast_to(permutation, part(a.shape(), 0, batch + 1))});
}

}  // namespace ramie::detail
