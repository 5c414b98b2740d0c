#include <numbers>

#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr double kErfSlope = 2 * std::numbers::inv_sqrtpi;

/// sqrt(a^2 + b^2), where the squares may be out of range.
Array length_of(const Array& a, const Array& b) {
  const Array scale = stop_gradient(maximum(abs(a), abs(b)));
  return where(isinf(scale), scale, scale * sqrt(square(a / scale) + square(b / scale)));
}

/// The tangent times a / (a^2 + b^2).
Array by_angle(const Array& tangent, const Array& a, const Array& b) {
  const Array length = length_of(a, b);
  return tangent / length * (a / length);
}

/// The tangent of y = f(z), if the rule for reals does not hold for complex numbers.
Array complex_tangent(Primitive f, const Array& z, const Array& y, const Array& dz) {
  switch (f) {
    case P::abs: return real(conj(sign(z)) * dz);
    case P::sign: return (dz - y * real(conj(y) * dz)) / where(z == 0, INFINITY, abs(z));
    case P::asin: return dz / cos(y);
    case P::acos: return dz / -sin(y);
    case P::atan: return dz / (1 + z * z);
    case P::asinh: return dz / cosh(y);
    default: return {};
  }
}

/// The tangent of y = f(x). Where it can be, it is taken from y, so that x need not be kept.
Array unary_tangent(Primitive f, const Array& x, const Array& y, const Array& dx) {
  if (Array own = is_complex(x.dtype()) ? complex_tangent(f, x, y, dx) : Array(); own.defined()) return own;
  switch (f) {
    case P::sign:
    case P::floor:
    case P::ceil:
    case P::round: return {};
    case P::negative: return -dx;
    case P::abs: return where(x >= 0, dx, -dx);
    case P::sqrt: return dx * (0.5 / y);
    case P::rsqrt: return dx * (-0.5 * y / x);
    case P::cbrt: return dx / (3 * y * y);
    case P::exp: return dx * y;
    case P::expm1: return dx * exp(x);
    case P::log: return dx / x;
    case P::log1p: return dx / (x + 1);
    case P::logistic: return dx * (y * (1 - y));
    case P::sin: return dx * cos(x);
    case P::cos: return dx * -sin(x);
    case P::tan: return dx * (1 + y * y);
    case P::asin: return dx * rsqrt((1 - x) * (1 + x));
    case P::acos: return dx * -rsqrt((1 - x) * (1 + x));
    case P::atan: return by_angle(dx, ones_like(x), x);
    case P::sinh: return dx * cosh(x);
    case P::cosh: return dx * sinh(x);
    case P::tanh: return dx * ((1 - y) * (1 + y));
    case P::asinh: return dx / length_of(x, ones_like(x));
    case P::acosh: return dx * (rsqrt(x - 1) * rsqrt(x + 1));
    case P::atanh: return dx / ((1 - x) * (1 + x));
    case P::erf: return dx * (kErfSlope * exp(-(x * x)));
    case P::erfc: return dx * (-kErfSlope * exp(-(x * x)));
    case P::erfinv: return dx * (exp(y * y) / kErfSlope);
    case P::lgamma: return dx * digamma(x);
    default: internal_error("a primitive has no derivative");
  }
}

/// All of the tangent for the operand that `wins`, and half at a tie.
Array share_of(const Array& tangent, const Array& wins, const Array& tie) {
  return where(wins, tangent, where(tie, 0.5 * tangent, 0));
}

/// The slope of zeta in s: that of ten terms, and of Euler and Maclaurin's series for the rest.
Array zeta_slope(const Array& s, const Array& q) {
  const Array a = q + 10;
  const Array log_a = log(a), last = pow(a, -s);
  Array slope = -last * (a / (s - 1) * (log_a + 1 / (s - 1)) + 0.5 * log_a);
  Array term = last * s / (2 * a), log_slope = 1 / s - log_a;
  int k = 2;
  for (const double bernoulli : {1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6}) {
    slope = slope + bernoulli * term * log_slope;
    term = term * ((s + (k - 1)) / a) * ((s + k) / a) / ((k + 1) * (k + 2));
    log_slope = log_slope + 1 / (s + (k - 1)) + 1 / (s + k);
    k += 2;
  }
  for (k = 9; k >= 0; --k) slope = slope - log(q + k) * pow(q + k, -s);
  return slope;
}

/// The tangent of y = f(a, b) when a alone moves.
Array tangent_by_first(Primitive f, const Array& a, const Array& b, const Array& da) {
  switch (f) {
    case P::add:
    case P::subtract:
    case P::fmod:
    case P::nextafter: return da;
    case P::multiply: return da * b;
    case P::divide: return da / b;
    case P::maximum: return share_of(da, a > b, a == b);
    case P::minimum: return share_of(da, a < b, a == b);
    case P::atan2: return by_angle(da, b, a);
    case P::pow: return da * (b * pow(a, where((a == 0) & (b == 0), 1, b - 1)));  // 0^0 is constant in the base.
    case P::zeta: return da * zeta_slope(a, b);
    case P::polygamma: return {};  // The order is a whole number.
    default: internal_error("a primitive has no derivative");
  }
}

/// The same when b alone moves.
Array tangent_by_second(Primitive f, const Array& a, const Array& b, const Array& y, const Array& db) {
  switch (f) {
    case P::add: return db;
    case P::subtract: return -db;
    case P::multiply: return a * db;
    case P::divide: return -(db / b) * y;
    case P::fmod: return db * round((y - a) / b);
    case P::maximum: return share_of(db, b > a, a == b);
    case P::minimum: return share_of(db, b < a, a == b);
    case P::atan2: return by_angle(db, -a, b);
    case P::pow: return db * (y * log(where(a == 0, 1, a)));
    case P::polygamma: return db * polygamma(a + 1, b);
    case P::zeta: return db * (-a * zeta(a + 1, b));
    case P::nextafter: return {};
    default: internal_error("a primitive has no derivative");
  }
}

Array elementwise_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx) {
  const Primitive f = op.primitive;
  if (f == P::select || f == P::convert || f == P::imag || f == P::make_complex) return linear_tangent(op, x, y, dx);
  if (f == P::bitcast || f == P::stop_gradient) return {};
  if (f == P::tag) return dx[0];
  if (f == P::budget) return dx[0].defined() ? bind(op, {dx[0], x[1]}) : Array();
  if (is_unary(f)) return unary_tangent(f, x[0], y, dx[0]);
  const Array by_first = dx[0].defined() ? tangent_by_first(f, x[0], x[1], dx[0]) : Array();
  return add_tangents(by_first, dx[1].defined() ? tangent_by_second(f, x[0], x[1], y, dx[1]) : Array());
}

Arrays elementwise_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  const Array& ct = cotangents[0];
  const bool first = is_linear(x[0]);
  const bool last = is_linear(x.back());
  switch (op.primitive) {
    case P::tag: return {ct};
    case P::budget:
      return {last ? ct : bind({P::budget, attr::Budget{op.as<attr::Budget>().bytes, true}}, {ct, x[1]}), {}};
    case P::negative: return {-ct};
    case P::add: return {ct, ct};
    case P::subtract: return {ct, last ? -ct : Array()};
    case P::multiply:
      if (first != last) return first ? Arrays{ct * x[1], {}} : Arrays{{}, x[0] * ct};
      break;
    case P::divide:
      if (!last) return {ct / x[1], {}};
      break;
    case P::select:
      if (!first) return {{}, is_linear(x[1]) ? where(x[0], ct, 0) : Array(), last ? where(x[0], 0, ct) : Array()};
      break;
    case P::convert:
      if (is_inexact(ct.dtype())) return {convert(ct, weak_dtype(x[0]))};
      break;
    // As in JAX, a cotangent pairs with a tangent by the real part of their product, with neither conjugated.
    case P::imag: return {make_complex(0, -ct)};
    case P::make_complex: return {real(ct), -imag(ct)};
    default: break;
  }
  fail_not_linear();
}

Array elementwise_batched(const Operation& op, const Marked& operands, int64_t size) {
  return bind_all(op, batched_values(operands, ~operands.marked, size))[0];
}

}  // namespace

Rules elementwise_rules() {
  return {jvp_from<elementwise_tangent>, batch_from<elementwise_batched>, elementwise_transposed};
}

}  // namespace ramie::detail
