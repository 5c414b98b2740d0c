#pragma once

#include <cstdint>

namespace ramie::detail {

/// Without the one, any number of zeros would have the same hash.
constexpr std::uint64_t hash_combine(std::uint64_t seed, std::uint64_t value) {
  return ((seed << 23 | seed >> 41) ^ value) * 0x9e3779b97f4a7c15U + 1;
}

}  // namespace ramie::detail
