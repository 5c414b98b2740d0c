#pragma once

#include <array>

#include "core/ir/scalar/code.h"

namespace ramie::detail::cpu {

/// One instruction of a formula, on arrays of elements that are named by their slots.
struct ArrayInstruction {
  void (*run)(const ArrayInstruction& self, void* const* slots, int64_t count);
  std::array<std::uint16_t, 3> operands = {};
  std::uint16_t result = 0;
  void* function = nullptr;  ///< Of a call.
};

/// With no slots yet. The operands have the dtype `from`, but for conditions.
ArrayInstruction array_instruction(const scalar::Instruction& instruction, DType from);

}  // namespace ramie::detail::cpu
