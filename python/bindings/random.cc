#include "convert.h"

namespace ramie::python {

void bind_random(nb::module_& m) {
  using MaybeShape = const std::optional<Shape>&;
  using std::int64_t;
#define RAMIE_DRAW(name) define(m, "random_" #name, random::name)
  RAMIE_DRAW(key);
  RAMIE_DRAW(key_data);
  RAMIE_DRAW(wrap_key_data);
  RAMIE_DRAW(fold_in);
  RAMIE_DRAW(bits);
  RAMIE_DRAW(normal);
  RAMIE_DRAW(truncated_normal);
  RAMIE_DRAW(gumbel);
  RAMIE_DRAW(exponential);
  RAMIE_DRAW(bernoulli);
  RAMIE_DRAW(randint);
  RAMIE_DRAW(permutation);
  RAMIE_DRAW(shuffle_lines);
  define(m, "random_split", +[](X key, int64_t count) { return random::split(key, count); });
  define(
      m, "random_uniform", +[](X key, const Shape& shape, X low, X high, MaybeDType dtype) {
        return random::uniform(key, shape, {low, high, dtype});
      });
  define(
      m, "random_categorical", +[](X key, X logits, int64_t axis, MaybeShape shape, bool replace) {
        return random::categorical(key, logits, {axis, shape, replace});
      });
  define(
      m, "random_choice", +[](X key, X x, const Shape& shape, bool replace, Maybe p, int64_t axis) {
        return random::choice(key, x, shape, {replace, p, axis});
      });

  // The rest take their parameters, and then a pair of a shape and a dtype.
  RAMIE_DRAW(gamma);
  RAMIE_DRAW(loggamma);
  RAMIE_DRAW(beta);
  RAMIE_DRAW(poisson);
  RAMIE_DRAW(multivariate_normal);
  RAMIE_DRAW(cauchy);
  RAMIE_DRAW(laplace);
  RAMIE_DRAW(logistic);
  RAMIE_DRAW(maxwell);
  RAMIE_DRAW(rayleigh);
  RAMIE_DRAW(lognormal);
  RAMIE_DRAW(pareto);
  RAMIE_DRAW(weibull_min);
  RAMIE_DRAW(wald);
  RAMIE_DRAW(triangular);
  RAMIE_DRAW(chisquare);
  RAMIE_DRAW(t);
  RAMIE_DRAW(f);
  RAMIE_DRAW(generalized_normal);
  RAMIE_DRAW(rademacher);
  RAMIE_DRAW(geometric);
  RAMIE_DRAW(binomial);
  RAMIE_DRAW(multinomial);
  RAMIE_DRAW(dirichlet);
  RAMIE_DRAW(ball);
  RAMIE_DRAW(orthogonal);
}

}  // namespace ramie::python
