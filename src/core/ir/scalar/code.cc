#include "core/ir/scalar/code.h"

#include <fmt/ranges.h>

namespace ramie::detail::scalar {

Value Value::of(Code& code, Instruction instruction) {
  code.push_back(std::move(instruction));
  return {&code, code.size() - 1, code.back().dtype};
}

Value emit(Opcode opcode, std::initializer_list<Value> operands, DType dtype) {
  Instruction instruction{opcode, dtype};
  for (const Value& operand : operands) instruction.operands.push_back(operand.index);
  return Value::of(*operands.begin()->code, std::move(instruction));
}

Value emit(Opcode opcode, std::initializer_list<Value> operands) {
  return emit(opcode, operands, operands.end()[-1].dtype);
}

Value call(const char* function, std::initializer_list<Value> arguments) {
  return call_where(arguments.begin()->constant(Scalar::of(true)), function, arguments);
}

Value call_where(Value is_needed, const char* function, std::initializer_list<Value> arguments) {
  const Value result = emit(Opcode::call, arguments);
  result.code->back().operands.push_back(is_needed.index);
  result.code->back().function = function;
  return result;
}

Value load(size_t buffer, DType dtype, Value position) {
  return Value::of(*position.code, {Opcode::load, dtype, {position.index}, {}, buffer});
}

void store(size_t buffer, Value position, Value value) {
  position.code->push_back({Opcode::store, value.dtype, {position.index, value.index}, {}, buffer});
}

void when(Value condition, FunctionRef<void()> body) {
  emit(Opcode::when, {condition});
  body();
  condition.code->push_back({Opcode::end});
}

void loop_while(Code& code, FunctionRef<Value()> condition, FunctionRef<void()> body) {
  code.push_back({Opcode::loop});
  emit(Opcode::loop_while, {condition()});
  body();
  code.push_back({Opcode::end});
}

void for_range(Value begin, Value end, FunctionRef<void(Value)> body) {
  const Value i = variable(begin);
  loop_while(
      *i.code, [&] { return i < end; },
      [&] {
        body(i);
        assign(i, i + 1);
      });
}

std::string to_string(const Code& code) {
  std::string text;
  for (const auto& [opcode, dtype, operands, value, buffer, function] : code) {
    text += fmt::format("{}{}({}){:x},{}{} ", static_cast<int>(opcode), short_name(dtype), fmt::join(operands, ","),
                        value.bits, buffer, function ? function : "");
  }
  return text;
}

}  // namespace ramie::detail::scalar
