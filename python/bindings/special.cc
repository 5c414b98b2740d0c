#include <ramie/special.h>

#include "convert.h"

namespace ramie::python {

void bind_special(nb::module_& m) {
#define RAMIE_SPECIAL(name, parameters, what) define(m, #name, special::name, #name "(" parameters ")\n\n" what ".")
  RAMIE_SPECIAL(gamma, "x", "The gamma function");
  RAMIE_SPECIAL(loggamma, "x", "The logarithm of the gamma function, on its principal branch");
  RAMIE_SPECIAL(gammasgn, "x", "The sign of the gamma function");
  RAMIE_SPECIAL(beta, "a, b", "The beta function");
  RAMIE_SPECIAL(betaln, "a, b", "The logarithm of the size of the beta function");
  RAMIE_SPECIAL(poch, "z, m", "gamma(z + m) / gamma(z)");
  RAMIE_SPECIAL(comb, "N, k", "The binomial coefficient");
  RAMIE_SPECIAL(multigammaln, "a, d", "The logarithm of the multivariate gamma function");
  RAMIE_SPECIAL(gammainc, "a, x", "The regularised lower incomplete gamma function");
  RAMIE_SPECIAL(gammaincc, "a, x", "1 - gammainc");
  RAMIE_SPECIAL(betainc, "a, b, x", "The regularised incomplete beta function");
  RAMIE_SPECIAL(gammaincinv, "a, y", "The inverse of gammainc");
  RAMIE_SPECIAL(gammainccinv, "a, y", "The inverse of gammaincc");
  RAMIE_SPECIAL(betaincinv, "a, b, y", "The inverse of betainc");
  RAMIE_SPECIAL(ndtr, "x", "The standard normal distribution function");
  RAMIE_SPECIAL(log_ndtr, "x", "The logarithm of ndtr");
  RAMIE_SPECIAL(ndtri, "p", "The inverse of ndtr");
  RAMIE_SPECIAL(ndtri_exp, "y", "The inverse of log_ndtr");
  RAMIE_SPECIAL(erfcinv, "y", "The inverse of erfc");
  RAMIE_SPECIAL(erfcx, "x", "exp(x * x) * erfc(x)");
  RAMIE_SPECIAL(wofz, "z", "Faddeeva's function");
  RAMIE_SPECIAL(dawsn, "x", "Dawson's integral");
  RAMIE_SPECIAL(fresnel, "x", "Fresnel's integrals S and C");
  RAMIE_SPECIAL(owens_t, "h, a", "Owen's T function");
  RAMIE_SPECIAL(i0e, "x", "i0(x) * exp(-abs(x))");
  RAMIE_SPECIAL(i1, "x", "The modified Bessel function of the first kind and order 1");
  RAMIE_SPECIAL(i1e, "x", "i1(x) * exp(-abs(x))");
  RAMIE_SPECIAL(kn, "n, z", "The modified Bessel function of the second kind");
  RAMIE_SPECIAL(exp1, "x", "The exponential integral E1");
  RAMIE_SPECIAL(expn, "n, x", "The exponential integral En");
  RAMIE_SPECIAL(expi, "x", "The exponential integral Ei");
  RAMIE_SPECIAL(sici, "x", "The sine and cosine integrals");
  RAMIE_SPECIAL(spence, "x", "The dilogarithm of 1 - x");
  RAMIE_SPECIAL(sph_harm_y, "n, m, theta, phi", "A spherical harmonic");
  RAMIE_SPECIAL(xlog1py, "x, y", "x * log1p(y), but 0 where x is 0");
  RAMIE_SPECIAL(entr, "x", "-x * log(x)");
  RAMIE_SPECIAL(rel_entr, "p, q", "p * log(p / q)");
  RAMIE_SPECIAL(kl_div, "p, q", "rel_entr(p, q) - p + q");
  RAMIE_SPECIAL(boxcox, "x, lmbda", "Box and Cox's transform");
  RAMIE_SPECIAL(boxcox1p, "x, lmbda", "boxcox of 1 + x");
  RAMIE_SPECIAL(cosm1, "x", "cos(x) - 1");
  RAMIE_SPECIAL(log1mexp, "x", "log(1 - exp(-x))");
}

}  // namespace ramie::python
