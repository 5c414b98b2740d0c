#include "backends/opencl/dialect.h"

#include <fmt/ranges.h>

#include "base/error.h"

namespace ramie::detail::opencl {
namespace {

using P = Primitive;

/// Memory is only ever accessed as these, so that a store in place aliases the load before it.
const char* word_for(DType dtype) {
  static constexpr const char* kWords[] = {"uchar", "ushort", "uint", "ulong"};
  return kWords[std::countr_zero(itemsize(dtype))];
}

bool has_sign(DType dtype) { return is_integer(dtype) && !is_unsigned(dtype); }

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
      return has_sign(dtype) ? "{b} == 0 ? -1 : {b} == -1 ? -({U}){a} : {a} / {b}" : "{b} == 0 ? -1 : {a} / {b}";
    case P::fmod: return has_sign(dtype) ? "{b} == 0 || {b} == -1 ? 0 : {a} % {b}" : "{b} == 0 ? 0 : {a} % {b}";
    case P::left_shift: return "({U}){b} < {bits} ? ({U}){a} << {b} : 0";
    case P::right_shift: return "({U}){b} < {bits} ? {a} >> {b} : {a} >> ({bits} - 1) >> 1";
    case P::pow: return "{b} < 0 && {a} != 1 && {a} != -1 ? 0 : wrapping_power({a}, {b})";
    case P::threefry: return "threefry({a}, {b})";
    default: internal_error("a primitive has no OpenCL form");
  }
}

std::string widened(DType dtype, const std::string& x) {
  return is_half(dtype) ? fmt::format("from_{}({})", short_name(dtype), x) : x;
}

}  // namespace

const char* Dialect::type(DType dtype) const {
  if (dtype == float64 && !has_float64)
    fail(R"(this OpenCL device has no float64; use float32, or compute_on("host"))");
  if (dtype == float32 || dtype == float64) return dtype == float32 ? "float" : "double";
  return word_for(dtype) + (has_sign(dtype) ? 1 : 0);
}

std::string Dialect::constant(Scalar value) const {
  return fmt::format("as_{}(({})0x{:x}UL)", type(value.dtype), word_for(value.dtype), value.bits);
}

std::string Dialect::load(DType dtype, std::string_view buffer, std::string_view index) const {
  return fmt::format("as_{}(((global {}*){})[{}])", type(dtype), word_for(dtype), buffer, index);
}

std::string Dialect::store(DType dtype, std::string_view buffer, std::string_view index, std::string_view value) const {
  return fmt::format("((global {0}*){1})[{2}] = as_{0}(({3})({4}));\n", word_for(dtype), buffer, index, type(dtype),
                     value);
}

std::string Dialect::compute(Primitive primitive, DType from, DType to,
                             const std::vector<std::string>& operands) const {
  const std::string& first = operands.front();
  if (primitive == P::select) return fmt::format("{} ? {} : {}", first, operands[1], operands[2]);
  if (primitive == P::bitcast) return fmt::format("as_{}({})", type(to), first);
  if (primitive == P::nextafter && is_half(to)) {
    return fmt::format("next_half({}, {}, {})", first, widened(to, first), widened(to, operands[1]));
  }
  std::string pattern;
  if (primitive == P::convert && from != to) {
    const bool saturates = is_floating(from) && is_integer(to);
    pattern = to == bool_ ? "{a} != 0"
              : saturates ? fmt::format("isnan({{a}}) ? 0 : convert_{}_sat({{a}})", type(to))
                          : "{a}";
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
  return is_half(to) ? fmt::format("to_{}({})", short_name(to), value) : fmt::format("({})({})", type(to), value);
}

std::string Dialect::program(const std::vector<std::string>& kernels) const {
  std::string named;
  for (size_t i = 0; i < kernels.size(); ++i)
    named +=
        fmt::format("kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void {}{}", kernel_name(i), kernels[i]);
  return fmt::format(
      R"(#pragma OPENCL FP_CONTRACT OFF
{}
#define GROUP {}
#define ITEM ((long)get_global_id(0))
#define LANE ((int)get_local_id(0))
#define SHARED local
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
{}{})",
      has_float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double wide;" : "typedef float wide;",
      group, functions_for(named), named);
}

std::string kernel_text(size_t buffers, const std::vector<std::string_view>& numbers, std::string_view body) {
  std::vector<std::string> parameters;
  std::string starts;
  for (size_t i = 0; i < buffers; ++i) {
    parameters.push_back(fmt::format("global char* b{0}, ulong offset{0}", i));
    starts += fmt::format("b{0} += offset{0};\n", i);
  }
  for (const std::string_view name : numbers) parameters.push_back(fmt::format("long {}", name));
  return fmt::format("({}) {{\n{}{}}}\n", fmt::join(parameters, ", "), starts, body);
}

}  // namespace ramie::detail::opencl
