#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

/// The making of a layout that kernels read, such as a factor's panels, out of one input alone.
struct Packing {
  size_t input;
  ProgramPtr program;
};

struct Prepacked {
  ProgramPtr program;  ///< It takes the result of each packing as one more input.
  std::vector<Packing> packings;
};

/// For each input of a program that has been through the passes, whether it has a packing that is worth keeping.
Mask packed_inputs(const Program& program);

/// Takes those of the marked inputs out of the program.
Prepacked without_packings(const Program& program, const Mask& inputs);

}  // namespace ramie::detail
