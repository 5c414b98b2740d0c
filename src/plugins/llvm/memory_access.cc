#include "plugins/llvm/memory_access.h"

#include <bit>

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kLine = 64;

DType word_of(const Access& access) { return word_dtype(access.dtype); }

LLVMValueRef pointer_to(Builder& builder, const Access& access, LLVMValueRef position) {
  return LLVMBuildGEP2(builder, builder.element_type(word_of(access)), access.buffer, &position, 1, "");
}

LLVMValueRef alignment_of(Builder& builder, const Access& access) {
  return LLVMConstInt(builder.element_type(int32), itemsize(access.dtype), 0);
}

Value positions_of(Builder& builder, const Access& access, int lanes) {
  const Value regular =
      splat(builder.from_scalar(access.first, int64), lanes) + builder.ramp(int64, lanes, access.step);
  return access.offsets ? regular + lanes_of(*access.offsets, 0, lanes) : regular;
}

/// Whether so many lanes go as part of a wider vector, rather than in three pieces or more.
bool is_masked(const Builder& builder, int lanes) {
  return builder.has_masks && std::popcount(static_cast<unsigned>(lanes)) > 2;
}
int whole_lanes(int lanes) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(lanes))); }

Value masked_load(Builder& builder, const Access& access, Value mask) {
  LLVMTypeRef type = builder.type(word_of(access), mask.lanes);
  LLVMValueRef ir = builder.intrinsic(
      "llvm.masked.load", {type, builder.pointer_type()},
      {pointer_to(builder, access, access.first), alignment_of(builder, access), mask.ir, LLVMConstNull(type)});
  return {&builder, ir, word_of(access), mask.lanes};
}

Value load_words(Builder& builder, const Access& access, int lanes) {
  LLVMTypeRef type = builder.type(word_of(access), lanes);
  const auto words = [&](LLVMValueRef ir) { return Value{&builder, ir, word_of(access), lanes}; };
  const auto load_at = [&](LLVMTypeRef loaded, LLVMValueRef position) {
    LLVMValueRef load = LLVMBuildLoad2(builder, loaded, pointer_to(builder, access, position), "");
    LLVMSetAlignment(load, itemsize(access.dtype));
    return load;
  };
  const bool contiguous = !access.offsets && (access.step == 1 || lanes == 1);
  if (contiguous && access.bound == 0 && is_masked(builder, lanes))
    return masked_load(builder, access, builder.ramp(int32, whole_lanes(lanes), 1) < lanes);
  if (contiguous && access.bound == 0) return words(load_at(type, access.first));

  Value positions = positions_of(builder, access, lanes);
  if (access.bound != 0) {
    const Value inside = bitcast(positions, uint64) < access.bound;
    if (contiguous && lanes > 1) return masked_load(builder, access, inside);
    positions = select(inside, positions, positions.like(0));
  }
  // A lane at a time, which on most processors is as fast as their gather instruction.
  LLVMValueRef gathered = LLVMGetPoison(type);
  for (int lane = 0; lane < lanes; ++lane) {
    LLVMValueRef index = builder.int64_constant(lane);
    LLVMValueRef position = access.offsets || access.bound != 0
                                ? LLVMBuildExtractElement(builder, positions.ir, index, "")
                                : LLVMBuildAdd(builder, access.first, builder.int64_constant(lane * access.step), "");
    gathered = LLVMBuildInsertElement(builder, gathered, load_at(LLVMGetElementType(type), position), index, "");
  }
  return words(gathered);
}

}  // namespace

Value emit_load(Builder& builder, const Access& access) {
  if (access.step == 0 && !access.offsets) return from_bits(load_words(builder, access, 1), access.dtype);
  return from_bits(lanes_of(load_words(builder, access, access.active), 0, access.lanes), access.dtype);
}

void emit_store(const Access& access, Value value) {
  Builder& builder = *value.builder;
  const Value words = to_bits(splat(value, access.lanes));
  // LLVM 19 cannot select a widened register of which only half is stored.
  const bool has_half_register = builder.has_masks && access.active * itemsize(access.dtype) > kLine &&
                                 access.active != whole_lanes(access.active);
  if (access.step == 1 && (has_half_register || is_masked(builder, access.active))) {
    const Value all = lanes_of(words, 0, whole_lanes(access.active));
    const Value mask = builder.ramp(int32, all.lanes, 1) < access.active;
    builder.intrinsic("llvm.masked.store", {LLVMTypeOf(all.ir), builder.pointer_type()},
                      {all.ir, pointer_to(builder, access, access.first), alignment_of(builder, access), mask.ir});
    return;
  }
  const int run = access.step == 1 ? access.active : 1;
  for (int lane = 0; lane < access.active; lane += run) {
    LLVMValueRef position = LLVMBuildAdd(builder, access.first, builder.int64_constant(lane * access.step), "");
    LLVMSetAlignment(LLVMBuildStore(builder, lanes_of(words, lane, run).ir, pointer_to(builder, access, position)),
                     itemsize(access.dtype));
  }
}

void emit_streaming_store(const Access& access, Value value) {
  if (access.step != 1 || access.active != access.lanes || access.lanes * itemsize(access.dtype) % kLine != 0)
    return emit_store(access, value);
  Builder& builder = *value.builder;
  LLVMValueRef pointer = pointer_to(builder, access, access.first);
  const Value address =
      builder.from_scalar(LLVMBuildPtrToInt(builder, pointer, builder.element_type(int64), ""), int64);
  const Value is_aligned = (address & (kLine - 1)) == 0;
  builder.when(builder.to_scalar(is_aligned), {}, [&]() -> Builder::State {
    LLVMValueRef store = LLVMBuildStore(builder, to_bits(splat(value, access.lanes)).ir, pointer);
    LLVMSetAlignment(store, kLine);
    LLVMValueRef one = LLVMConstInt(builder.element_type(int32), 1, 0);
    const std::string_view hint = "nontemporal";
    LLVMSetMetadata(store, LLVMGetMDKindIDInContext(builder.context(), hint.data(), hint.size()),
                    LLVMMDNodeInContext(builder.context(), &one, 1));
    return {};
  });
  builder.when(
      builder.to_scalar(~is_aligned), {},
      [&]() -> Builder::State {
        emit_store(access, value);
        return {};
      },
      Builder::rarely);
}

}  // namespace ramie::detail::cpu
