#pragma once

#include <optional>

#include "ramie/ops/layout.h"

/// Discrete Fourier transforms of any length, with NumPy's conventions. Other dtypes become complex64 or complex128.
namespace ramie::fft {

/// Which direction is divided by the length. With `ortho`, each is divided by its root.
enum class Norm : unsigned char { backward, ortho, forward };

struct Options {
  Axes axes = -1;    ///< `Axes()` is all of them.
  Shape sizes = {};  ///< Of the signal along each, which is cut or padded with zeros.
  Norm norm = Norm::backward;
};

Array fft(const Operand& x, const Options& options = {});
Array ifft(const Operand& x, const Options& options = {});
/// Of a real signal: along the last of the axes, only the frequencies that are not negative.
Array rfft(const Operand& x, const Options& options = {});
/// Its inverse. A signal of odd length needs `sizes`.
Array irfft(const Operand& x, const Options& options = {});
/// The cosine transform of type 2, and its inverse.
Array dct(const Operand& x, const Options& options = {});
Array idct(const Operand& x, const Options& options = {});

/// The frequencies of `fft` and of `rfft`, for n samples that are `spacing` apart.
Array fftfreq(std::int64_t n, const Operand& spacing = 1, std::optional<DType> dtype = {});
Array rfftfreq(std::int64_t n, const Operand& spacing = 1, std::optional<DType> dtype = {});
/// Moves the frequency 0 to the middle, and back.
Array fftshift(const Operand& x, const Axes& axes = {});
Array ifftshift(const Operand& x, const Axes& axes = {});

}  // namespace ramie::fft
