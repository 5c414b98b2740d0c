#pragma once

#include <utility>

#include "ramie/ops/numerics.h"

/// Special functions, with SciPy's names and arguments. They are elementwise, work in float64 inside, and have
/// derivatives of any order in all that is not a whole number. The commonest, such as `erf`, are among the operations.
namespace ramie::special {

// The gamma function and its kin. The first two take complex numbers too.
Array gamma(const Operand& x);
/// The branch that is continuous off the negative axis.
Array loggamma(const Operand& x);
Array gammasgn(const Operand& x);
Array beta(const Operand& a, const Operand& b);
Array betaln(const Operand& a, const Operand& b);
/// gamma(z + m) / gamma(z).
Array poch(const Operand& z, const Operand& m);
Array comb(const Operand& n, const Operand& k);
Array multigammaln(const Operand& a, std::int64_t dimensions);

// The regularised incomplete functions, and their inverses in the last argument.
Array gammainc(const Operand& a, const Operand& x);
Array gammaincc(const Operand& a, const Operand& x);
Array betainc(const Operand& a, const Operand& b, const Operand& x);
Array gammaincinv(const Operand& a, const Operand& y);
Array gammainccinv(const Operand& a, const Operand& y);
Array betaincinv(const Operand& a, const Operand& b, const Operand& y);

// The error function's kin. `ndtr` is the standard normal distribution function.
Array ndtr(const Operand& x);
Array log_ndtr(const Operand& x);
Array ndtri(const Operand& p);
Array ndtri_exp(const Operand& log_p);
Array erfcinv(const Operand& y);
/// exp(x²) erfc(x).
Array erfcx(const Operand& x);
/// Faddeeva's function, exp(-z²) erfc(-i z).
Array wofz(const Operand& z);
Array dawsn(const Operand& x);
/// S and C.
std::pair<Array, Array> fresnel(const Operand& x);
Array owens_t(const Operand& h, const Operand& a);

// Modified Bessel functions of the first kind. Those with an `e` are times exp(-|x|).
Array i0e(const Operand& x);
Array i1(const Operand& x);
Array i1e(const Operand& x);
/// Of the second kind.
Array kn(const Operand& n, const Operand& x);

// Exponential integrals.
Array exp1(const Operand& x);
Array expn(const Operand& n, const Operand& x);
Array expi(const Operand& x);
/// Si and Ci.
std::pair<Array, Array> sici(const Operand& x);
/// The dilogarithm of 1 - x.
Array spence(const Operand& x);

/// The spherical harmonic of degree n and order m, at the polar angle theta and the azimuth phi.
Array sph_harm_y(const Operand& n, const Operand& m, const Operand& theta, const Operand& phi);

/// x log1p(y), but 0 where x is 0.
Array xlog1py(const Operand& x, const Operand& y);
Array entr(const Operand& x);
Array rel_entr(const Operand& p, const Operand& q);
Array kl_div(const Operand& p, const Operand& q);
Array boxcox(const Operand& x, const Operand& power);
Array boxcox1p(const Operand& x, const Operand& power);
Array cosm1(const Operand& x);
/// log(1 - exp(-x)).
Array log1mexp(const Operand& x);

}  // namespace ramie::special
