#pragma once

#include <vector>

#include "core/base/dtype.h"
#include "core/base/shape.h"
#include "ramie/detail/function_ref.h"

// Scalar code is the lowest level of the IR: the few instructions on single elements that every target has. It is
// written with C++'s operators on `Value`s. LLVM, a GPU's compiler and the eager interpreter each get it rendered.

namespace ramie::detail::scalar {

/// Floats follow IEEE 754, and no two instructions are fused. Integers wrap. Halves are only moved and converted.
enum class Opcode : std::uint8_t {
  constant,
  parameter,
  add,
  subtract,
  multiply,
  divide,     ///< An integer divisor is neither 0 nor -1,
  remainder,  ///< nor here.
  bit_and,
  bit_or,
  bit_xor,
  shift_left,  ///< By less than the width.
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  select,
  convert,  ///< As `convert_element` does.
  bitcast,

  // For floats alone.
  negate,
  abs,
  floor,
  ceil,
  round,
  sqrt,
  copysign,
  fma,           ///< a * b + c, rounded once,
  multiply_add,  ///< or twice where that is faster.
  call,          ///< The C library's `function` where the last operand holds, and elsewhere the first operand.

  // A formula has none of these.
  load,      ///< From `buffer`, at the operand.
  store,     ///< The second operand, likewise.
  variable,  ///< It starts as the operand. A use of it reads it then and there.
  assign,
  when,        ///< Runs what comes before its `end`, if the operand holds.
  loop,        ///< Repeats what comes before its `end`,
  loop_while,  ///< and leaves here unless the operand holds.
  end,
};

struct Instruction {
  Opcode opcode;
  DType dtype = bool_;
  SmallVector<size_t, 3> operands = {};  ///< Earlier instructions.
  Scalar value = {};
  size_t buffer = 0;
  const char* function = nullptr;  ///< Its name for doubles.
};

/// Its parameters come first. The value of a formula is its last instruction.
using Code = std::vector<Instruction>;

/// An instruction of code that is being written.
struct Value {
  Code* code = nullptr;
  size_t index = 0;
  DType dtype = float32;

  /// Appends an instruction.
  static Value of(Code& code, Instruction instruction);
  static Value parameter(Code& code, DType dtype) { return of(code, {Opcode::parameter, dtype}); }
  Value constant(Scalar value) const { return of(*code, {Opcode::constant, value.dtype, {}, value}); }
  /// A constant of the same dtype.
  Value like(Number auto number) const { return constant(Scalar::of(number).cast(dtype)); }
};

/// An instruction with the dtype of its last operand, unless another is given.
Value emit(Opcode opcode, std::initializer_list<Value> operands);
Value emit(Opcode opcode, std::initializer_list<Value> operands, DType dtype);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an operator and an expression.
#define RAMIE_SCALAR_OPERATOR(op, meaning)                             \
  inline Value operator op(Value a, Value b) { return meaning; }       \
  Value operator op(Value a, Number auto b) { return a op a.like(b); } \
  Value operator op(Number auto a, Value b) { return b.like(a) op b; }
// NOLINTEND(bugprone-macro-parentheses)
RAMIE_SCALAR_OPERATOR(+, emit(a.dtype == bool_ ? Opcode::bit_or : Opcode::add, {a, b}))
RAMIE_SCALAR_OPERATOR(-, emit(Opcode::subtract, {a, b}))
RAMIE_SCALAR_OPERATOR(*, emit(a.dtype == bool_ ? Opcode::bit_and : Opcode::multiply, {a, b}))
RAMIE_SCALAR_OPERATOR(/, emit(Opcode::divide, {a, b}))
RAMIE_SCALAR_OPERATOR(%, emit(Opcode::remainder, {a, b}))
RAMIE_SCALAR_OPERATOR(&, emit(Opcode::bit_and, {a, b}))
RAMIE_SCALAR_OPERATOR(|, emit(Opcode::bit_or, {a, b}))
RAMIE_SCALAR_OPERATOR(^, emit(Opcode::bit_xor, {a, b}))
RAMIE_SCALAR_OPERATOR(<<, emit(Opcode::shift_left, {a, b}))
RAMIE_SCALAR_OPERATOR(>>, emit(Opcode::shift_right, {a, b}))
RAMIE_SCALAR_OPERATOR(==, emit(Opcode::equal, {a, b}, bool_))
RAMIE_SCALAR_OPERATOR(!=, emit(Opcode::not_equal, {a, b}, bool_))
RAMIE_SCALAR_OPERATOR(<, emit(Opcode::less, {a, b}, bool_))
RAMIE_SCALAR_OPERATOR(<=, emit(Opcode::less_equal, {a, b}, bool_))
RAMIE_SCALAR_OPERATOR(>, b < a)
RAMIE_SCALAR_OPERATOR(>=, b <= a)
#undef RAMIE_SCALAR_OPERATOR

inline Value operator-(Value x) { return is_floating(x.dtype) ? emit(Opcode::negate, {x}) : 0 - x; }
inline Value operator~(Value x) { return x ^ -1; }
inline Value select(Value condition, Value a, Value b) { return emit(Opcode::select, {condition, a, b}); }
inline Value convert(Value x, DType dtype) { return x.dtype == dtype ? x : emit(Opcode::convert, {x}, dtype); }
inline Value bitcast(Value x, DType dtype) { return x.dtype == dtype ? x : emit(Opcode::bitcast, {x}, dtype); }
inline Value abs(Value x) { return emit(Opcode::abs, {x}); }
inline Value floor(Value x) { return emit(Opcode::floor, {x}); }
inline Value sqrt(Value x) { return emit(Opcode::sqrt, {x}); }
inline Value copysign(Value magnitude, Value sign) { return emit(Opcode::copysign, {magnitude, sign}); }
inline Value fma(Value a, Value b, Value c) { return emit(Opcode::fma, {a, b, c}); }
inline Value multiply_add(Value a, Value b, Value c) { return emit(Opcode::multiply_add, {a, b, c}); }
inline Value min(Value a, Value b) { return select(a < b, a, b); }

/// A function of the C library. It is slow, so the second form calls it only where that is needed.
Value call(const char* function, std::initializer_list<Value> arguments);
Value call_where(Value is_needed, const char* function, std::initializer_list<Value> arguments);

Value load(size_t buffer, DType dtype, Value position);
void store(size_t buffer, Value position, Value value);
inline Value variable(Value first) { return emit(Opcode::variable, {first}); }
inline void assign(Value variable, Value value) { emit(Opcode::assign, {variable, value}); }
void when(Value condition, FunctionRef<void()> body);
void loop_while(Code& code, FunctionRef<Value()> condition, FunctionRef<void()> body);
/// Runs `body(i)` for i from `begin` up to `end`.
void for_range(Value begin, Value end, FunctionRef<void(Value)> body);

/// Equal code, and only that, has equal text.
std::string to_string(const Code& code);

}  // namespace ramie::detail::scalar
