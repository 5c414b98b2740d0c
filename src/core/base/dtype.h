#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <string>

#include "ramie/dtype.h"

namespace ramie::detail {

inline constexpr int kDTypeCount = std::size(kDTypes);
static_assert(std::ranges::all_of(kDTypes, [](const DTypeTraits& row) { return &traits_of(row.dtype) == &row; }),
              "the table of dtypes is in the order of the enum");

constexpr bool is_half(DType dtype) { return is_floating(dtype) && itemsize(dtype) == 2; }
constexpr bool is_signed_integer(DType dtype) { return is_integer(dtype) && !is_unsigned(dtype); }
constexpr int bit_width(DType dtype) { return traits_of(dtype).bits; }

/// The dtype that arithmetic on `dtype` is done in.
constexpr DType compute_dtype(DType dtype) { return traits_of(dtype).compute; }

/// The unsigned integer that is as wide.
constexpr DType word_dtype(DType dtype) { return integer_dtype(itemsize(dtype), false); }

/// The most float32 terms that a scatter or a bag adds one by one. A longer run would lose its small terms.
inline constexpr std::int64_t kLongestPlainSum = 2048;

/// The name in printed types, such as "f32".
constexpr std::string_view short_name(DType dtype) { return traits_of(dtype).short_name; }

DType default_float();
DType default_int();
inline DType default_complex() { return complex_dtype(default_float()); }

/// A point of the promotion lattice. A weak dtype, a plain number's, gives way to any array's of the same kind.
struct WeakDType {
  DType dtype;
  bool weak;
};
WeakDType promote(WeakDType a, WeakDType b);

/// Calls `f.operator()<T>()` with the element type of `dtype`. A key is its word, and a complex number its real part.
template <class F>
decltype(auto) visit_dtype(DType dtype, F&& f) {
  switch (dtype) {
    case bool_: return f.template operator()<bool>();
    case int8: return f.template operator()<std::int8_t>();
    case int16: return f.template operator()<std::int16_t>();
    case int32: return f.template operator()<std::int32_t>();
    case int64: return f.template operator()<std::int64_t>();
    case uint8: return f.template operator()<std::uint8_t>();
    case uint16: return f.template operator()<std::uint16_t>();
    case uint32: return f.template operator()<std::uint32_t>();
    case prng_key:
    case uint64: return f.template operator()<std::uint64_t>();
    case float16: return f.template operator()<Float16>();
    case bfloat16: return f.template operator()<BFloat16>();
    case complex64:
    case float32: return f.template operator()<float>();
    case complex128:
    case float64: break;
  }
  return f.template operator()<double>();
}

template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

/// A cast that is defined everywhere: floats saturate to integers, and NaN becomes 0.
template <class To, class From>
To convert_element(From x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (Half<From>) {
    return convert_element<To>(static_cast<float>(x));
  } else if constexpr (Half<To>) {
    return To(static_cast<float>(x));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    return x <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

/// Others take any byte but 0 for true, and our kernels only 1.
inline void normalize_bools(std::span<std::byte> bytes) {
  for (std::byte& flag : bytes) flag = std::byte{flag != std::byte{0}};
}

/// One element of any dtype. Equality is of bits.
struct Scalar {
  DType dtype = float32;
  std::uint64_t bits = 0, more_bits = 0;  ///< Only a complex128 reaches the second.

  static Scalar load(DType dtype, const void* element) {
    Scalar scalar{dtype};
    std::memcpy(reinterpret_cast<std::byte*>(&scalar) + offsetof(Scalar, bits), element, itemsize(dtype));
    return scalar;
  }
  template <Element T>
  static Scalar of(T value) {
    return load(dtype_of<T>, &value);
  }
  static Scalar lowest(DType dtype);   ///< Minus infinity for floats.
  static Scalar highest(DType dtype);  ///< Infinity for floats.

  template <Element To>
  To as() const {
    return visit_dtype(dtype, [&]<class T>() {
      T value;
      std::memcpy(static_cast<void*>(&value), &bits, sizeof value);
      return convert_element<To>(value);
    });
  }
  Scalar real() const { return load(real_dtype(dtype), &bits); }
  Scalar imag() const;
  Scalar cast(DType to) const;
  /// Whether an integer keeps its value in the integer dtype `to`.
  bool fits(DType to) const;
  std::string to_string() const;

  friend bool operator==(const Scalar&, const Scalar&) = default;
};

static_assert(std::endian::native == std::endian::little, "a Scalar's element is the low bytes of its bits");

}  // namespace ramie::detail
