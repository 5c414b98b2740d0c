#include <ramie/stats.h>

#include "convert.h"

namespace ramie::python {

void bind_stats(nb::module_& m) {
  using namespace stats;
#define RAMIE_PLACED(name) define(m, #name, +[](X x, X loc, X scale) { return name(x, {loc, scale}); })
  RAMIE_PLACED(normal_logpdf);
  RAMIE_PLACED(uniform_logpdf);
  RAMIE_PLACED(exponential_logpdf);
  RAMIE_PLACED(laplace_logpdf);
  RAMIE_PLACED(cauchy_logpdf);
  define(m, "t_logpdf", +[](X x, X degrees, X loc, X scale) { return t_logpdf(x, degrees, {loc, scale}); });
  define(m, "gamma_logpdf", +[](X x, X a, X loc, X scale) { return gamma_logpdf(x, a, {loc, scale}); });
  define(m, "beta_logpdf", +[](X x, X a, X b, X loc, X scale) { return beta_logpdf(x, a, b, {loc, scale}); });
  define(m, "multivariate_normal_logpdf", multivariate_normal_logpdf);
  define(m, "bernoulli_logpmf", bernoulli_logpmf);
  define(m, "poisson_logpmf", poisson_logpmf);

  using S = const std::optional<Shape>&;
  using D = std::optional<DType>;
#define RAMIE_WITH_ONE(name) \
  define(m, #name, +[](X key, X a, S shape, D dtype) { return random::name(key, a, {shape, dtype}); })
#define RAMIE_WITH_TWO(name) \
  define(m, #name, +[](X key, X a, X b, S shape, D dtype) { return random::name(key, a, b, {shape, dtype}); })
  RAMIE_WITH_ONE(gamma);
  RAMIE_WITH_ONE(loggamma);
  RAMIE_WITH_ONE(poisson);
  RAMIE_WITH_TWO(beta);
  RAMIE_WITH_TWO(multivariate_normal);
  define(m, "exponential", random::exponential);
  define(
      m, "choice", +[](X key, X x, const Shape& shape, bool replace, const std::optional<Array>& p, std::int64_t axis) {
        return random::choice(key, x, shape, {replace, p, axis});
      });
}

}  // namespace ramie::python
