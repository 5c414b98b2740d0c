#pragma once

#include "core/tracing/dispatch.h"
#include "ramie/ops.h"

// What turns the operands that users give into those that primitives take.

namespace ramie::detail {

inline WeakDType weak_dtype(const Array& x) { return {type_of(x).dtype, type_of(x).weak}; }
WeakDType common_dtype(std::span<const Array> arrays);

/// The dtype in which functions of real numbers take `dtype`.
WeakDType floating(WeakDType dtype);
/// The same for functions that take complex numbers too.
inline WeakDType inexact(WeakDType dtype) { return is_complex(dtype.dtype) ? dtype : floating(dtype); }

/// `x` in the promoted dtype. Throws if it is a plain integer that does not fit.
Array promote_to(const Array& x, WeakDType dtype);
inline Array as_floating(const Array& x) { return promote_to(x, floating(weak_dtype(x))); }
inline Array as_inexact(const Array& x) { return promote_to(x, inexact(weak_dtype(x))); }
/// The operands in their common floating dtype, so that no plain number among them is rounded to a narrower one.
template <class... Operands>
std::array<Array, sizeof...(Operands)> as_floats(const Operands&... operands) {
  std::array<Array, sizeof...(Operands)> all{operands...};
  const WeakDType dtype = floating(common_dtype(all));
  for (Array& x : all) x = promote_to(x, dtype);
  return all;
}

template <class... Operands>
std::array<Array, sizeof...(Operands)> as_inexacts(const Operands&... operands) {
  std::array<Array, sizeof...(Operands)> all{operands...};
  const WeakDType dtype = inexact(common_dtype(all));
  for (Array& x : all) x = promote_to(x, dtype);
  return all;
}
/// |x|², without the root.
inline Array squared_size(const Array& x) {
  return is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x);
}
/// Half types accumulate in float32, and `narrowed` takes the result back.
inline Array widened(const Array& x) { return promote_to(x, {compute_dtype(x.dtype()), x.weak()}); }
inline Array narrowed(const Array& x, WeakDType dtype) { return promote_to(x, dtype); }

Shape broadcast_shape(std::span<const Array> arrays);

/// An arithmetic primitive, with promotion and broadcasting.
Array arithmetic(Primitive primitive, const Array& x);
Array arithmetic(Primitive primitive, const Array& a, const Array& b);

/// `work()`, an elementwise function of the operands that takes several passes. On large ones it is compiled.
Array fused(std::initializer_list<Array> operands, FunctionRef<Array()> work);

/// The default integer type, or int64 if positions below `size` would not fit in it.
DType index_dtype(int64_t size);

/// 0, 1, ..., size - 1, followed by `trailing` axes of size 1.
Array iota(DType dtype, int64_t size, int64_t trailing = 0);

/// The chosen axes, or all, in the order given.
Shape resolve(const Axes& axes, int64_t rank);

}  // namespace ramie::detail
