#pragma once

#include <cmath>
#include <type_traits>

#include "base/dtype.h"
#include "base/error.h"
#include "ir/primitive.h"

/// What each arithmetic primitive means, on one element. Every function is total: nothing here traps or is undefined.
namespace ramie::detail::cpu::scalar {

// NOLINTBEGIN(misc-unused-using-decls): the table of primitives uses them.
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh, std::cbrt, std::cos, std::cosh;
using std::erf, std::erfc, std::exp, std::expm1, std::log, std::log1p, std::nextafter, std::sin, std::sinh, std::sqrt;
using std::tan, std::tanh;
// NOLINTEND(misc-unused-using-decls)

double erfinv(double x);
float erfinv(float x);
double lgamma(double x);
double polygamma(double order, double x);
std::uint64_t threefry(std::uint64_t key, std::uint64_t counter);

/// Integers compute as unsigned ones, so that overflow wraps.
template <class T>
auto wrapping(T x) {
  if constexpr (std::integral<T>)
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  else
    return x;
}

// clang-format off
template <class T> T negative(T x) { return -wrapping(x); }
template <class T> T add(T a, T b) { return wrapping(a) + wrapping(b); }
template <class T> T subtract(T a, T b) { return wrapping(a) - wrapping(b); }
template <class T> T multiply(T a, T b) { if constexpr (std::same_as<T, bool>) return a && b; else return wrapping(a) * wrapping(b); }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T maximum(T a, T b) { return a > b || a != a ? a : b; }
template <class T> T minimum(T a, T b) { return a < b || a != a ? a : b; }
template <class T> T sign(T x) { return x > 0 ? 1 : x < T{0} ? -1 : x; }
template <class T> T floor(T x) { if constexpr (std::integral<T>) return x; else return std::floor(x); }
template <class T> T ceil(T x) { if constexpr (std::integral<T>) return x; else return std::ceil(x); }
template <class T> T round(T x) { if constexpr (std::integral<T>) return x; else return std::nearbyint(x); }
template <class T> T rsqrt(T x) { return 1 / sqrt(x); }
template <class T> T logistic(T x) { const T e = exp(-std::fabs(x)); return (x < 0 ? e : 1) / (1 + e); }
template <class T> T bitwise_not(T x) { if constexpr (std::same_as<T, bool>) return !x; else return ~x; }
template <class T> T bitwise_and(T a, T b) { return a & b; }
template <class T> T bitwise_or(T a, T b) { return a | b; }
template <class T> T bitwise_xor(T a, T b) { return a ^ b; }
template <class T> bool equal(T a, T b) { return a == b; }
template <class T> bool not_equal(T a, T b) { return a != b; }
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool less_equal(T a, T b) { return a <= b; }
// clang-format on

template <class T>
T abs(T x) {
  if constexpr (std::floating_point<T>)
    return std::fabs(x);
  else if constexpr (std::is_signed_v<T>)
    return x < 0 ? negative(x) : x;
  else
    return x;
}

/// Division by zero gives all ones.
template <class T>
T truncate_divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negative(a) : a / b;
}

template <class T>
T fmod(T a, T b) {
  if constexpr (std::floating_point<T>)
    return std::fmod(a, b);
  else
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b;
}

template <class T>
T left_shift(T a, T b) {
  return wrapping(b) < 8 * sizeof(T) ? wrapping(a) << b : 0;
}

template <class T>
T right_shift(T a, T b) {
  return wrapping(b) < 8 * sizeof(T) ? a >> b : a >> (8 * sizeof(T) - 1) >> 1;
}

/// An integer to a negative power is truncated, as a quotient is.
template <class T>
T pow(T base, T exponent) {
  if constexpr (std::floating_point<T>) {
    return std::pow(base, exponent);
  } else {
    if (exponent < T{0} && abs(base) != 1) return 0;
    T result = 1;
    for (auto bits = wrapping(exponent); bits != 0; bits /= 2, base = multiply(base, base)) {
      if (bits % 2 == 1) result = multiply(result, base);
    }
    return result;
  }
}

/// Calls `f.operator()<T>(combine)` with the element type and the function of a reduction's combiner.
template <class F>
void visit_combiner(Primitive combiner, DType dtype, const F& f) {
  visit_dtype(dtype, [&]<class T>() {
    if constexpr (!Half<T>) {
      switch (combiner) {
        case Primitive::add: return f.template operator()<T>([](T a, T b) { return add(a, b); });
        case Primitive::multiply: return f.template operator()<T>([](T a, T b) { return multiply(a, b); });
        case Primitive::maximum: return f.template operator()<T>([](T a, T b) { return maximum(a, b); });
        case Primitive::minimum: return f.template operator()<T>([](T a, T b) { return minimum(a, b); });
        default: break;
      }
    }
    internal_error("no such reduction");
  });
}

}  // namespace ramie::detail::cpu::scalar
