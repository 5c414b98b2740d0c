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
  complex64,
  complex128,
  prng_key,  ///< Of `random::key`. Arrays of keys can be rearranged and compared, and refuse arithmetic.
};
using enum DType;

namespace detail {

enum class DTypeKind : std::uint8_t { boolean, signed_integer, unsigned_integer, floating, complex, key };

/// All that Ramie knows of a dtype. Nothing rests on its place in the enum.
struct DTypeTraits {
  DType dtype;
  std::string_view name, short_name;
  DTypeKind kind;
  int bits;               ///< Of an element in memory.
  DType compute = dtype;  ///< What its arithmetic is done in.
  int mantissa_bits = 0;
  DType part = dtype;  ///< Of its real part.
};

inline constexpr DTypeTraits kDTypes[] = {
    {bool_, "bool", "bool", DTypeKind::boolean, 8},
    {int8, "int8", "i8", DTypeKind::signed_integer, 8},
    {int16, "int16", "i16", DTypeKind::signed_integer, 16},
    {int32, "int32", "i32", DTypeKind::signed_integer, 32},
    {int64, "int64", "i64", DTypeKind::signed_integer, 64},
    {uint8, "uint8", "u8", DTypeKind::unsigned_integer, 8},
    {uint16, "uint16", "u16", DTypeKind::unsigned_integer, 16},
    {uint32, "uint32", "u32", DTypeKind::unsigned_integer, 32},
    {uint64, "uint64", "u64", DTypeKind::unsigned_integer, 64},
    {float16, "float16", "f16", DTypeKind::floating, 16, float32, 10},
    {bfloat16, "bfloat16", "bf16", DTypeKind::floating, 16, float32, 7},
    {float32, "float32", "f32", DTypeKind::floating, 32, float32, 23},
    {float64, "float64", "f64", DTypeKind::floating, 64, float64, 52},
    {complex64, "complex64", "c64", DTypeKind::complex, 64, complex64, 23, float32},
    {complex128, "complex128", "c128", DTypeKind::complex, 128, complex128, 52, float64},
    {prng_key, "key<fry>", "key", DTypeKind::key, 64},
};

constexpr const DTypeTraits& traits_of(DType dtype) { return kDTypes[static_cast<int>(dtype)]; }

constexpr DType integer_dtype(std::size_t bytes, bool is_signed) {
  const DTypeKind kind = is_signed ? DTypeKind::signed_integer : DTypeKind::unsigned_integer;
  const DTypeTraits* found = kDTypes;
  while (found->kind != kind || found->bits != static_cast<int>(8 * bytes)) ++found;
  return found->dtype;
}

}  // namespace detail

constexpr bool is_floating(DType dtype) { return detail::traits_of(dtype).kind == detail::DTypeKind::floating; }
constexpr bool is_complex(DType dtype) { return detail::traits_of(dtype).kind == detail::DTypeKind::complex; }
/// Whether it is floating or complex. Only such arrays have derivatives.
constexpr bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }
constexpr bool is_unsigned(DType dtype) { return detail::traits_of(dtype).kind == detail::DTypeKind::unsigned_integer; }
constexpr bool is_integer(DType dtype) {
  return is_unsigned(dtype) || detail::traits_of(dtype).kind == detail::DTypeKind::signed_integer;
}

/// The dtype of the real part, and the narrowest complex dtype that holds a float.
constexpr DType real_dtype(DType dtype) { return detail::traits_of(dtype).part; }
constexpr DType complex_dtype(DType dtype) { return real_dtype(dtype) == float64 ? complex128 : complex64; }

/// The bytes that one element takes.
constexpr std::size_t itemsize(DType dtype) { return detail::traits_of(dtype).bits / 8; }

/// NumPy's name for the dtype, such as "float32".
constexpr std::string_view name_of(DType dtype) { return detail::traits_of(dtype).name; }
std::ostream& operator<<(std::ostream& out, DType dtype);

/// The dtype of a binary operation on arrays of the two, by JAX's lattice.
DType promote_types(DType a, DType b);

/// The limits of a floating-point dtype, or of the parts of a complex one.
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

/// `std::complex`, known by its form so that its header is not needed.
template <class T>
concept Complex = std::floating_point<typename T::value_type> && Number<typename T::value_type> &&
                  sizeof(T) == 2 * sizeof(typename T::value_type) && requires(const T z) { z.imag(); };

/// A C++ type that arrays can hold.
template <class T>
concept Element = Number<T> || Complex<T> || std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// The dtype whose elements are `T`.
template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::same_as<T, bool>) return bool_;
  if constexpr (std::same_as<T, Float16>) return float16;
  if constexpr (std::same_as<T, BFloat16>) return bfloat16;
  if constexpr (std::floating_point<T>) return sizeof(T) == 4 ? float32 : float64;
  if constexpr (Complex<T>) return sizeof(T) == 8 ? complex64 : complex128;
  return detail::integer_dtype(sizeof(T), std::is_signed_v<T>);
}();

}  // namespace ramie
