#pragma once

#include <ramie/nn.h>

#include <atomic>

#include "support/compare.h"

namespace ramie::testing {

/// How often the modules below have been called, which under a transform is how often they were traced.
inline std::atomic<int> calls = 0;

struct Counter {
  nn::State count{0, "counters"};
  RAMIE_FIELDS(count);

  Array operator()(const Array& x) {
    ++calls;
    count += 1;
    return x + count;
  }
};

struct Block {
  nn::Linear linear;
  nn::BatchNorm norm;
  nn::Dropout dropout;
  nn::State hidden = nn::intermediate();
  RAMIE_FIELDS(linear, norm, dropout, hidden);

  Block() = default;
  explicit Block(nn::Rng& rng) : linear(4, 4, rng, {.use_bias = false}), norm(4), dropout(0.5, rng) {}

  Array operator()(const Array& x) {
    ++calls;
    const Array h = norm(linear(x));
    nn::sow(hidden, h);
    return x + dropout(tanh(h));
  }
};

inline Block block(int seed = 0) {
  nn::Rng rng(seed);
  return Block(rng);
}

inline Array batch() { return sample({6, 4}, float32, 1); }

inline constexpr auto kLoss = [](auto& module, const Array& x) { return sum(square(module(x))); };

/// The same paths, and close arrays.
inline AssertionResult alike(const auto& a, const auto& b) {
  if (tree::paths(a) != tree::paths(b)) return ::testing::AssertionFailure() << "the paths differ";
  return close(tree::leaves(a), tree::leaves(b), 1e-4);
}

}  // namespace ramie::testing
