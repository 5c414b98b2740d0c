#pragma once

#include "runtime/backend.h"

namespace ramie::detail::cpu {

/// The three tensors of a convolution, whichever of them is being computed.
struct Convolution {
  const attr::Convolution& how;
  Tensor image, kernel, output;
};

/// Runs a float32 convolution by oneDNN. False, with nothing done, if oneDNN has none of that shape.
bool convolve_by_onednn(const Convolution& convolution);

}  // namespace ramie::detail::cpu
