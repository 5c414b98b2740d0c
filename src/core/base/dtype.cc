#include "core/base/dtype.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/settings.h"

namespace ramie {

DType promote_types(DType a, DType b) { return detail::promote({a, false}, {b, false}).dtype; }

FloatInfo finfo(DType dtype) {
  if (!is_inexact(dtype)) detail::fail("finfo needs a floating-point dtype, not {}", name_of(dtype));
  const int mantissa = detail::traits_of(dtype).mantissa_bits;
  const int max_exponent = (1 << (detail::bit_width(real_dtype(dtype)) - mantissa - 2)) - 1;
  const double eps = std::ldexp(1, -mantissa);
  return {mantissa, eps, std::ldexp(1, 1 - max_exponent), std::ldexp(2 - eps, max_exponent)};
}

Float16::Float16(float value) {
  const float magnitude = std::fabs(value);
  if (std::isnan(value)) {
    bits = 0x7e00;
  } else if (magnitude >= 65520.0F) {
    bits = 0x7c00;
  } else if (magnitude < 0x1p-14F) {
    bits = static_cast<std::uint16_t>(std::nearbyint(magnitude * 0x1p24F));
  } else {
    const std::uint32_t rebiased = std::bit_cast<std::uint32_t>(magnitude) - ((127U - 15) << 23);
    bits = static_cast<std::uint16_t>((rebiased + 0xfff + ((rebiased >> 13) & 1)) >> 13);  // To nearest, ties to even.
  }
  if (std::signbit(value)) bits |= 0x8000;
}

Float16::operator float() const {
  const std::uint32_t shifted = (bits & 0x7fffU) << 13;
  const bool finite = (bits & 0x7c00) != 0x7c00;
  const float magnitude =
      finite ? std::bit_cast<float>(shifted) * 0x1p112F : std::bit_cast<float>(shifted | 0x7f800000);
  return bits & 0x8000 ? -magnitude : magnitude;
}

BFloat16::BFloat16(float value) {
  const auto wide = std::bit_cast<std::uint32_t>(value);
  bits = static_cast<std::uint16_t>((std::isnan(value) ? wide | 0x400000 : wide + 0x7fff + ((wide >> 16) & 1)) >> 16);
}

namespace detail {

DType default_float() { return settings().enable_x64 ? float64 : float32; }
DType default_int() { return settings().enable_x64 ? int64 : int32; }

WeakDType promote(WeakDType a, WeakDType b) {
  if (a.dtype == b.dtype) return {a.dtype, a.weak && b.weak};
  if (a.dtype == prng_key || b.dtype == prng_key) {
    fail("a key does not mix with {}; random::key_data gives its words",
         name_of(a.dtype == prng_key ? b.dtype : a.dtype));
  }
  if (is_complex(a.dtype) || is_complex(b.dtype)) {
    const WeakDType parts = promote({real_dtype(a.dtype), a.weak}, {real_dtype(b.dtype), b.weak});
    return {complex_dtype(parts.dtype), parts.weak};
  }
  const auto kind = [](WeakDType x) { return is_floating(x.dtype) ? 2 : is_integer(x.dtype) ? 1 : 0; };
  if (kind(a) != kind(b)) return kind(a) > kind(b) ? a : b;
  if (a.weak != b.weak) return a.weak ? b : a;
  if (is_half(a.dtype) && is_half(b.dtype)) return {float32, a.weak};
  if (is_unsigned(a.dtype) == is_unsigned(b.dtype))
    return {itemsize(a.dtype) > itemsize(b.dtype) ? a.dtype : b.dtype, a.weak};

  const auto [with_sign, without_sign] =
      is_unsigned(b.dtype) ? std::pair{a.dtype, b.dtype} : std::pair{b.dtype, a.dtype};
  if (without_sign == uint64) return a.weak ? WeakDType{uint64, true} : WeakDType{float64, true};
  return {integer_dtype(std::max(itemsize(with_sign), 2 * itemsize(without_sign)), true), a.weak};
}

Scalar Scalar::lowest(DType dtype) { return dtype == bool_ ? of(false) : of(-HUGE_VAL).cast(dtype); }
Scalar Scalar::highest(DType dtype) { return of(HUGE_VAL).cast(dtype); }

Scalar Scalar::imag() const {
  return {real_dtype(dtype), dtype == complex128 ? more_bits : dtype == complex64 ? bits >> 32 : 0};
}

Scalar Scalar::cast(DType to) const {
  if (to == dtype) return *this;
  if (to == bool_) return of(as<bool>() || imag().as<bool>());
  const auto bits_of = [&](Scalar x) { return visit_dtype(to, [&]<class T>() { return of(x.as<T>()).bits; }); };
  if (to == complex128) return {to, bits_of(*this), bits_of(imag())};
  return {to, bits_of(*this) | (to == complex64 ? bits_of(imag()) << 32 : 0)};
}

bool Scalar::fits(DType to) const {
  const Scalar narrowed = cast(to);
  return narrowed.cast(dtype) == *this && (narrowed.as<double>() < 0) == (as<double>() < 0);
}

std::string Scalar::to_string() const {
  if (dtype == prng_key) return fmt::format("({}, {})", bits & UINT32_MAX, bits >> 32);
  if (is_complex(dtype))
    return real().to_string() + (std::signbit(imag().as<double>()) ? "" : "+") + imag().to_string() + "i";
  return visit_dtype(compute_dtype(dtype), [&]<class T>() {
    if constexpr (Half<T>)
      return std::string();
    else
      return fmt::format("{}", as<T>());
  });
}

}  // namespace detail
}  // namespace ramie
