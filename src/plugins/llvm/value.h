#pragma once

#include <llvm-c/Core.h>

#include <initializer_list>

#include "core/base/dtype.h"
#include "core/base/mask.h"
#include "core/base/shape.h"
#include "ramie/detail/function_ref.h"

// LLVM's values with C++'s operators, so that generated arithmetic reads as arithmetic.

namespace ramie::detail::cpu {

class Builder;

/// A vector of one or more lanes. A bool lane is one bit, and a half type is held as the float32 of equal value.
struct Value {
  Builder* builder = nullptr;
  LLVMValueRef ir = nullptr;
  DType dtype = float32;
  int lanes = 1;

  Value with(LLVMValueRef other) const { return {builder, other, dtype, lanes}; }
  /// A constant of the same type.
  template <Number T>
  Value like(T number) const;
};

/// Writes the instructions of one function.
class Builder {
 public:
  Builder(LLVMModuleRef module, LLVMValueRef function);
  ~Builder() { LLVMDisposeBuilder(ir_); }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  bool has_masks = false;         ///< Whether the processor loads and stores any lanes in one instruction.
  bool converts_float16 = false;  ///< Whether the processor has instructions for that.

  operator LLVMBuilderRef() const { return ir_; }
  LLVMModuleRef module() const { return module_; }
  LLVMContextRef context() const { return LLVMGetModuleContext(module_); }
  LLVMTypeRef pointer_type() const { return LLVMPointerTypeInContext(context(), 0); }
  LLVMTypeRef element_type(DType dtype) const;
  LLVMTypeRef type(DType dtype, int lanes) const { return LLVMVectorType(element_type(dtype), lanes); }

  Value constant(Scalar value, int lanes);
  /// 0, step, 2 * step, ...
  Value ramp(DType dtype, int lanes, int64_t step);
  /// Between LLVM's scalars and values of one lane.
  Value from_scalar(LLVMValueRef scalar, DType dtype);
  LLVMValueRef to_scalar(Value x);
  LLVMValueRef int64_constant(int64_t value) const;
  LLVMValueRef parameter(unsigned i) const { return LLVMGetParam(function_, i); }
  /// One of the pointers in the array that is the first parameter.
  LLVMValueRef buffer(size_t i);

  LLVMValueRef intrinsic(const char* name, std::initializer_list<LLVMTypeRef> overloads,
                         std::initializer_list<LLVMValueRef> arguments);
  /// Calls a function of the running process, which returns nothing unless a type is given.
  LLVMValueRef call(const std::string& name, std::vector<LLVMValueRef> arguments, LLVMTypeRef result = nullptr);
  /// Memory that lasts as long as the call.
  LLVMValueRef stack_slot(LLVMTypeRef type);

  /// Runs `body(i, state)` for i from `begin` up to `end`, and returns the last state.
  using State = SmallVector<Value, 4>;
  State loop(LLVMValueRef begin, LLVMValueRef end, const State& initial,
             FunctionRef<State(LLVMValueRef, const State&)> body);
  /// Applies `body` for as long as the scalar `condition` holds.
  State repeat(const State& initial, FunctionRef<LLVMValueRef(const State&)> condition,
               FunctionRef<State(const State&)> body);
  /// `change()` if the scalar condition holds, and else `otherwise`.
  enum Frequency : unsigned char { sometimes, rarely };
  State when(LLVMValueRef condition, const State& otherwise, FunctionRef<State()> change,
             Frequency frequency = sometimes);
  void return_if(LLVMValueRef condition, LLVMValueRef result = nullptr);

 private:
  LLVMBasicBlockRef new_block() { return LLVMAppendBasicBlockInContext(context(), function_, ""); }
  State phis(const State& values, LLVMBasicBlockRef from);

  LLVMModuleRef module_;
  LLVMValueRef function_;
  LLVMBuilderRef ir_;
};

template <Number T>
Value Value::like(T number) const {
  return builder->constant(Scalar::of(number).cast(dtype), lanes);
}

// Floats follow IEEE 754, and no two operations are fused. Integers wrap. A shift must be below the width, and an
// integer divisor neither 0 nor -1.
Value operator-(Value x);
Value operator~(Value x);
using detail::operator~;
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator%(Value a, Value b);
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator^(Value a, Value b);
Value operator<<(Value a, Value b);
Value operator>>(Value a, Value b);
Value operator==(Value a, Value b);
Value operator!=(Value a, Value b);
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
inline Value operator>(Value a, Value b) { return b < a; }
inline Value operator>=(Value a, Value b) { return b <= a; }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator.
#define RAMIE_WITH_NUMBERS(op)                                         \
  Value operator op(Value a, Number auto b) { return a op a.like(b); } \
  Value operator op(Number auto a, Value b) { return b.like(a) op b; }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
RAMIE_WITH_NUMBERS(+) RAMIE_WITH_NUMBERS(-) RAMIE_WITH_NUMBERS(*) RAMIE_WITH_NUMBERS(/) RAMIE_WITH_NUMBERS(&)
RAMIE_WITH_NUMBERS(|) RAMIE_WITH_NUMBERS(^) RAMIE_WITH_NUMBERS(<<) RAMIE_WITH_NUMBERS(>>) RAMIE_WITH_NUMBERS(==)
RAMIE_WITH_NUMBERS(!=) RAMIE_WITH_NUMBERS(<) RAMIE_WITH_NUMBERS(<=) RAMIE_WITH_NUMBERS(>) RAMIE_WITH_NUMBERS(>=)
#undef RAMIE_WITH_NUMBERS

Value select(Value condition, Value a, Value b);
// clang-format on

/// An LLVM intrinsic whose operands and result have one type, such as "llvm.sqrt".
template <class... Rest>
Value apply(const char* name, Value first, Rest... rest) {
  return first.with(first.builder->intrinsic(name, {LLVMTypeOf(first.ir)}, {first.ir, rest.ir...}));
}
inline Value multiply_add(Value a, Value b, Value c) { return apply("llvm.fmuladd", a, b, c); }

/// As `convert_element` does.
Value convert(Value x, DType dtype);
Value bitcast(Value x, DType dtype);
/// The bits of `x` as it is in memory, as unsigned integers, and back.
Value to_bits(Value x);
Value from_bits(Value bits, DType dtype);

/// Lane i of the result is lane `picks[i]` of a and then b, which are equally wide, or poison if that is negative.
Value pick_lanes(Value a, Value b, std::span<const int> picks);
/// `count` lanes from `first` on. Those past the end of `x` are zeros.
Value lanes_of(Value x, int first, int count);
/// A value of one lane in each of `lanes`. A wider one is returned as it is.
Value splat(Value x, int lanes);
/// A scalar.
LLVMValueRef any_lane(Value condition);

}  // namespace ramie::detail::cpu
