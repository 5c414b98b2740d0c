#include "backends/gpu/render/dialect.h"

#include <fmt/ranges.h>

#include "base/error.h"

namespace ramie::detail::gpu {
namespace {

using P = Primitive;

// In these patterns a, b and c are the operands, and U is an unsigned type in which an integer's overflow wraps.

const char* on_any(Primitive primitive) {
  switch (primitive) {
    case P::maximum: return "{a} > {b} || {a} != {a} ? {a} : {b}";
    case P::minimum: return "{a} < {b} || {a} != {a} ? {a} : {b}";
    case P::sign: return "{a} > 0 ? 1 : {a} < 0 ? -1 : {a}";
    case P::equal: return "{a} == {b}";
    case P::not_equal: return "{a} != {b}";
    case P::less: return "{a} < {b}";
    case P::less_equal: return "{a} <= {b}";
    case P::bitwise_and: return "{a} & {b}";
    case P::bitwise_or: return "{a} | {b}";
    case P::bitwise_xor: return "{a} ^ {b}";
    default: return nullptr;
  }
}

std::string on_floats(Primitive primitive, DType dtype) {
  switch (primitive) {
    case P::negative: return "-{a}";
    case P::abs: return "fabs({a})";
    case P::round: return "rint({a})";
    case P::rsqrt: return "1 / sqrt({a})";
    case P::logistic: return "({a} < 0 ? exp({a}) : 1) / (1 + exp(-fabs({a})))";
    case P::erfinv: return dtype == float64 ? "erf_inverse({a})" : "erf_inverse_of_float({a})";
    case P::add: return "{a} + {b}";
    case P::subtract: return "{a} - {b}";
    case P::multiply: return "{a} * {b}";
    case P::divide: return "{a} / {b}";
    case P::multiply_add: return "fma({a}, {b}, {c})";
    default: return name_of(primitive) + std::string(is_unary(primitive) ? "({a})" : "({a}, {b})");
  }
}

const char* on_integers(Primitive primitive, DType dtype) {
  switch (primitive) {
    case P::negative: return "-({U}){a}";
    case P::abs: return "{a} < 0 ? -({U}){a} : {a}";
    case P::floor:
    case P::ceil:
    case P::round: return "{a}";
    case P::bitwise_not: return dtype == bool_ ? "!{a}" : "~{a}";
    case P::add: return dtype == bool_ ? "{a} | {b}" : "({U}){a} + ({U}){b}";
    case P::subtract: return "({U}){a} - ({U}){b}";
    case P::multiply: return "({U}){a} * ({U}){b}";
    case P::truncate_divide:
      return is_signed_integer(dtype) ? "{b} == 0 ? -1 : {b} == -1 ? -({U}){a} : {a} / {b}"
                                      : "{b} == 0 ? -1 : {a} / {b}";
    case P::fmod:
      return is_signed_integer(dtype) ? "{b} == 0 || {b} == -1 ? 0 : {a} % {b}" : "{b} == 0 ? 0 : {a} % {b}";
    case P::left_shift: return "({U}){b} < {bits} ? ({U}){a} << {b} : 0";
    case P::right_shift: return "({U}){b} < {bits} ? {a} >> {b} : {a} >> ({bits} - 1) >> 1";
    case P::pow: return "{b} < 0 && {a} != 1 && {a} != -1 ? 0 : wrapping_power({a}, {b})";
    case P::threefry: return "threefry({a}, {b})";
    default: internal_error("a primitive has no form on a GPU");
  }
}

std::string saturating(DType from, DType to) {
  return fmt::format("isnan({{a}}) ? 0 : {{a}} >= ({0}){1} ? {1} : {{a}} <= ({0}){2} ? {2} : ({3}){{a}}",
                     type_name(compute_dtype(from)), constant(Scalar::highest(to)), constant(Scalar::lowest(to)),
                     type_name(to));
}

std::string widened(DType dtype, const std::string& x) {
  return is_half(dtype) ? fmt::format("from_{}({})", short_name(dtype), x) : x;
}

}  // namespace

const char* word_for(DType dtype) {
  static constexpr const char* kWords[] = {"uchar", "ushort", "uint", "ulong"};
  return kWords[std::countr_zero(itemsize(dtype))];
}

const char* type_name(DType dtype) {
  static constexpr const char* kSigned[] = {"schar", "short", "int", "long"};
  if (dtype == float32 || dtype == float64) return dtype == float32 ? "float" : "double";
  return is_signed_integer(dtype) ? kSigned[std::countr_zero(itemsize(dtype))] : word_for(dtype);
}

std::string constant(Scalar value) {
  return fmt::format("as_{}(({})0x{:x}UL)", type_name(value.dtype), word_for(value.dtype), value.bits);
}

std::string compute(Primitive primitive, DType from, DType to, const std::vector<std::string>& operands) {
  const std::string& first = operands.front();
  if (primitive == P::select) return fmt::format("{} ? {} : {}", first, operands[1], operands[2]);
  if (primitive == P::bitcast) return fmt::format("as_{}({})", type_name(to), first);
  if (primitive == P::nextafter && is_half(to)) {
    return fmt::format("next_half({}, {}, {})", first, widened(to, first), widened(to, operands[1]));
  }
  std::string pattern;
  if (primitive == P::convert && from != to) {
    const bool saturates = is_floating(from) && is_integer(to);
    pattern = to == bool_ ? "{a} != 0" : saturates ? saturating(from, to) : "{a}";
  } else if (!is_arithmetic(primitive) && primitive != P::multiply_add) {
    return first;
  } else {
    const char* common = on_any(primitive);
    pattern = common ? common : is_floating(from) ? on_floats(primitive, from) : on_integers(primitive, from);
  }
  const auto operand = [&](size_t i) { return i < operands.size() ? widened(from, operands[i]) : ""; };
  const std::string value = fmt::format(
      fmt::runtime(pattern), fmt::arg("a", operand(0)), fmt::arg("b", operand(1)), fmt::arg("c", operand(2)),
      fmt::arg("U", itemsize(from) == 8 ? "ulong" : "uint"), fmt::arg("bits", 8 * itemsize(from)));
  return is_half(to) ? fmt::format("to_{}({})", short_name(to), value) : fmt::format("({})({})", type_name(to), value);
}

}  // namespace ramie::detail::gpu
