#pragma once

#include "ramie/array.h"

/// The logarithms of densities, and of masses, with SciPy's parameters. All operands broadcast. Outside a
/// distribution's support the result is -infinity.
namespace ramie::stats {

/// Makes x a value of the standard distribution: (x - loc) / scale.
struct LocScale {
  Array loc = 0;
  Array scale = 1;
};

Array normal_logpdf(const Operand& x, const LocScale& place = {});
Array uniform_logpdf(const Operand& x, const LocScale& place = {});
Array exponential_logpdf(const Operand& x, const LocScale& place = {});
Array laplace_logpdf(const Operand& x, const LocScale& place = {});
Array cauchy_logpdf(const Operand& x, const LocScale& place = {});
Array t_logpdf(const Operand& x, const Operand& degrees, const LocScale& place = {});
Array gamma_logpdf(const Operand& x, const Operand& a, const LocScale& place = {});
Array beta_logpdf(const Operand& x, const Operand& a, const Operand& b, const LocScale& place = {});
/// Of the vectors along the last axis.
Array multivariate_normal_logpdf(const Operand& x, const Operand& mean, const Operand& covariance);

Array bernoulli_logpmf(const Operand& k, const Operand& p);
Array poisson_logpmf(const Operand& k, const Operand& mean);

}  // namespace ramie::stats
