#pragma once

#include "core/ir/program.h"

// Dead-code removal, which reaches into sub-programs and drops the operands, results and carries that nothing needs.
//
//   (x, y) { a = sin x; b = exp y; return a, b }   with outputs {1, 0}   becomes   (x) { a = sin x; return a }

namespace ramie::detail {

enum class Effects : bool { drop, keep };

/// The inputs from which the marked outputs, and the effects if they are kept, are computed.
Mask needed_inputs(const Program& program, const Mask& outputs, Effects effects = Effects::keep);

/// The program with only the marked inputs, which must include the needed ones, and only the marked outputs.
ProgramPtr prune(const Program& program, const Mask& inputs, const Mask& outputs, Effects effects = Effects::keep);

/// The program with the same inputs and outputs, and no dead node.
ProgramPtr prune(const Program& program, Effects effects = Effects::keep);

}  // namespace ramie::detail
