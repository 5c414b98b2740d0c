#pragma once

#include <array>
#include <optional>

#include "ramie/ops/indexing.h"

/// Random numbers are pure functions of a key, and are those of JAX's default generator. Use a key once: `split` and
/// `fold_in` make new ones. Each function also takes a key's raw words, and those two then give raw words.
namespace ramie::random {

/// A scalar of the dtype `prng_key`.
Array key(const Operand& seed);
/// The two uint32 words of each key along a new last axis, and back.
Array key_data(const Operand& keys);
Array wrap_key_data(const Operand& words);

/// A vector of keys.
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

/// A complex one has half of the variance in each part.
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
  bool replace = true;              ///< Otherwise the draws for one set of logits all differ.
};
/// Positions along an axis, with the probabilities softmax(logits).
Array categorical(const Operand& key, const Operand& logits, const CategoricalOptions& options = {});

/// x shuffled along an axis or, for an integer n, arange(n) shuffled.
Array permutation(const Operand& key, const Operand& x, std::int64_t axis = 0);
/// x with each line along the axis shuffled on its own.
Array shuffle_lines(const Operand& key, const Operand& x, std::int64_t axis = 0);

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

// These have SciPy's standard forms and parameters.
Array cauchy(const Operand& key, const SampleOptions& options = {});
Array laplace(const Operand& key, const SampleOptions& options = {});
Array logistic(const Operand& key, const SampleOptions& options = {});
Array maxwell(const Operand& key, const SampleOptions& options = {});
Array rayleigh(const Operand& key, const Operand& scale, const SampleOptions& options = {});
Array lognormal(const Operand& key, const Operand& sigma, const SampleOptions& options = {});
Array pareto(const Operand& key, const Operand& b, const SampleOptions& options = {});
Array weibull_min(const Operand& key, const Operand& scale, const Operand& concentration,
                  const SampleOptions& options = {});
Array wald(const Operand& key, const Operand& mean, const SampleOptions& options = {});
Array triangular(const Operand& key, const Operand& left, const Operand& mode, const Operand& right,
                 const SampleOptions& options = {});
Array chisquare(const Operand& key, const Operand& degrees, const SampleOptions& options = {});
Array t(const Operand& key, const Operand& degrees, const SampleOptions& options = {});
Array f(const Operand& key, const Operand& numerator, const Operand& denominator, const SampleOptions& options = {});
Array generalized_normal(const Operand& key, const Operand& power, const SampleOptions& options = {});

/// 1 or -1. These two are integers by default.
Array rademacher(const Operand& key, const SampleOptions& options = {});
/// The number of the first success.
Array geometric(const Operand& key, const Operand& p, const SampleOptions& options = {});
/// Counts, as floats. They are NaN for parameters that make no sense.
Array binomial(const Operand& key, const Operand& n, const Operand& p, const SampleOptions& options = {});
/// Along the last axis, which the shape includes.
Array multinomial(const Operand& key, const Operand& n, const Operand& p, const SampleOptions& options = {});

// For these the shape is without the axes of one draw.
Array dirichlet(const Operand& key, const Operand& alpha, const SampleOptions& options = {});
/// Uniform within the unit ball of the norm with that power.
Array ball(const Operand& key, std::int64_t dimensions, const Operand& power = 2, const SampleOptions& options = {});
/// Uniform among the matrices with orthonormal rows or columns.
Array orthogonal(const Operand& key, std::int64_t rows, std::int64_t columns, const SampleOptions& options = {});

}  // namespace ramie::random
