#pragma once

#include "support/compare.h"

namespace ramie::testing {

/// A function of float arrays that is fixed by its seed and its arguments' shapes: random operations, loops, branches
/// and transforms, nested. Its values stay near 1, and it is differentiable almost everywhere.
struct RandomProgram {
  unsigned seed;
  int depth = 2;
  bool plain = false;  ///< The same function, without its checkpoints and regions.

  Inputs inputs(DType dtype) const;
  Inputs operator()(const Inputs& inputs) const;
};

}  // namespace ramie::testing
