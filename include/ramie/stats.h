#pragma once

#include "ramie/array.h"

/// Distributions, with SciPy's parameters. All operands broadcast. Outside its support a log density is -infinity.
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
Array logistic_logpdf(const Operand& x, const LocScale& place = {});
/// Of a maximum.
Array gumbel_logpdf(const Operand& x, const LocScale& place = {});
Array pareto_logpdf(const Operand& x, const Operand& b, const LocScale& place = {});
Array gennorm_logpdf(const Operand& x, const Operand& power, const LocScale& place = {});
Array truncnorm_logpdf(const Operand& x, const Operand& low, const Operand& high, const LocScale& place = {});
Array vonmises_logpdf(const Operand& x, const Operand& kappa);
Array wrapcauchy_logpdf(const Operand& x, const Operand& c);

/// Of the vectors along the last axis.
Array dirichlet_logpdf(const Operand& x, const Operand& alpha);
Array multinomial_logpmf(const Operand& counts, const Operand& n, const Operand& p);
Array multivariate_normal_logpdf(const Operand& x, const Operand& mean, const Operand& covariance);

Array bernoulli_logpmf(const Operand& k, const Operand& p);
Array poisson_logpmf(const Operand& k, const Operand& mean);
Array binomial_logpmf(const Operand& k, const Operand& n, const Operand& p);
Array betabinomial_logpmf(const Operand& k, const Operand& n, const Operand& a, const Operand& b);
Array negative_binomial_logpmf(const Operand& k, const Operand& n, const Operand& p);
Array geometric_logpmf(const Operand& k, const Operand& p);

/// The mean of normal densities around the rows of `centres`, with weights that sum to 1.
Array kernel_density_logpdf(const Operand& x, const Operand& centres, const Operand& weights,
                            const Operand& covariance);

/// Which probability a distribution function gives. Each keeps its digits where it is small.
struct Tail {
  bool upper = false;  ///< That of a greater value.
  bool log = false;
};

Array normal_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array uniform_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array exponential_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array laplace_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array cauchy_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array logistic_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array gumbel_cdf(const Operand& x, const LocScale& place = {}, Tail tail = {});
Array t_cdf(const Operand& x, const Operand& degrees, const LocScale& place = {}, Tail tail = {});
Array gamma_cdf(const Operand& x, const Operand& a, const LocScale& place = {}, Tail tail = {});
Array pareto_cdf(const Operand& x, const Operand& b, const LocScale& place = {}, Tail tail = {});
Array gennorm_cdf(const Operand& x, const Operand& power, const LocScale& place = {}, Tail tail = {});
Array beta_cdf(const Operand& x, const Operand& a, const Operand& b, const LocScale& place = {}, Tail tail = {});
Array truncnorm_cdf(const Operand& x, const Operand& low, const Operand& high, const LocScale& place = {},
                    Tail tail = {});
Array poisson_cdf(const Operand& k, const Operand& mean, Tail tail = {});

// Their inverses.
Array normal_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array uniform_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array exponential_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array laplace_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array cauchy_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array logistic_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array gumbel_quantile(const Operand& p, const LocScale& place = {}, Tail tail = {});
Array gamma_quantile(const Operand& p, const Operand& a, const LocScale& place = {}, Tail tail = {});
Array pareto_quantile(const Operand& p, const Operand& b, const LocScale& place = {}, Tail tail = {});
Array beta_quantile(const Operand& p, const Operand& a, const Operand& b, const LocScale& place = {}, Tail tail = {});

}  // namespace ramie::stats
