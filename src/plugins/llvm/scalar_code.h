#pragma once

#include "core/ir/primitive.h"
#include "core/ir/scalar/code.h"
#include "plugins/llvm/value.h"

namespace ramie::detail::cpu {

/// The formula of an elementwise primitive, on every lane, with a result of `dtype`.
Value emit_elementwise(Primitive primitive, DType dtype, std::span<const Value> operands);

/// A walk, for the items from `begin` up to `end`.
void emit_walk(Builder& builder, const scalar::Code& code, std::span<const LLVMValueRef> buffers, LLVMValueRef begin,
               LLVMValueRef end);

/// sum + multiply_pairs(a, b), on a processor with AVX-512 BF16, which takes subnormal numbers for zeros.
Value add_pair_products(Value a, Value b, Value sum);

}  // namespace ramie::detail::cpu
