#include "plugins/llvm/value.h"

#include <array>
#include <vector>

#include "core/base/error.h"

namespace ramie::detail::cpu {
namespace {

LLVMValueRef element_constant(const Builder& builder, Scalar value) {
  LLVMTypeRef type = builder.element_type(value.dtype);
  return is_floating(value.dtype) ? LLVMConstReal(type, value.as<double>()) : LLVMConstInt(type, value.bits, 0);
}

Value binary(Value a, Value b, LLVMOpcode for_floats, LLVMOpcode for_signed, LLVMOpcode for_unsigned) {
  const LLVMOpcode opcode = is_floating(a.dtype) ? for_floats : is_signed_integer(a.dtype) ? for_signed : for_unsigned;
  return a.with(LLVMBuildBinOp(*a.builder, opcode, a.ir, b.ir, ""));
}

Value compare(Value a, Value b, LLVMRealPredicate for_floats, LLVMIntPredicate for_signed,
              LLVMIntPredicate for_unsigned) {
  LLVMValueRef ir =
      is_floating(a.dtype)
          ? LLVMBuildFCmp(*a.builder, for_floats, a.ir, b.ir, "")
          : LLVMBuildICmp(*a.builder, is_signed_integer(a.dtype) ? for_signed : for_unsigned, a.ir, b.ir, "");
  return {a.builder, ir, bool_, a.lanes};
}

Value cast(Value x, LLVMOpcode opcode, DType dtype) {
  return {x.builder, LLVMBuildCast(*x.builder, opcode, x.ir, x.builder->type(dtype, x.lanes), ""), dtype, x.lanes};
}

Value relabel(Value x, DType dtype) { return {x.builder, x.ir, dtype, x.lanes}; }

LLVMTypeRef ieee_half_type(Value x) { return LLVMVectorType(LLVMHalfTypeInContext(x.builder->context()), x.lanes); }

// Where the processor has no instruction for a half type, LLVM calls a helper that we cannot link, or crashes. So these
// are done in integers.

Value float16_bits_of(Value x) {
  const Value bits = cast(x, LLVMBitCast, uint32);
  const Value magnitude = bits & 0x7fffffff;
  const Value normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // Beside a half, the last place of a float32 is that of a subnormal float16.
  const Value subnormal = cast(cast(magnitude, LLVMBitCast, float32) + 0.5, LLVMBitCast, uint32) - 0x3f000000;
  const Value finite = select(magnitude < (113 << 23), subnormal, normal);
  const Value beyond = select(x != x, bits.like(0x7e00), bits.like(0x7c00));
  return convert(select(magnitude < (143 << 23), finite, beyond) | (bits >> 16 & 0x8000), uint16);
}

Value float16_from(Value narrow) {
  const Value bits = convert(narrow, uint32);
  const Value shifted = (bits & 0x7fff) << 13;
  const Value finite = cast(cast(shifted, LLVMBitCast, float32) * 0x1p112, LLVMBitCast, uint32);
  return cast(select(shifted < (31 << 23), finite, shifted | 0x7f800000) | (bits & 0x8000) << 16, LLVMBitCast, float16);
}

/// Rounds a float32 to a half type's bits.
Value round_to_bits(Value x, DType dtype) {
  if (dtype == float16 && !x.builder->converts_float16) return float16_bits_of(relabel(x, float32));
  if (dtype == float16)
    return cast(x.with(LLVMBuildFPTrunc(*x.builder, x.ir, ieee_half_type(x), "")), LLVMBitCast, uint16);
  const Value bits = cast(x, LLVMBitCast, uint32);
  return convert(select(x != x, bits | 0x400000, bits + 0x7fff + (bits >> 16 & 1)) >> 16, uint16);
}

/// Registers are then saved around a call inside the branch, rather than kept in memory everywhere.
void mark_as_rare(LLVMValueRef branch) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(branch));
  const auto weight = [&](unsigned times) {
    return LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), times, 0));
  };
  const std::string_view name = "branch_weights";
  std::array parts = {LLVMMDStringInContext2(context, name.data(), name.size()), weight(1), weight(1 << 20)};
  LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(context, "prof", 4),
                  LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts.data(), parts.size())));
}

void add_incoming(const Builder::State& phis, const Builder::State& values, LLVMBasicBlockRef from) {
  for (size_t i = 0; i < phis.size(); ++i) {
    LLVMValueRef value = values[i].ir;
    LLVMAddIncoming(phis[i].ir, &value, &from, 1);
  }
}

/// Processors divide integers only a lane at a time, unless the divisor is a constant. Doubles give the exact quotient.
bool divides_as_doubles(Value divisor) {
  return is_integer(divisor.dtype) && itemsize(divisor.dtype) <= 4 && divisor.lanes > 2 && !LLVMIsConstant(divisor.ir);
}

}  // namespace

Builder::Builder(LLVMModuleRef module, LLVMValueRef function)
    : module_(module), function_(function), ir_(LLVMCreateBuilderInContext(context())) {
  LLVMPositionBuilderAtEnd(ir_, new_block());
}

LLVMTypeRef Builder::element_type(DType dtype) const {
  if (is_floating(dtype))
    return dtype == float64 ? LLVMDoubleTypeInContext(context()) : LLVMFloatTypeInContext(context());
  return LLVMIntTypeInContext(context(), dtype == bool_ ? 1 : bit_width(dtype));
}

Value Builder::constant(Scalar value, int lanes) {
  std::vector<LLVMValueRef> elements(lanes, element_constant(*this, value));
  return {this, LLVMConstVector(elements.data(), lanes), value.dtype, lanes};
}

Value Builder::ramp(DType dtype, int lanes, int64_t step) {
  std::vector<LLVMValueRef> elements(lanes);
  for (int i = 0; i < lanes; ++i) elements[i] = element_constant(*this, Scalar::of(i * step).cast(dtype));
  return {this, LLVMConstVector(elements.data(), lanes), dtype, lanes};
}

Value Builder::from_scalar(LLVMValueRef scalar, DType dtype) {
  return {this, LLVMBuildInsertElement(ir_, LLVMGetPoison(type(dtype, 1)), scalar, int64_constant(0), ""), dtype, 1};
}

LLVMValueRef Builder::to_scalar(Value x) { return LLVMBuildExtractElement(ir_, x.ir, int64_constant(0), ""); }
LLVMValueRef Builder::int64_constant(int64_t value) const { return element_constant(*this, Scalar::of(value)); }

LLVMValueRef Builder::buffer(size_t i) {
  LLVMValueRef index = int64_constant(static_cast<int64_t>(i));
  return LLVMBuildLoad2(ir_, pointer_type(), LLVMBuildGEP2(ir_, pointer_type(), parameter(0), &index, 1, ""), "");
}

LLVMValueRef Builder::intrinsic(const char* name, std::initializer_list<LLVMTypeRef> overloads,
                                std::initializer_list<LLVMValueRef> arguments) {
  const unsigned id = LLVMLookupIntrinsicID(name, std::strlen(name));
  ensure(id != 0, "LLVM lacks an intrinsic");
  std::vector types(overloads);
  std::vector values(arguments);
  LLVMValueRef callee = LLVMGetIntrinsicDeclaration(module_, id, types.data(), types.size());
  return LLVMBuildCall2(ir_, LLVMGlobalGetValueType(callee), callee, values.data(), values.size(), "");
}

LLVMValueRef Builder::call(const std::string& name, std::vector<LLVMValueRef> arguments, LLVMTypeRef result) {
  std::vector<LLVMTypeRef> types;
  std::ranges::transform(arguments, std::back_inserter(types), LLVMTypeOf);
  LLVMTypeRef signature =
      LLVMFunctionType(result ? result : LLVMVoidTypeInContext(context()), types.data(), types.size(), 0);
  LLVMValueRef callee = LLVMGetNamedFunction(module_, name.c_str());
  return LLVMBuildCall2(ir_, signature, callee ? callee : LLVMAddFunction(module_, name.c_str(), signature),
                        arguments.data(), arguments.size(), "");
}

LLVMValueRef Builder::stack_slot(LLVMTypeRef type) {
  LLVMBasicBlockRef here = LLVMGetInsertBlock(ir_);
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function_);
  LLVMPositionBuilder(ir_, entry, LLVMGetFirstInstruction(entry));
  LLVMValueRef slot = LLVMBuildAlloca(ir_, type, "");
  LLVMPositionBuilderAtEnd(ir_, here);
  return slot;
}

Builder::State Builder::phis(const State& values, LLVMBasicBlockRef from) {
  State merged;
  for (const Value& value : values) merged.push_back(value.with(LLVMBuildPhi(ir_, LLVMTypeOf(value.ir), "")));
  add_incoming(merged, values, from);
  return merged;
}

Builder::State Builder::loop(LLVMValueRef begin, LLVMValueRef end, const State& initial,
                             FunctionRef<State(LLVMValueRef, const State&)> body) {
  return when(LLVMBuildICmp(ir_, LLVMIntSLT, begin, end, ""), initial, [&] {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(ir_);
    LLVMBasicBlockRef top = new_block();
    LLVMBuildBr(ir_, top);
    LLVMPositionBuilderAtEnd(ir_, top);
    const State counter = phis({Value{this, begin}}, before);
    const State state = phis(initial, before);
    State next = body(counter[0].ir, state);
    LLVMValueRef advanced = LLVMBuildNSWAdd(ir_, counter[0].ir, int64_constant(1), "");
    add_incoming(counter, {Value{this, advanced}}, LLVMGetInsertBlock(ir_));
    add_incoming(state, next, LLVMGetInsertBlock(ir_));
    LLVMBasicBlockRef after = new_block();
    LLVMBuildCondBr(ir_, LLVMBuildICmp(ir_, LLVMIntSLT, advanced, end, ""), top, after);
    LLVMPositionBuilderAtEnd(ir_, after);
    return next;
  });
}

Builder::State Builder::repeat(const State& initial, FunctionRef<LLVMValueRef(const State&)> condition,
                               FunctionRef<State(const State&)> body) {
  LLVMBasicBlockRef before = LLVMGetInsertBlock(ir_);
  LLVMBasicBlockRef top = new_block();
  LLVMBasicBlockRef taken = new_block();
  LLVMBasicBlockRef after = new_block();
  LLVMBuildBr(ir_, top);
  LLVMPositionBuilderAtEnd(ir_, top);
  State state = phis(initial, before);
  LLVMBuildCondBr(ir_, condition(state), taken, after);
  LLVMPositionBuilderAtEnd(ir_, taken);
  const State next = body(state);
  add_incoming(state, next, LLVMGetInsertBlock(ir_));
  LLVMBuildBr(ir_, top);
  LLVMPositionBuilderAtEnd(ir_, after);
  return state;
}

void Builder::return_if(LLVMValueRef condition, LLVMValueRef result) {
  LLVMBasicBlockRef taken = new_block();
  LLVMBasicBlockRef after = new_block();
  LLVMBuildCondBr(ir_, condition, taken, after);
  LLVMPositionBuilderAtEnd(ir_, taken);
  result ? LLVMBuildRet(ir_, result) : LLVMBuildRetVoid(ir_);
  LLVMPositionBuilderAtEnd(ir_, after);
}

Builder::State Builder::when(LLVMValueRef condition, const State& otherwise, FunctionRef<State()> change,
                             Frequency frequency) {
  if (LLVMIsAConstantInt(condition)) return LLVMConstIntGetZExtValue(condition) ? change() : otherwise;
  LLVMBasicBlockRef before = LLVMGetInsertBlock(ir_);
  LLVMBasicBlockRef taken = new_block();
  LLVMBasicBlockRef after = new_block();
  LLVMValueRef branch = LLVMBuildCondBr(ir_, condition, taken, after);
  if (frequency == rarely) mark_as_rare(branch);
  LLVMPositionBuilderAtEnd(ir_, taken);
  const State changed = change();
  LLVMBasicBlockRef last = LLVMGetInsertBlock(ir_);
  LLVMBuildBr(ir_, after);
  LLVMPositionBuilderAtEnd(ir_, after);
  State merged = phis(otherwise, before);
  add_incoming(merged, changed, last);
  return merged;
}

Value operator-(Value x) {
  return x.with(is_floating(x.dtype) ? LLVMBuildFNeg(*x.builder, x.ir, "") : LLVMBuildNeg(*x.builder, x.ir, ""));
}
Value operator~(Value x) { return x.with(LLVMBuildNot(*x.builder, x.ir, "")); }
Value operator+(Value a, Value b) { return binary(a, b, LLVMFAdd, LLVMAdd, LLVMAdd); }
Value operator-(Value a, Value b) { return binary(a, b, LLVMFSub, LLVMSub, LLVMSub); }
Value operator*(Value a, Value b) { return binary(a, b, LLVMFMul, LLVMMul, LLVMMul); }
Value operator/(Value a, Value b) {
  if (!divides_as_doubles(b)) return binary(a, b, LLVMFDiv, LLVMSDiv, LLVMUDiv);
  const Value quotient = convert(a, float64) / convert(b, float64);
  const LLVMOpcode truncation = is_signed_integer(a.dtype) ? LLVMFPToSI : LLVMFPToUI;
  return a.with(LLVMBuildCast(*a.builder, truncation, quotient.ir, LLVMTypeOf(a.ir), ""));
}
Value operator%(Value a, Value b) {
  return divides_as_doubles(b) ? a - a / b * b : binary(a, b, LLVMFRem, LLVMSRem, LLVMURem);
}
Value operator&(Value a, Value b) { return binary(a, b, LLVMAnd, LLVMAnd, LLVMAnd); }
Value operator|(Value a, Value b) { return binary(a, b, LLVMOr, LLVMOr, LLVMOr); }
Value operator^(Value a, Value b) { return binary(a, b, LLVMXor, LLVMXor, LLVMXor); }
Value operator<<(Value a, Value b) { return binary(a, b, LLVMShl, LLVMShl, LLVMShl); }
Value operator>>(Value a, Value b) { return binary(a, b, LLVMAShr, LLVMAShr, LLVMLShr); }
Value operator==(Value a, Value b) { return compare(a, b, LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ); }
Value operator!=(Value a, Value b) { return compare(a, b, LLVMRealUNE, LLVMIntNE, LLVMIntNE); }
Value operator<(Value a, Value b) { return compare(a, b, LLVMRealOLT, LLVMIntSLT, LLVMIntULT); }
Value operator<=(Value a, Value b) { return compare(a, b, LLVMRealOLE, LLVMIntSLE, LLVMIntULE); }

Value select(Value condition, Value a, Value b) {
  return a.with(LLVMBuildSelect(*a.builder, condition.ir, a.ir, b.ir, ""));
}

Value convert(Value x, DType dtype) {
  x = relabel(x, compute_dtype(x.dtype));
  if (x.dtype == dtype) return x;
  if (dtype == bool_) return x != 0;
  if (is_half(dtype)) return from_bits(round_to_bits(convert(x, float32), dtype), dtype);
  const bool is_signed = is_signed_integer(x.dtype);
  if (is_floating(dtype)) {
    return cast(x,
                is_floating(x.dtype) ? dtype == float64 ? LLVMFPExt : LLVMFPTrunc
                : is_signed          ? LLVMSIToFP
                                     : LLVMUIToFP,
                dtype);
  }
  LLVMTypeRef type = x.builder->type(dtype, x.lanes);
  const char* saturating = is_unsigned(dtype) ? "llvm.fptoui.sat" : "llvm.fptosi.sat";
  return relabel(x.with(is_floating(x.dtype) ? x.builder->intrinsic(saturating, {type, LLVMTypeOf(x.ir)}, {x.ir})
                                             : LLVMBuildIntCast2(*x.builder, x.ir, type, is_signed, "")),
                 dtype);
}

Value bitcast(Value x, DType dtype) { return from_bits(to_bits(x), dtype); }

Value to_bits(Value x) {
  if (x.dtype == bool_) return convert(x, uint8);
  if (x.dtype == bfloat16) return convert(cast(x, LLVMBitCast, uint32) >> 16, uint16);
  return x.dtype == float16 ? round_to_bits(x, float16) : cast(x, LLVMBitCast, integer_dtype(itemsize(x.dtype), false));
}

Value from_bits(Value bits, DType dtype) {
  if (dtype == bool_) return bits != 0;
  if (dtype == bfloat16) return cast(convert(bits, uint32) << 16, LLVMBitCast, dtype);
  if (dtype == float16 && !bits.builder->converts_float16) return float16_from(relabel(bits, uint16));
  if (dtype == float16)
    return cast(bits.with(LLVMBuildBitCast(*bits.builder, bits.ir, ieee_half_type(bits), "")), LLVMFPExt, dtype);
  return cast(bits, LLVMBitCast, dtype);
}

Value pick_lanes(Value a, Value b, std::span<const int> picks) {
  LLVMTypeRef index = a.builder->element_type(int32);
  std::vector<LLVMValueRef> mask;
  for (const int pick : picks) mask.push_back(pick < 0 ? LLVMGetPoison(index) : LLVMConstInt(index, pick, 0));
  LLVMValueRef ir = LLVMBuildShuffleVector(*a.builder, a.ir, b.ir, LLVMConstVector(mask.data(), mask.size()), "");
  return {a.builder, ir, a.dtype, static_cast<int>(picks.size())};
}

Value lanes_of(Value x, int first, int count) {
  std::vector<int> picks(count);
  for (int i = 0; i < count; ++i) picks[i] = std::min(first + i, x.lanes);
  return first == 0 && count == x.lanes ? x : pick_lanes(x, x.like(0), picks);
}

Value splat(Value x, int lanes) { return x.lanes >= lanes ? x : pick_lanes(x, x, std::vector(lanes, 0)); }

LLVMValueRef any_lane(Value condition) {
  return condition.builder->intrinsic("llvm.vector.reduce.or", {LLVMTypeOf(condition.ir)}, {condition.ir});
}

}  // namespace ramie::detail::cpu
