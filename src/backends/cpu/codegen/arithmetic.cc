#include "backends/cpu/codegen/arithmetic.h"

#include <numeric>
#include <optional>

#include "backends/cpu/codegen/math.h"
#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/threefry.h"

namespace ramie::detail::cpu {
namespace {

using P = Primitive;

Value call_precompiled(Primitive primitive, Value a, Value b) {
  Builder& builder = *a.builder;
  const auto spill = [&](Value x) {
    LLVMValueRef slot = builder.stack_slot(LLVMTypeOf(x.ir));
    LLVMBuildStore(builder, x.ir, slot);
    return slot;
  };
  LLVMValueRef in_and_out = spill(a);
  builder.call(kArithmeticLoopSymbol,
               {builder.int64_constant(static_cast<int>(primitive)), builder.int64_constant(static_cast<int>(a.dtype)),
                in_and_out, is_unary(primitive) ? in_and_out : spill(b), in_and_out, builder.int64_constant(a.lanes)});
  return a.with(LLVMBuildLoad2(builder, LLVMTypeOf(a.ir), in_and_out, ""));
}

Value trigonometric(Primitive primitive, Value x) {
  const Value usual = primitive == P::sin ? math::sin(x) : math::cos(x);
  const Value far = apply("llvm.fabs", x) > math::kLargestAngle;
  // Only the lanes that are far take the slow result, so that a value does not depend on its neighbours.
  return x.builder->when(
      any_lane(far), {usual},
      [&]() -> Builder::State { return {select(far, call_precompiled(primitive, x, x), usual)}; }, Builder::rarely)[0];
}

std::optional<Value> real_function(Primitive primitive, Value x) {
  switch (primitive) {
    case P::abs: return apply("llvm.fabs", x);
    case P::floor: return apply("llvm.floor", x);
    case P::ceil: return apply("llvm.ceil", x);
    case P::round: return apply("llvm.nearbyint", x);
    case P::sqrt: return apply("llvm.sqrt", x);
    case P::rsqrt: return 1 / apply("llvm.sqrt", x);
    case P::exp: return math::exp(x);
    case P::expm1: return math::expm1(x);
    case P::log: return math::log(x);
    case P::log1p: return math::log1p(x);
    case P::logistic: return math::logistic(x);
    case P::tanh: return math::tanh(x);
    case P::sin:
    case P::cos: return trigonometric(primitive, x);
    default: break;
  }
  if (x.dtype != float32) return {};
  switch (primitive) {
    case P::erf: return math::erf(x);
    case P::erfc: return math::erfc(x);
    case P::erfinv: return math::erfinv(x);
    default: return {};
  }
}

Value threefry(Value key, Value counter) {
  const auto halves = [](Value pair) { return std::array{convert(pair >> 32, uint32), convert(pair, uint32)}; };
  const auto [high, low] = threefry_block(halves(key), halves(counter),
                                          [](Value x, int bits) { return apply("llvm.fshl", x, x, x.like(bits)); });
  return convert(high, uint64) << 32 | convert(low, uint64);
}

std::optional<Value> integer_function(Primitive primitive, Value a, Value b) {
  const bool is_signed = is_signed_integer(a.dtype);
  const auto would_trap = [&] { return is_signed ? (b == 0) | (b == -1) : b == 0; };
  const auto safe_divisor = [&] { return select(would_trap(), b.like(1), b); };
  const auto within_width = [&] { return to_bits(b) < bit_width(a.dtype); };
  switch (primitive) {
    case P::abs: return select(a < 0, -a, a);
    case P::floor:
    case P::ceil:
    case P::round: return a;
    case P::truncate_divide: return select(b == 0, a.like(-1), select(would_trap(), -a, a / safe_divisor()));
    case P::fmod: return a % safe_divisor();
    case P::bitwise_not: return ~a;
    case P::bitwise_and: return a & b;
    case P::bitwise_or: return a | b;
    case P::bitwise_xor: return a ^ b;
    case P::left_shift: return select(within_width(), a << b, a.like(0));
    case P::right_shift: return select(within_width(), a >> b, is_signed ? a >> (bit_width(a.dtype) - 1) : a.like(0));
    case P::threefry: return threefry(a, b);
    default: return {};
  }
}

Value arithmetic(Primitive primitive, Value a, Value b) {
  const auto is_nan = [&] { return a != a; };
  switch (primitive) {
    case P::negative: return -a;
    case P::sign: return select(a > 0, a.like(1), select(a < 0, a.like(-1), a));
    case P::add: return a + b;
    case P::subtract: return a - b;
    case P::multiply: return a * b;
    case P::divide: return a / b;
    case P::maximum: return select(is_nan(), a, select(a > b, a, b));
    case P::minimum: return select(is_nan(), a, select(a < b, a, b));
    case P::equal: return a == b;
    case P::not_equal: return a != b;
    case P::less: return a < b;
    case P::less_equal: return a <= b;
    default: break;
  }
  const std::optional<Value> result =
      is_floating(a.dtype) ? real_function(primitive, a) : integer_function(primitive, a, b);
  return result ? *result : call_precompiled(primitive, a, b);
}

Value multiply_pairs(Value a, Value b) {
  const auto low = [](Value pair) { return bitcast(bitcast(pair, uint32) << 16, float32); };
  const auto high = [](Value pair) { return bitcast(bitcast(pair, uint32) >> 16 << 16, float32); };
  return multiply_add(low(a), low(b), high(a) * high(b));
}

}  // namespace

Value add_pair_products(Value a, Value b, Value sum) {
  constexpr int kLanes = 16;
  if (sum.lanes < kLanes) return sum + multiply_pairs(a, b);
  Builder& builder = *sum.builder;
  if (sum.lanes == kLanes) {
    LLVMTypeRef halves = LLVMVectorType(LLVMBFloatTypeInContext(builder.context()), 2 * kLanes);
    return sum.with(builder.intrinsic(
        "llvm.x86.avx512bf16.dpbf16ps.512", {},
        {sum.ir, LLVMBuildBitCast(builder, a.ir, halves, ""), LLVMBuildBitCast(builder, b.ir, halves, "")}));
  }
  const auto half_from = [&, count = sum.lanes / 2](int first) {
    return add_pair_products(lanes_of(a, first, count), lanes_of(b, first, count), lanes_of(sum, first, count));
  };
  std::vector<int> all(sum.lanes);
  std::iota(all.begin(), all.end(), 0);
  return pick_lanes(half_from(0), half_from(sum.lanes / 2), all);
}

Value emit_elementwise(Primitive primitive, DType dtype, std::span<const Value> operands) {
  const Value first = operands.front();
  if (primitive == P::select) return select(first, operands[1], operands[2]);
  if (primitive == P::multiply_add) return multiply_add(first, operands[1], operands[2]);
  if (primitive == P::multiply_pairs) return multiply_pairs(first, operands[1]);
  if (primitive == P::materialize) return first;
  if (primitive == P::convert) return convert(first, dtype);
  if (primitive == P::bitcast) return bitcast(first, dtype);
  const DType wide = compute_dtype(first.dtype);
  return convert(arithmetic(primitive, convert(first, wide), convert(operands.back(), wide)), dtype);
}

void run_arithmetic_loop(int64_t primitive, int64_t dtype, const void* a, const void* b, void* result, int64_t count) {
  arithmetic_loop(static_cast<Primitive>(primitive), static_cast<DType>(dtype))(a, b, result, count);
}

}  // namespace ramie::detail::cpu
