#pragma once

#include "core/base/dtype.h"
#include "core/base/error.h"
#include "core/ir/primitive.h"

// The combiners of reductions and scatters, for the precompiled kernels.

namespace ramie::detail::cpu {

/// Integers compute as unsigned ones, so that overflow wraps.
template <class T>
auto wrapping(T x) {
  if constexpr (std::integral<T>)
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  else
    return x;
}

template <class T>
T plus(T a, T b) {
  return static_cast<T>(wrapping(a) + wrapping(b));
}

template <class T>
T times(T a, T b) {
  const auto product = wrapping(a) * wrapping(b);
  return static_cast<T>(product);
}

/// Calls `f.operator()<T>(combine)` with the element type and the function of a combiner.
template <class F>
void visit_combiner(Primitive combiner, DType dtype, const F& f) {
  visit_dtype(dtype, [&]<class T>() {
    if constexpr (!Half<T>) {
      switch (combiner) {
        case Primitive::add: return f.template operator()<T>([](T a, T b) { return plus(a, b); });
        case Primitive::multiply: return f.template operator()<T>([](T a, T b) { return times(a, b); });
        case Primitive::maximum: return f.template operator()<T>([](T a, T b) { return a > b || a != a ? a : b; });
        case Primitive::minimum: return f.template operator()<T>([](T a, T b) { return a < b || a != a ? a : b; });
        default: break;
      }
    }
    internal_error("no such reduction");
  });
}

/// Element by element. Halves are combined as float32.
void combine(Primitive combiner, DType dtype, const void* a, const void* b, void* result, std::int64_t count);

}  // namespace ramie::detail::cpu
