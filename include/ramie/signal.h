#pragma once

#include "ramie/ops/layout.h"

namespace ramie::signal {

/// Which outputs of a convolution to keep: all, as many as the first operand has, or those that need no padding.
enum class Extent : unsigned char { full, same, valid };

/// Of two arrays of one rank, along all their axes.
Array convolve(const Operand& x, const Operand& y, Extent extent = Extent::full);
/// The same by Fourier transforms, which is quicker if both are long. The other axes broadcast.
Array fftconvolve(const Operand& x, const Operand& y, Extent extent = Extent::full, const Axes& axes = {});

/// x less the line that fits it best along an axis.
Array detrend(const Operand& x, std::int64_t axis = -1);

/// The stretches of the last axis that begin `hop` apart, along a new last axis.
Array frames(const Operand& x, std::int64_t length, std::int64_t hop);
/// Its transpose, which adds them up again.
Array overlap_add(const Operand& frames, std::int64_t hop);

}  // namespace ramie::signal
