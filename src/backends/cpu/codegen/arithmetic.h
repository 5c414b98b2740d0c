#pragma once

#include "backends/cpu/codegen/value.h"
#include "ir/primitive.h"

namespace ramie::detail::cpu {

/// The code of an elementwise primitive, with a result of `dtype`. It means what kernels/scalar.h says: where there is
/// no vector code for a primitive, it calls that.
Value emit_elementwise(Primitive primitive, DType dtype, std::span<const Value> operands);

/// sum + multiply_pairs(a, b), on a processor with AVX-512 BF16, which takes subnormal numbers for zeros.
Value add_pair_products(Value a, Value b, Value sum);

/// The function that such code calls, and the name by which it does.
void run_arithmetic_loop(int64_t primitive, int64_t dtype, const void* a, const void* b, void* result, int64_t count);
inline constexpr const char* kArithmeticLoopSymbol = "ramie_arithmetic_loop";

}  // namespace ramie::detail::cpu
