#pragma once

#include <array>
#include <optional>

#include "ramie/ops/indexing.h"

/// Random numbers are pure functions of a key, a uint32[2], and are those of JAX's default generator. Use a key once:
/// `split` and `fold_in` make new ones.
namespace ramie::random {

Array key(const Operand& seed);
/// Keys in an array of shape [count, 2].
Array split(const Operand& key, std::int64_t count = 2);
/// The same as separate arrays: `auto [a, b] = split<2>(key)`.
template <std::size_t Count>
std::array<Array, Count> split(const Operand& key) {
  const Array keys = random::split(key, Count);
  std::array<Array, Count> each;
  for (std::size_t i = 0; i < Count; ++i) each[i] = keys[i];
  return each;
}
/// The key for one 32-bit integer, such as a step's number.
Array fold_in(const Operand& key, const Operand& data);

Array bits(const Operand& key, const Shape& shape = {}, DType dtype = uint32);

struct UniformOptions {
  Array minval = 0;
  Array maxval = 1;  ///< Not included.
  std::optional<DType> dtype = {};
};
Array uniform(const Operand& key, const Shape& shape = {}, const UniformOptions& options = {});

Array normal(const Operand& key, const Shape& shape = {}, std::optional<DType> dtype = {});
/// Standard normal, strictly between the bounds.
Array truncated_normal(const Operand& key, const Operand& lower, const Operand& upper, const Shape& shape,
                       std::optional<DType> dtype = {});
Array gumbel(const Operand& key, const Shape& shape = {}, std::optional<DType> dtype = {});
/// True with probability p. By default the shape is that of p.
Array bernoulli(const Operand& key, const Operand& p, const std::optional<Shape>& shape = {});
/// Integers from `minval` up to but not including `maxval`.
Array randint(const Operand& key, const Shape& shape, const Operand& minval, const Operand& maxval,
              std::optional<DType> dtype = {});

struct CategoricalOptions {
  std::int64_t axis = -1;
  std::optional<Shape> shape = {};  ///< By default, that of the logits without the axis.
};
/// Positions along an axis, with the probabilities softmax(logits).
Array categorical(const Operand& key, const Operand& logits, const CategoricalOptions& options = {});

/// x shuffled along an axis or, for an integer n, arange(n) shuffled.
Array permutation(const Operand& key, const Operand& x, std::int64_t axis = 0);

struct ChoiceOptions {
  bool replace = true;
  std::optional<Array> p = {};  ///< A weight for each. By default they are equal.
  std::int64_t axis = 0;
};
/// Slices of x along an axis or, for an integer n, numbers below n.
Array choice(const Operand& key, const Operand& x, const Shape& shape = {}, const ChoiceOptions& options = {});

/// With a rate of 1.
Array exponential(const Operand& key, const Shape& shape = {}, std::optional<DType> dtype = {});

struct SampleOptions {
  std::optional<Shape> shape = {};  ///< By default, that of the parameters.
  std::optional<DType> dtype = {};
};
/// With a scale of 1. These three have first derivatives in their parameters.
Array gamma(const Operand& key, const Operand& a, const SampleOptions& options = {});
/// Its logarithm, which a small `a` does not make underflow.
Array loggamma(const Operand& key, const Operand& a, const SampleOptions& options = {});
Array beta(const Operand& key, const Operand& a, const Operand& b, const SampleOptions& options = {});
/// -1 for a mean that is negative or NaN.
Array poisson(const Operand& key, const Operand& mean, const SampleOptions& options = {});
/// The shape is without the last axis. A covariance that is not positive definite gives NaN.
Array multivariate_normal(const Operand& key, const Operand& mean, const Operand& covariance,
                          const SampleOptions& options = {});

}  // namespace ramie::random
