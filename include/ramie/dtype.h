#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace ramie {

/// The element type of an array.
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
};
using enum DType;

constexpr bool is_floating(DType dtype) { return dtype >= float16; }
constexpr bool is_integer(DType dtype) { return dtype >= int8 && dtype <= uint64; }
constexpr bool is_unsigned(DType dtype) { return dtype >= uint8 && dtype <= uint64; }

/// The bytes that one element takes.
constexpr std::size_t itemsize(DType dtype) {
  constexpr std::uint8_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return sizes[static_cast<int>(dtype)];
}

/// NumPy's name for the dtype, such as "float32".
std::string_view name_of(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

/// The dtype of a binary operation on arrays of the two, by JAX's lattice.
DType promote_types(DType a, DType b);

/// The limits of a floating-point dtype.
struct FloatInfo {
  int mantissa_bits;  ///< Without the implicit one.
  double eps;         ///< The gap above 1.
  double tiny;        ///< The least positive normal number.
  double max;
};
FloatInfo finfo(DType dtype);

/// The storage of a float16 element. Arithmetic goes through `float`.
struct Float16 {
  std::uint16_t bits = 0;

  Float16() = default;
  explicit Float16(float value);
  operator float() const;
};

/// The storage of a bfloat16 element. Arithmetic goes through `float`.
struct BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value);
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// A built-in C++ number.
template <class T>
concept Number = std::is_arithmetic_v<T> && !std::same_as<T, long double>;

/// A C++ type that arrays can hold.
template <class T>
concept Element = Number<T> || std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// The dtype whose elements are `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) return bool_;
  if constexpr (std::same_as<T, Float16>) return float16;
  if constexpr (std::same_as<T, BFloat16>) return bfloat16;
  if constexpr (std::floating_point<T>) return sizeof(T) == 4 ? float32 : float64;
  return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? int8 : uint8) + std::countr_zero(sizeof(T)));
}();

}  // namespace ramie
