#include "compiler/passes/simplify_arithmetic.h"

#include <cmath>

namespace ramie::detail {
namespace {

using P = Primitive;
using Maybe = std::optional<Var>;

constexpr double kLargestMultipliedPower = 4.5;

/// Most of what this removes is the wrapping and clamping of indices.
Maybe by_ranges(Rewriter& r, const Operation& op, const Vars& x, const Type& result) {
  if (x.size() == 2) {
    const Range a = r.range(x[0]), b = r.range(x[1]);
    const bool is_flag = result.dtype == bool_;
    const bool is_least = op.primitive == P::minimum || (is_flag && op.primitive == P::bitwise_and);
    const bool is_greatest = op.primitive == P::maximum || (is_flag && op.primitive == P::bitwise_or);
    if ((is_least || is_greatest) && a.high <= b.low) return x[is_greatest];
    if ((is_least || is_greatest) && b.high <= a.low) return x[is_least];
    if (op.primitive == P::fmod && a.low >= 0 && a.high < b.low) return x[0];
  }
  if (std::ranges::any_of(x, [&](Var each) { return is_floating(r.type(each).dtype); })) return {};
  const Range own = r.range(r.keep(op, x)[0]);
  if (!own.is_single()) return {};
  const Scalar value =
      own.low < 0 ? Scalar::of(static_cast<int64_t>(own.low)) : Scalar::of(static_cast<std::uint64_t>(own.low));
  return r.filled(value.cast(result.dtype), result.shape);
}

/// Rounding to double first changes none of these.
std::optional<double> folded(Primitive primitive, double a, double b) {
  switch (primitive) {
    case P::negative: return -a;
    case P::add: return a + b;
    case P::subtract: return a - b;
    case P::multiply: return a * b;
    case P::divide: return a / b;
    default: return {};
  }
}

Maybe by_multiplying(Rewriter& r, Var x, double exponent, const Type& type) {
  const double size = std::abs(exponent);
  if (!(size <= kLargestMultipliedPower) || 2 * size != std::floor(2 * size)) return {};
  const auto number = [&](double value) { return r.filled(Scalar::of(value).cast(type.dtype), type.shape); };
  Var power = number(1);
  if (size != std::floor(size)) {  // Unlike a root, such a power of minus zero or minus infinity is positive.
    x = r.emit({P::select},
               {r.emit({P::equal}, {x, number(-HUGE_VAL)}), number(HUGE_VAL), r.emit({P::add}, {x, number(0)})});
    power = r.emit({P::sqrt}, {x});
  }
  for (int i = 1; i <= size; ++i) power = r.emit({P::multiply}, {power, x});
  return exponent < 0 ? r.emit({P::divide}, {number(1), power}) : power;
}

Maybe by_constants(Rewriter& r, const Operation& op, const Vars& x, const Type& result) {
  const std::optional<Scalar> first = constant_value(r, x[0]), last = constant_value(r, x.back());
  if (!last || std::isnan(last->as<double>())) return {};
  if (op.primitive == P::convert) return r.filled(last->cast(result.dtype), result.shape);
  if (result.dtype != float32 && result.dtype != float64) return {};
  const auto number = last->as<double>();
  const auto rounded = [&](double value) { return Scalar::of(value).cast(result.dtype); };
  const std::optional<double> value = first ? folded(op.primitive, first->as<double>(), number) : std::nullopt;
  if (value && !std::isnan(*value)) return r.filled(rounded(*value), result.shape);
  if (op.primitive == P::pow) return by_multiplying(r, x[0], number, result);
  int exponent = 0;
  if (op.primitive == P::divide && std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 100)
    return r.emit({P::multiply}, {x[0], r.filled(rounded(1 / number), result.shape)});
  return {};
}

}  // namespace

Var before_broadcast(const Rewriter& r, Var x) {
  const Node* broadcast = r.made_by(x, P::broadcast);
  return broadcast ? broadcast->inputs[0] : x;
}

std::optional<Scalar> constant_value(const Rewriter& r, Var x) {
  const Node* constant = r.made_by(before_broadcast(r, x), P::constant);
  return constant ? std::optional(constant->op.as<attr::Constant>().value) : std::nullopt;
}

Maybe by_known_operands(Rewriter& r, const Operation& op, const Vars& operands, const Type& result) {
  if (!is_arithmetic(op.primitive) && op.primitive != P::convert) return {};
  if (const Maybe simpler = by_constants(r, op, operands, result)) return simpler;
  return is_floating(result.dtype) ? Maybe() : by_ranges(r, op, operands, result);
}

}  // namespace ramie::detail
