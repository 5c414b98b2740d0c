#pragma once

// The elementwise primitives, as X(name, operands, the dtypes that it takes, what it gives for each element). A row
// makes a function of that name in C++, with operands x and y, and in Python's `ramie.lax`.
// clang-format off
#define RAMIE_ELEMENTWISE_PRIMITIVES(X) \
  X(negative, unary, numbers, "-x") \
  X(abs, unary, all, "the absolute value") \
  X(sign, unary, numbers, "x / abs(x), or 0") \
  X(floor, unary, reals, "x rounded down") \
  X(ceil, unary, reals, "x rounded up") \
  X(round, unary, all, "the nearest whole number, with ties to even") \
  X(sqrt, unary, inexact, "the square root") \
  X(rsqrt, unary, inexact, "1 / sqrt(x)") \
  X(cbrt, unary, floats, "the cube root") \
  X(exp, unary, inexact, "e ** x") \
  X(expm1, unary, inexact, "exp(x) - 1, accurate near 0") \
  X(log, unary, inexact, "the natural logarithm") \
  X(log1p, unary, inexact, "log(1 + x), accurate near 0") \
  X(logistic, unary, inexact, "1 / (1 + exp(-x))") \
  X(sin, unary, inexact, "the sine") \
  X(cos, unary, inexact, "the cosine") \
  X(tan, unary, inexact, "the tangent") \
  X(asin, unary, inexact, "the inverse sine") \
  X(acos, unary, inexact, "the inverse cosine") \
  X(atan, unary, inexact, "the inverse tangent") \
  X(sinh, unary, inexact, "the hyperbolic sine") \
  X(cosh, unary, inexact, "the hyperbolic cosine") \
  X(tanh, unary, inexact, "the hyperbolic tangent") \
  X(asinh, unary, inexact, "the inverse hyperbolic sine") \
  X(acosh, unary, inexact, "the inverse hyperbolic cosine") \
  X(atanh, unary, inexact, "the inverse hyperbolic tangent") \
  X(erf, unary, floats, "the error function") \
  X(erfc, unary, floats, "1 - erf(x), accurate for large x") \
  X(erfinv, unary, floats, "the inverse of erf") \
  X(lgamma, unary, floats, "log |gamma(x)|") \
  X(bitwise_not, unary, bits, "~x") \
  X(add, binary, all, "x + y") \
  X(subtract, binary, numbers, "x - y") \
  X(multiply, binary, all, "x * y") \
  X(divide, binary, inexact, "x / y, as a float") \
  X(truncate_divide, binary, integers, "the quotient of integers, rounded toward zero") \
  X(fmod, binary, real_numbers, "the remainder, with the sign of x") \
  X(maximum, binary, all, "the greater, or NaN if either is. At a tie each gets half the gradient") \
  X(minimum, binary, all, "the lesser, or NaN if either is") \
  X(atan2, binary, floats, "the angle of the point (y, x)") \
  X(polygamma, binary, floats, "the x-th derivative of digamma at y") \
  X(zeta, binary, floats, "Hurwitz's zeta: the sum of (y + k) ** -x over all k from 0") \
  X(nextafter, binary, floats, "the neighbour of x toward y") \
  X(bitwise_and, binary, bits, "x & y") \
  X(bitwise_or, binary, bits, "x | y") \
  X(bitwise_xor, binary, bits, "x ^ y") \
  X(left_shift, binary, integers, "x << y") \
  X(right_shift, binary, integers, "x >> y") \
  X(equal, comparison, anything, "x == y") \
  X(not_equal, comparison, anything, "x != y") \
  X(less, comparison, all, "x < y") \
  X(less_equal, comparison, all, "x <= y")
// clang-format on
