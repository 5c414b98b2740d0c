#include "core/ops/special/evaluation.h"

// The terms that these need grow with the root of their parameters.
namespace ramie::special {
namespace {

using List = std::vector<Array>;

/// Beyond it the terms are too many, and their first factor has lost most of its digits.
constexpr double kLargestParameter = 1e9;

/// The series for the lower part below the mean, and the continued fraction for the upper part above it.
Array incomplete_gamma(const Array& shape, const Array& at, bool upper) {
  const Array is_inside = (shape > 0) & (shape <= kLargestParameter) & (at > 0) & isfinite(at);
  const Array a = where(is_inside, shape, 1), x = where(is_inside, at, 1);
  const Array is_below = x < a + 3;
  const Array near = where(is_below, x, 0), far = where(is_below, a + 3, x);
  const Array count = term_count(40 + 9 * sqrt(a));
  using Two = std::array<Array, 2>;
  const auto [series, fraction] =
      from_the_end(count, Two{ones_like(near), far + 2 * count + 1 - a}, [&](const Array& n, const Two& later) {
        return Two{1 + near / (a + n) * later[0], far + 2 * n - 1 - a + n * (a - n) / later[1]};
      });
  const Array part = exp(a * log(x) - x - lgamma(a + 1)) * where(is_below, series, a / fraction);
  // Wilson and Hilferty's cube root is normal to within 1 / a.
  const Array huge = where(is_inside, 1, shape);
  const Array z = (cbrt(where(is_inside, 1, at) / huge) - 1 + 1 / (9 * huge)) * sqrt(9 * huge);
  const Array edge = where((shape > kLargestParameter) & (at > 0),
                           ndtr(where(isinf(shape), -INFINITY, z) * (upper ? -1 : 1)), (at > 0) ^ upper);
  const Array is_defined = (shape >= 0) & (at >= 0) & ((shape != at) | is_inside | ((shape > 0) & isfinite(shape)));
  return where(is_defined, where(is_inside, where(is_below ^ upper, part, 1 - part), edge), NAN);
}

/// The continued fraction, on the side of the mean where it converges fast.
Array incomplete_beta(const List& given) {
  const Array &p = given[0], &q = given[1], &at = given[2];
  const Array is_inside =
      (p > 0) & (q > 0) & (minimum(p, q) <= kLargestParameter) & isfinite(p + q) & (at > 0) & (at < 1);
  const Array is_mirrored = at > (p + 1) / (p + q + 2);
  const Array a = where(is_inside, where(is_mirrored, q, p), 1), b = where(is_inside, where(is_mirrored, p, q), 1);
  const Array own = where(is_inside, at, 0.5), x = where(is_mirrored, 1 - own, own);
  const auto odd_term = [&](const Array& m) { return -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)); };
  const Array fraction =
      from_the_end(term_count(60 + 6 * sqrt(minimum(a, b))), ones_like(x), [&](const Array& m, const Array& later) {
        return 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / (1 + odd_term(m) / later);
      });
  const Array first = where(is_inside, p, 1) * log(own) + where(is_inside, q, 1) * log1p(-own) - betaln(a, b);
  const Array part = exp(first) / (a * (1 + odd_term(0) / fraction));
  const Array all_at_zero = (p == 0) | isinf(q), all_at_one = (q == 0) | isinf(p);
  const Array is_defined =
      (p >= 0) & (q >= 0) & (at >= 0) & (at <= 1) & (is_inside | (at == 0) | (at == 1) | all_at_zero | all_at_one);
  const Array edge = (at == 1) | ((at > 0) & all_at_zero);
  return where(is_defined & ~(all_at_zero & all_at_one), where(is_inside, where(is_mirrored, 1 - part, part), edge),
               NAN);
}

Array lower_gamma(const List& ax) {
  return looped([](const List& x) { return incomplete_gamma(x[0], x[1], false); }, ax);
}
Array upper_gamma(const List& ax) {
  return looped([](const List& x) { return incomplete_gamma(x[0], x[1], true); }, ax);
}
Array lower_beta(const List& abx) { return looped(incomplete_beta, abx); }

/// The x from 0 up to `top` at which `f(parameters..., x)`, which rises with it, is the last of the operands. Positive
/// floats are in the order of their bits, so halving the range of those finds all of them.
Array inverted(const Formula& f, double top, const List& operands) {
  const auto with_last = [](List all, Array x) { return all.back() = std::move(x), all; };
  const auto search = [&](const List& given) {
    const Array& y = given.back();
    const auto try_bit = [&](const Array& done, const Array& bits) {
      const Array more = minimum(bits | astype(1, int64) << (62 - done), bitcast(astype(top, float64), int64));
      return where(f(with_last(given, bitcast(more, float64))) <= y, more, bits);
    };
    const Array x = bitcast(ramie::fori_loop(0, 63, as_library_code(try_bit), zeros(y.shape(), int64)), float64);
    const Array least = f(with_last(given, zeros_like(y))), most = f(with_last(given, full_like(y, top)));
    return where(y == least, 0, where((y > least) & (y <= most), x, NAN));
  };
  const auto rule = [&](const List& given, const List& tangents) {
    const Array x = inverted(f, top, given);
    const List at = with_last(given, x);
    Array change = tangents.back();
    for (size_t i = 0; i + 1 < at.size(); ++i) change -= tangents[i] * slope_of(f, at, i);
    return std::pair{x, change / slope_of(f, at, at.size() - 1)};
  };
  List spread_out;
  for (const Array& x : operands) spread_out.push_back(broadcast_to(x, broadcast_shape(operands)));
  return with_derivative(search, rule)(spread_out);
}

/// From the lesser of the two tails, which has the digits.
Array gamma_quantile(const Array& a, const Array& lower, const Array& upper) {
  const auto falling = [](const List& ax) { return -upper_gamma(ax); };
  const Array is_high = lower > 0.5;
  return where(is_high, inverted(falling, INFINITY, {a, -where(is_high, upper, 0.5)}),
               inverted(lower_gamma, INFINITY, {a, where(is_high, 0.5, lower)}));
}

}  // namespace

Array gammainc(const Operand& a, const Operand& x) {
  return of_reals("special::gammainc", [](const auto&... all) { return lower_gamma({all...}); }, a, x);
}

Array gammaincc(const Operand& a, const Operand& x) {
  return of_reals("special::gammaincc", [](const auto&... all) { return upper_gamma({all...}); }, a, x);
}

Array betainc(const Operand& a, const Operand& b, const Operand& x) {
  return of_reals("special::betainc", [](const auto&... all) { return lower_beta({all...}); }, a, b, x);
}

Array gammaincinv(const Operand& a, const Operand& y) {
  return of_reals(
      "special::gammaincinv", [](const Array& shape, const Array& p) { return gamma_quantile(shape, p, 1 - p); }, a, y);
}

Array gammainccinv(const Operand& a, const Operand& y) {
  return of_reals(
      "special::gammainccinv", [](const Array& shape, const Array& q) { return gamma_quantile(shape, 1 - q, q); }, a,
      y);
}

Array betaincinv(const Operand& a, const Operand& b, const Operand& y) {
  const auto f = [](const Array& first, const Array& second, const Array& p) {
    const Array is_high = p > 0.999;  // Only the other tail has digits there.
    const Array x = inverted(lower_beta, 1,
                             {where(is_high, second, first), where(is_high, first, second), where(is_high, 1 - p, p)});
    return where(is_high, 1 - x, x);
  };
  return of_reals("special::betaincinv", f, a, b, y);
}

}  // namespace ramie::special
