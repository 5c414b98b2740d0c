#include "compiler/passes/ranges.h"

#include <cmath>

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr Range kUnbounded = {-HUGE_VALL, HUGE_VALL};

bool is_whole(DType dtype) { return is_integer(dtype) || dtype == bool_; }

Range only(Scalar value) {
  const auto exact = value.dtype == uint64 ? static_cast<long double>(value.bits) : value.as<int64_t>();
  return {exact, exact};
}

Range range_of(DType dtype) {
  return is_whole(dtype) ? Range{only(Scalar::lowest(dtype)).low, only(Scalar::highest(dtype)).high} : kUnbounded;
}

Range either(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }
Range verdict(bool always, bool never) { return {always ? 1.0L : 0.0L, never ? 0.0L : 1.0L}; }

/// For a function that is monotonic in each operand.
Range at_corners(Range a, Range b, const auto& f) {
  const auto [low, high] = std::minmax({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  return {low, high};
}

Range of_binary(Primitive primitive, Range a, Range b) {
  const bool are_flags = a.low >= 0 && b.low >= 0 && a.high <= 1 && b.high <= 1;
  const bool are_equal = a.is_single() && b.is_single() && a.low == b.low, are_apart = a.high < b.low || b.high < a.low;
  switch (primitive) {
    case P::add: return {a.low + b.low, a.high + b.high};
    case P::subtract: return {a.low - b.high, a.high - b.low};
    case P::multiply: return at_corners(a, b, std::multiplies());
    case P::minimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case P::maximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case P::equal: return verdict(are_equal, are_apart);
    case P::not_equal: return verdict(are_apart, are_equal);
    case P::less: return verdict(a.high < b.low, a.low >= b.high);
    case P::less_equal: return verdict(a.high <= b.low, a.low > b.high);
    case P::bitwise_or: return are_flags ? of_binary(P::maximum, a, b) : kUnbounded;
    case P::bitwise_and:
      if (are_flags) return of_binary(P::minimum, a, b);
      return a.low >= 0 ? Range{0, a.high} : b.low >= 0 ? Range{0, b.high} : kUnbounded;
    case P::right_shift:
      if (!b.is_single() || b.low < 0 || b.low > 63) return kUnbounded;
      return at_corners(a, b, [](auto x, auto bits) { return std::floor(std::ldexp(x, -static_cast<int>(bits))); });
    case P::truncate_divide:
      if (b.low <= 0) return kUnbounded;
      return at_corners(a, b, [](auto x, auto y) { return (x - std::fmod(x, y)) / y; });
    case P::fmod:
      if (b.low <= 0) return kUnbounded;
      if (a.is_single() && b.is_single()) return {std::fmod(a.low, b.low), std::fmod(a.low, b.low)};
      return {std::clamp(a.low, 1 - b.high, 0.0L), std::clamp(a.high, 0.0L, b.high - 1)};
    default: return kUnbounded;
  }
}

/// As if nothing wrapped.
Range of_node(const Node& node, const ProgramBuilder& builder, FunctionRef<Range(size_t)> operand) {
  const Operation& op = node.op;
  const auto positions = [](int64_t count) { return Range{0, static_cast<long double>(count - 1)}; };
  switch (op.primitive) {
    case P::constant: return only(op.as<attr::Constant>().value);
    case P::iota: return positions(op.as<attr::Iota>().size);
    case P::argsort: return positions(builder.type(node.inputs[0]).shape.back());
    case P::convert:
    case P::materialize: return operand(0);
    case P::pad:
    case P::gather: return either(operand(0), {0, 0});
    case P::select: return either(operand(1), operand(2));
    case P::negative: return {-operand(0).high, -operand(0).low};
    case P::reduce: {
      const Primitive combiner = op.as<attr::Reduce>().combiner;
      return combiner == P::minimum || combiner == P::maximum ? operand(0) : kUnbounded;
    }
    case P::concatenate: {
      Range all = operand(0);
      for (size_t i = 1; i < node.inputs.size(); ++i) all = either(all, operand(i));
      return all;
    }
    default: break;
  }
  if (is_view(op.primitive)) return operand(0);
  if (!has_traits(op.primitive, PrimitiveTraits::binary) || !is_whole(builder.type(node.inputs[0]).dtype))
    return kUnbounded;
  return of_binary(op.primitive, operand(0), operand(1));
}

}  // namespace

Range Ranges::of(Var value, const ProgramBuilder& builder) {
  const auto known = [&](Var var) {
    const std::optional<Range> found = var < known_.size() ? known_[var] : std::nullopt;
    return found ? *found : range_of(builder.type(var).dtype);
  };
  for (; seen_ < builder.nodes().size(); ++seen_) {
    const Node& node = builder.nodes()[seen_];
    if (node.outputs.size() != 1 || !is_whole(builder.type(node.outputs[0]).dtype)) continue;
    const Range all = range_of(builder.type(node.outputs[0]).dtype);
    const Range own = of_node(node, builder, [&](size_t i) { return known(node.inputs[i]); });
    known_.resize(node.outputs[0] + 1);
    known_.back() = own.low >= all.low && own.high <= all.high ? own : all;
  }
  return known(value);
}

}  // namespace ramie::detail
