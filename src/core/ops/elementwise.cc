#include <numbers>

#include "core/ops/promotion.h"
#include "core/tracing/nans.h"

namespace ramie {

using namespace detail;

#define RAMIE_VALUES_unary x
#define RAMIE_VALUES_binary x, y
#define RAMIE_VALUES_comparison x, y
#define RAMIE_DEFINE(name, operands, ...)                        \
  Array name(RAMIE_OPERANDS_##operands) {                        \
    const Scope scope(#name, x.where);                           \
    return arithmetic(Primitive::name, RAMIE_VALUES_##operands); \
  }
RAMIE_ELEMENTWISE_PRIMITIVES(RAMIE_DEFINE)
#undef RAMIE_DEFINE

namespace {

constexpr int64_t kLargestUnrolledExponent = 64;

Array integer_power(const Array& base, int64_t exponent) {
  if (exponent < 0) return 1 / integer_power(base, -exponent);
  if (exponent <= 1) return exponent == 1 ? base : filled(type_of(base), Scalar::of(1));
  const Array root = integer_power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

/// The two in one dtype, with bools as integers.
std::pair<Array, Array> as_numbers(const Array& a, const Array& b) {
  WeakDType dtype = promote(weak_dtype(a), weak_dtype(b));
  if (dtype.dtype == bool_) dtype.dtype = int32;
  return {promote_to(a, dtype), promote_to(b, dtype)};
}

/// Whether division toward zero, which left `rest`, rounded up.
Array rounded_up(const Array& rest, const Array& divisor) {
  return ((rest > 0) & (divisor < 0)) | ((rest < 0) & (divisor > 0));
}

/// The greater and the lesser. At a tie they are still one operand each, which keeps derivatives right there.
std::pair<Array, Array> ordered(const Array& a, const Array& b) {
  const Array first = a > b;
  return {where(first, a, b), where(first, b, a)};
}

Array as_one(std::initializer_list<Array> operands, FunctionRef<Array()> work) {
  return watched_as_one(operands, [&] { return fused(operands, work); });
}

}  // namespace

Array trunc(const Operand& x) {
  const Scope scope("trunc", x.where);
  return is_inexact(x.dtype()) ? fused({x}, [&] { return where(x < 0, ceil(x), floor(x)); }) : Array(x);
}

Array square(const Operand& x) {
  const Scope scope("square", x.where);
  return pow(x, 2);
}

Array reciprocal(const Operand& x) {
  const Scope scope("reciprocal", x.where);
  return 1 / as_inexact(x);
}

Array exp2(const Operand& x) {
  const Scope scope("exp2", x.where);
  return arithmetic(Primitive::pow, 2, as_inexact(x));
}

Array log2(const Operand& x) {
  const Scope scope("log2", x.where);
  return fused({x}, [&]() -> Array { return log(x) / std::numbers::ln2; });
}

Array log10(const Operand& x) {
  const Scope scope("log10", x.where);
  return fused({x}, [&]() -> Array { return log(x) / std::numbers::ln10; });
}

Array logaddexp(const Operand& a, const Operand& b) {
  const Scope scope("logaddexp", a.where);
  return as_one({a, b}, [&] {
    const auto [high, low] = std::apply(ordered, as_inexacts(a, b));
    const Array gap = low - high;
    // Equal infinities have no difference.
    Array total = high + log1p(exp(where(isnan(gap) & (low == high), 0, gap)));
    if (!is_complex(total.dtype())) return total;
    return make_complex(real(total),
                        remainder(imag(total) + std::numbers::pi, 2 * std::numbers::pi) - std::numbers::pi);
  });
}

Array hypot(const Operand& a, const Operand& b) {
  const Scope scope("hypot", a.where);
  return as_one({a, b}, [&] {
    const auto [x, y] = as_floats(a, b);
    const auto [high, low] = ordered(abs(x), abs(y));
    const Array ratio = low / where(high == 0, 1, high);
    return where(isinf(x) | isinf(y), HUGE_VAL, high * sqrt(1 + ratio * ratio));
  });
}

Array digamma(const Operand& x) {
  const Scope scope("digamma", x.where);
  return polygamma(0, as_floating(x));
}

Array floor_divide(const Operand& a, const Operand& b) {
  const Scope scope("floor_divide", a.where);
  return as_one({a, b}, [&] {
    const auto [x, y] = as_numbers(a, b);
    const Array rest = fmod(x, y);
    if (!is_floating(x.dtype())) return where(rounded_up(rest, y), truncate_divide(x, y) - 1, truncate_divide(x, y));
    const Array ratio = stop_gradient(x / y);
    const Array whole = round((x - rest) / y) - rounded_up(rest, y);
    // The ratio has the infinities, and the sign of a zero.
    return where(isfinite(ratio) & isfinite(y), copysign(stop_gradient(whole), ratio), ratio);
  });
}

Array remainder(const Operand& a, const Operand& b) {
  const Scope scope("remainder", a.where);
  return fused({a, b}, [&]() -> Array {
    const auto [x, y] = as_numbers(a, b);
    const Array rest = fmod(x, y);
    Array positive = where(rounded_up(rest, y), rest + y, rest);
    if (!is_floating(x.dtype())) return positive;
    // A zero has the divisor's sign. Both forms keep the derivative.
    return where(y < 0, -(0 - positive), positive + 0);
  });
}

Array pow(const Operand& base, const Operand& exponent) {
  const Scope scope("pow", base.where);
  const auto& literal = data_of(exponent).literal;
  if (literal && exponent.weak() && is_integer(exponent.dtype())) {
    const auto n = literal->exact.as<double>();
    if (n < 0 && !is_inexact(base.dtype())) fail("{} cannot be raised to the negative power {}", type_name(base), n);
    const Array x = base.dtype() == bool_ ? astype(base, int32) : Array(base);
    if (std::fabs(n) <= kLargestUnrolledExponent) {
      const auto multiplied = [&] { return integer_power(x, static_cast<int64_t>(n)); };
      return n >= 0 && n <= 2 ? multiplied() : fused({x}, multiplied);
    }
  }
  const auto [x, y] = as_numbers(base, exponent);
  return arithmetic(Primitive::pow, x, y);
}

Array clip(const Operand& x, const Operand& low, const Operand& high) {
  const Scope scope("clip", x.where);
  return fused({x}, [&]() -> Array { return minimum(maximum(x, low), high); });
}

Array copysign(const Operand& magnitude, const Operand& sign) {
  const Scope scope("copysign", magnitude.where);
  return fused({magnitude, sign}, [&]() -> Array {
    const auto [x, y] = as_floats(magnitude, sign);
    return where(signbit(y), -abs(x), abs(x));
  });
}

Array greater(const Operand& a, const Operand& b) {
  const Scope scope("greater", a.where);
  return less(b, a);
}

Array greater_equal(const Operand& a, const Operand& b) {
  const Scope scope("greater_equal", a.where);
  return less_equal(b, a);
}

Array isnan(const Operand& x) {
  const Scope scope("isnan", x.where);
  return not_equal(x, x);
}

Array isinf(const Operand& x) {
  const Scope scope("isinf", x.where);
  return is_complex(x.dtype()) ? isinf(real(x)) | isinf(imag(x)) : abs(x) == HUGE_VAL;
}

Array isfinite(const Operand& x) {
  const Scope scope("isfinite", x.where);
  return is_complex(x.dtype()) ? isfinite(real(x)) & isfinite(imag(x)) : abs(x) < HUGE_VAL;
}

Array signbit(const Operand& x) {
  const Scope scope("signbit", x.where);
  return (is_inexact(x.dtype()) ? bitcast(x, integer_dtype(itemsize(floating(weak_dtype(x)).dtype), true)) : Array(x)) <
         0;
}

Array logical_not(const Operand& x) {
  const Scope scope("logical_not", x.where);
  return ~astype(x, bool_);
}

Array logical_and(const Operand& a, const Operand& b) {
  const Scope scope("logical_and", a.where);
  return astype(a, bool_) & astype(b, bool_);
}

Array logical_or(const Operand& a, const Operand& b) {
  const Scope scope("logical_or", a.where);
  return astype(a, bool_) | astype(b, bool_);
}

Array logical_xor(const Operand& a, const Operand& b) {
  const Scope scope("logical_xor", a.where);
  return astype(a, bool_) ^ astype(b, bool_);
}

Array where(const Operand& condition, const Operand& a, const Operand& b) {
  const Scope scope("where", condition.where);
  const WeakDType dtype = promote(weak_dtype(a), weak_dtype(b));
  const Shape shape = broadcast_shape(std::array<Array, 3>{condition, a, b});
  const auto spread = [&](const Array& x) { return x.ndim() == 0 ? x : broadcast_to(x, shape); };
  return bind({Primitive::select},
              {spread(astype(condition, bool_)), spread(promote_to(a, dtype)), spread(promote_to(b, dtype))});
}

Array astype(const Operand& x, DType dtype) {
  const Scope scope("astype", x.where);
  return convert(x, {dtype, false});
}

Array bitcast(const Operand& x, DType dtype) {
  const Scope scope("bitcast", x.where);
  return x.dtype() == dtype ? astype(x, dtype) : bind({Primitive::bitcast, attr::Cast{dtype}}, {x});
}

Array real(const Operand& z) {
  const Scope scope("real", z.where);
  return convert(z, {real_dtype(z.dtype()), z.weak()});
}

Array imag(const Operand& z) {
  const Scope scope("imag", z.where);
  return is_complex(z.dtype()) ? bind({Primitive::imag}, {z}) : zeros_like(z);
}

Array make_complex(const Operand& re, const Operand& im) {
  const Scope scope("make_complex", re.where);
  const auto [x, y] = as_floats(re, im);
  const Shape shape = broadcast_shape(std::array{x, y});
  return bind({Primitive::make_complex}, {broadcast_to(widened(x), shape), broadcast_to(widened(y), shape)});
}

Array conj(const Operand& z) {
  const Scope scope("conj", z.where);
  return is_complex(z.dtype()) ? fused({z}, [&] { return make_complex(real(z), -imag(z)); }) : Array(z);
}

Array angle(const Operand& z) {
  const Scope scope("angle", z.where);
  return fused({z}, [&] { return atan2(imag(z), real(z)); });
}

Array polar(const Operand& size, const Operand& angle) {
  const Scope scope("polar", size.where);
  return fused({size, angle}, [&] { return make_complex(size * cos(angle), size * sin(angle)); });
}

Array stop_gradient(const Operand& x) {
  const Scope scope("stop_gradient", x.where);
  return data_of(x).literal ? Array(x) : bind({Primitive::stop_gradient}, {x});
}

Array Array::astype(DType dtype, SourceLocation where) const { return ramie::astype({*this, where}, dtype); }

}  // namespace ramie
