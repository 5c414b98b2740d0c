#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "ramie/dtype.h"

// The functions that define a table's contents. They are part of the stored format, and have no branches, so that loops
// over a row vectorise.

namespace ramie::detail {

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
inline std::uint64_t mix(std::uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}
inline std::uint64_t mix(std::uint64_t key, std::uint64_t x) { return mix(key + (x + 1) * 0x9e3779b97f4a7c15U); }

inline std::uint64_t table_key(std::uint64_t seed, std::string_view name) {
  for (const unsigned char letter : name) seed = mix(seed, letter);
  return mix(seed);
}

inline std::int64_t hashed_row(std::int64_t id, std::int64_t rows) {
  return static_cast<std::int64_t>((mix(0, id) >> 32) * static_cast<std::uint64_t>(rows) >> 32);
}

/// The random bits of one element, from the key of its row. The rounds are those of MurmurHash3's finaliser.
inline std::uint32_t column_bits(std::uint64_t row_key, std::uint32_t column) {
  std::uint32_t x = static_cast<std::uint32_t>(row_key) + column * 0x9e3779b9U;
  x = (x ^ x >> 16) * 0x85ebca6bU + static_cast<std::uint32_t>(row_key >> 32);
  x = (x ^ x >> 13) * 0xc2b2ae35U;
  return x ^ x >> 16;
}

inline float widen(float x) { return x; }
inline float widen(std::uint8_t x) { return x; }
inline float widen(BFloat16 x) { return x; }
inline float widen(Float16 x) {
  const std::uint32_t magnitude = (x.bits & 0x7fffU) << 13;
  const auto scaled = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112f);
  return std::bit_cast<float>((magnitude >= 0x0f800000U ? scaled | 0x7f800000U : scaled) | (x.bits & 0x8000U) << 16);
}

/// Rounds up or down, with odds that make the mean exact.
inline void store_rounded(float& target, float x, std::uint32_t /*random*/) { target = x; }
inline void store_rounded(BFloat16& target, float x, std::uint32_t random) {
  target.bits = x != x ? 0x7fc0 : (std::bit_cast<std::uint32_t>(x) + (random >> 16)) >> 16;
}
inline void store_rounded(Float16& target, float x, std::uint32_t random) {
  const std::uint32_t magnitude = std::bit_cast<std::uint32_t>(x) & 0x7fffffffU;
  // Both are in units of the last place, with 13 bits after the point.
  const auto subnormal = static_cast<std::uint32_t>(
      static_cast<std::int32_t>(std::bit_cast<float>(std::min(magnitude, 0x38800000U)) * 0x1p37f));
  const std::uint32_t exact = magnitude < 0x38800000U ? subnormal : magnitude - 0x38000000U;
  const std::uint32_t rounded = x != x ? 0x7e00U : std::min((exact + (random >> 19)) >> 13, 0x7c00U);
  target.bits = rounded | (std::bit_cast<std::uint32_t>(x) >> 16 & 0x8000U);
}

/// Calls `f.operator()<T>()` with the type of the weights of a table that can be trained.
template <class F>
void visit_weights(DType dtype, const F& f) {
  if (dtype == float16) return f.template operator()<Float16>();
  dtype == bfloat16 ? f.template operator()<BFloat16>() : f.template operator()<float>();
}

}  // namespace ramie::detail
