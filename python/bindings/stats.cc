#include "convert.h"

namespace ramie::python {

void bind_stats(nb::module_& m) {
#define RAMIE_STATS(name) define(m, #name, stats::name)
  RAMIE_STATS(normal_logpdf);
  RAMIE_STATS(uniform_logpdf);
  RAMIE_STATS(exponential_logpdf);
  RAMIE_STATS(laplace_logpdf);
  RAMIE_STATS(cauchy_logpdf);
  RAMIE_STATS(t_logpdf);
  RAMIE_STATS(gamma_logpdf);
  RAMIE_STATS(beta_logpdf);
  RAMIE_STATS(logistic_logpdf);
  RAMIE_STATS(gumbel_logpdf);
  RAMIE_STATS(pareto_logpdf);
  RAMIE_STATS(gennorm_logpdf);
  RAMIE_STATS(truncnorm_logpdf);
  RAMIE_STATS(vonmises_logpdf);
  RAMIE_STATS(wrapcauchy_logpdf);
  RAMIE_STATS(dirichlet_logpdf);
  RAMIE_STATS(multivariate_normal_logpdf);
  RAMIE_STATS(kernel_density_logpdf);
  RAMIE_STATS(bernoulli_logpmf);
  RAMIE_STATS(poisson_logpmf);
  RAMIE_STATS(binomial_logpmf);
  RAMIE_STATS(betabinomial_logpmf);
  RAMIE_STATS(negative_binomial_logpmf);
  RAMIE_STATS(geometric_logpmf);
  RAMIE_STATS(multinomial_logpmf);
  RAMIE_STATS(normal_cdf);
  RAMIE_STATS(uniform_cdf);
  RAMIE_STATS(exponential_cdf);
  RAMIE_STATS(laplace_cdf);
  RAMIE_STATS(cauchy_cdf);
  RAMIE_STATS(logistic_cdf);
  RAMIE_STATS(gumbel_cdf);
  RAMIE_STATS(t_cdf);
  RAMIE_STATS(gamma_cdf);
  RAMIE_STATS(pareto_cdf);
  RAMIE_STATS(gennorm_cdf);
  RAMIE_STATS(beta_cdf);
  RAMIE_STATS(truncnorm_cdf);
  RAMIE_STATS(poisson_cdf);
  RAMIE_STATS(normal_quantile);
  RAMIE_STATS(uniform_quantile);
  RAMIE_STATS(exponential_quantile);
  RAMIE_STATS(laplace_quantile);
  RAMIE_STATS(cauchy_quantile);
  RAMIE_STATS(logistic_quantile);
  RAMIE_STATS(gumbel_quantile);
  RAMIE_STATS(gamma_quantile);
  RAMIE_STATS(pareto_quantile);
  RAMIE_STATS(beta_quantile);
}

}  // namespace ramie::python
