#include "plugins/gpu/render/dialect.h"

#include <fmt/ranges.h>

#include <set>

#include <optional>
#include "core/base/error.h"
#include "core/base/mask.h"
#include "core/ir/scalar/formulas.h"

namespace ramie::detail::gpu {
namespace {

using scalar::Opcode;

constexpr std::string_view kFormulaMark = "_formula";  // In a function's name, before its signature's key.

std::string conversion(DType from, DType to, std::string x) {
  if (is_half(from)) x = fmt::format("from_{}({})", short_name(from), x);
  if (is_half(to)) return fmt::format("to_{}({})", short_name(to), x);
  if (to == bool_) return x + " != 0";
  if (!is_floating(from) || !is_integer(to)) return x;
  const char* real = type_name(compute_dtype(from));
  const std::string most = constant(Scalar::highest(to)), least = constant(Scalar::lowest(to));
  return fmt::format("isnan({0}) ? 0 : {0} >= ({1}){2} ? {2} : {0} <= ({1}){3} ? {3} : ({4}){0}", x, real, most, least,
                     type_name(to));
}

/// The first operand has the dtype `from`.
std::string arithmetic(const scalar::Instruction& own, DType from, const std::vector<std::string>& operands) {
  const std::string& a = operands.front();
  const auto infix = [&](const char* symbol) { return fmt::format("{} {} {}", a, symbol, operands[1]); };
  // Only unsigned overflow is defined, and a narrow type would be promoted to a signed one.
  const auto wrapping = [&](const char* symbol) {
    const char* word = itemsize(from) == 8 ? "ulong" : "uint";
    return is_floating(from) ? infix(symbol) : fmt::format("({0}){1} {2} ({0}){3}", word, a, symbol, operands[1]);
  };
  const auto call = [&](const char* name, size_t count) {
    return fmt::format("{}({})", name, fmt::join(head(operands, count), ", "));
  };
  switch (own.opcode) {
    case Opcode::add: return wrapping("+");
    case Opcode::subtract: return wrapping("-");
    case Opcode::multiply: return wrapping("*");
    case Opcode::shift_left: return wrapping("<<");
    case Opcode::shift_right: return infix(">>");
    case Opcode::divide: return infix("/");
    case Opcode::remainder: return infix("%");
    case Opcode::bit_and: return infix("&");
    case Opcode::bit_or: return infix("|");
    case Opcode::bit_xor: return infix("^");
    case Opcode::equal: return infix("==");
    case Opcode::not_equal: return infix("!=");
    case Opcode::less: return infix("<");
    case Opcode::less_equal: return infix("<=");
    case Opcode::select: return fmt::format("{} ? {} : {}", a, operands[1], operands[2]);
    case Opcode::convert: return conversion(from, own.dtype, a);
    case Opcode::bitcast: return from == own.dtype ? a : fmt::format("as_{}({})", type_name(own.dtype), a);
    case Opcode::negate: return "-" + a;
    case Opcode::abs: return call("fabs", 1);
    case Opcode::floor: return call("floor", 1);
    case Opcode::ceil: return call("ceil", 1);
    case Opcode::round: return call("rint", 1);
    case Opcode::sqrt: return call("sqrt", 1);
    case Opcode::copysign: return call("copysign", 2);
    case Opcode::fma:
    case Opcode::multiply_add: return call("fma", 3);
    case Opcode::call: return fmt::format("{} ? {} : {}", operands.back(), call(own.function, operands.size() - 1), a);
    default: internal_error("an instruction has no form on a GPU");
  }
}

std::string formula_name(scalar::Signature signature) {
  return fmt::format("{}{}{}", name_of(signature.primitive), kFormulaMark, signature.key());
}

std::string definition_of(scalar::Signature signature, DType widest) {
  const scalar::Code code = formula_of(signature, widest);
  std::vector<std::string> parameters;
  for (size_t i = 0; i < signature.operand_count(); ++i)
    parameters.push_back(fmt::format("{} s{}", type_name(code[i].dtype), i));
  return fmt::format("{} {}({}) {{\n{}return s{};\n}}\n", type_name(signature.to), formula_name(signature),
                     fmt::join(parameters, ", "), statements_of(code), code.size() - 1);
}

/// The instruction that a formula is, if it is just one.
struct LoneInstruction {
  explicit LoneInstruction(scalar::Signature signature) {
    const scalar::Code code = formula_of(signature);
    if (code.size() == signature.operand_count() + 1) instruction = code.back();
  }
  std::optional<scalar::Instruction> instruction;
};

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
  const scalar::Signature signature{primitive, from, to};
  const auto& lone = scalar::made_once<LoneInstruction>(signature).instruction;
  if (!lone) return fmt::format("{}({})", formula_name(signature), fmt::join(operands, ", "));
  std::vector<std::string> own;
  for (const size_t operand : lone->operands) own.push_back(operands[operand]);
  return fmt::format("({})({})", type_name(to), arithmetic(*lone, from, own));
}

std::string statements_of(const scalar::Code& code, const AccessText& access) {
  std::string text;
  for (size_t i = 0; i < code.size(); ++i) {
    const scalar::Instruction& own = code[i];
    std::vector<std::string> operands;
    for (const size_t operand : own.operands) operands.push_back(fmt::format("s{}", operand));
    const auto define = [&](const std::string& value) {
      text += fmt::format("{} s{} = {};\n", type_name(own.dtype), i, value);
    };
    switch (own.opcode) {
      case Opcode::parameter: break;
      case Opcode::constant: define(constant(own.value)); break;
      case Opcode::load: define(access(own, operands)); break;
      case Opcode::store: text += access(own, operands); break;
      case Opcode::variable: define(operands[0]); break;
      case Opcode::assign: text += fmt::format("{} = {};\n", operands[0], operands[1]); break;
      case Opcode::when: text += fmt::format("if ({}) {{\n", operands[0]); break;
      case Opcode::loop: text += "while (true) {\n"; break;
      case Opcode::loop_while: text += fmt::format("if (!{}) break;\n", operands[0]); break;
      case Opcode::end: text += "}\n"; break;
      default: define(arithmetic(own, code[own.operands[0]].dtype, operands));
    }
  }
  return text;
}

std::string functions_for(std::string_view source, DType widest) {
  std::set<size_t> keys;
  for (size_t at = 0; (at = source.find(kFormulaMark, at)) != std::string_view::npos;)
    keys.insert(std::strtoul(&source[at += kFormulaMark.size()], nullptr, 10));
  std::string formulas;
  for (const size_t key : keys) formulas += definition_of(scalar::Signature::with_key(key), widest);
  return helpers_for(std::string(source) + formulas) + formulas;
}

}  // namespace ramie::detail::gpu
