#pragma once

#include <array>
#include <cstdint>

namespace ramie::detail::cpu {

/// Threefry-2x32 with 20 rounds (Salmon and others, 2011), on real words or on the code generator's values.
template <class Word>
std::array<Word, 2> threefry_block(std::array<Word, 2> key, std::array<Word, 2> x, const auto& rotate_left) {
  constexpr std::array<std::array<int, 4>, 2> kRotations = {{{13, 15, 26, 6}, {17, 29, 16, 24}}};
  const std::array<Word, 3> schedule = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  x = {x[0] + schedule[0], x[1] + schedule[1]};
  for (std::uint32_t group = 1; group <= 5; ++group) {
    for (const int bits : kRotations[(group - 1) % 2]) {
      x[0] = x[0] + x[1];
      x[1] = rotate_left(x[1], bits) ^ x[0];
    }
    x = {x[0] + schedule[group % 3], x[1] + schedule[(group + 1) % 3] + group};
  }
  return x;
}

}  // namespace ramie::detail::cpu
