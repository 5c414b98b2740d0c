#pragma once

#include "backends/cpu/codegen/elements.h"
#include "ir/program.h"

namespace ramie::detail::cpu {

/// The result of a first-order node other than a gather or a scatter.
Elements emit_small_op(const Registers& registers, const Program& program, const Node& node,
                       const std::vector<Elements>& operands);

/// These two index an array in memory.
Elements emit_gather(const Registers& registers, const Program& program, const Node& node, LLVMValueRef table,
                     const Elements& indices);
void emit_scatter(const Registers& registers, const Program& program, const Node& node, LLVMValueRef table,
                  const Elements& indices, const Elements& updates);

}  // namespace ramie::detail::cpu
