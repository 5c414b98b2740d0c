#pragma once

#include "support/compare.h"

namespace ramie::testing {

/// A random function of one array of many rows and one of weights, made of what models are made of. Its values are
/// large enough for the passes that leave small programs alone.
struct RowProgram {
  unsigned seed;

  Inputs inputs(DType dtype) const;
  Inputs operator()(const Inputs& inputs) const;
};

}  // namespace ramie::testing
