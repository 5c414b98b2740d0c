#include "ramie/fft.h"

#include <numbers>

#include "core/ops/positions.h"

namespace ramie::fft {

using namespace detail;

namespace {

/// The axes, and the signal's size along each.
std::pair<Shape, Shape> extent_of(const Array& x, const Options& options, bool is_half_spectrum = false) {
  const Shape axes = resolve(options.axes, x.ndim());
  Shape sizes = options.sizes.empty() ? pick(x.shape(), axes) : options.sizes;
  if (is_half_spectrum && options.sizes.empty() && !axes.empty()) sizes.back() = 2 * (sizes.back() - 1);
  if (sizes.size() != axes.size() || std::ranges::any_of(sizes, [](int64_t size) { return size < 1; }))
    fail("needs a positive size for each of the axes {} of {}, not {}", to_string(axes), type_name(x),
         to_string(sizes));
  return {axes, sizes};
}

Array resized(const Array& x, const Shape& axes, const Shape& sizes) {
  std::vector<PadWidth> widths(x.ndim());
  for (size_t i = 0; i < axes.size(); ++i) widths[axes[i]].after = sizes[i] - x.shape()[axes[i]];
  return pad(x, widths);
}

Array fourier(const char* name, const Operand& x, const Options& options, bool inverse, bool real) {
  const Scope scope(name, x.where);
  auto [axes, sizes] = extent_of(x, options, real && inverse);
  if (real && axes.empty()) fail("needs an axis");
  const DType dtype =
      real && !inverse ? compute_dtype(floating(weak_dtype(x)).dtype) : complex_dtype(inexact(weak_dtype(x)).dtype);
  if (axes.empty()) return astype(x, dtype);
  const auto count = static_cast<double>(product(sizes));
  const double scale = options.norm == Norm::ortho                   ? 1 / std::sqrt(count)
                       : (options.norm == Norm::backward) == inverse ? 1 / count
                                                                     : 1;
  const attr::Fft how{axes, inverse, real, sizes.back(), scale};
  if (real && inverse) sizes.back() = sizes.back() / 2 + 1;
  return bind({Primitive::fft, how}, {resized(astype(x, dtype), axes, sizes)});
}

/// Both directions are one transform of twice the length, with each term turned by a quarter of its step.
Array cosine_transform(const char* name, const Operand& x, const Options& options, bool inverse) {
  const Scope scope(name, x.where);
  if (is_complex(x.dtype()))
    return make_complex(cosine_transform(name, real(x), options, inverse),
                        cosine_transform(name, imag(x), options, inverse));
  const auto [axes, sizes] = extent_of(x, options);
  Array y = resized(widened(as_floating(x)), axes, sizes);
  for (const int64_t axis : axes) {
    const int64_t n = y.shape(axis);
    const auto length = static_cast<double>(n);
    const Array k = iota(y.dtype(), n, y.ndim() - 1 - axis);
    const Array turn = polar(1, k * (std::numbers::pi / (2 * length)));
    const Array plain = options.norm == Norm::forward ? 0.5 / length : 1;
    const Array scale = options.norm == Norm::ortho ? rsqrt(where(k == 0, 4, astype(2, y.dtype())) * length) : plain;
    y = inverse ? along(irfft(y * turn / scale, {axis, {2 * n}}), axis, {0, n})
                : 2 * scale * real(along(rfft(y, {axis, {2 * n}}), axis, {0, n}) * conj(turn));
  }
  return narrowed(y, floating(weak_dtype(x)));
}

Array frequencies(const Array& steps, int64_t n, const Array& spacing, std::optional<DType> dtype) {
  if (n < 1 || spacing.ndim() > 0) fail("needs a positive count and one spacing, not {} and {}", n, type_name(spacing));
  return astype(steps / (astype(spacing, float64) * n), dtype.value_or(default_float()));
}

Array rolled_by_half(const Operand& x, const Axes& axes, int64_t direction) {
  const Scope scope("fft::fftshift", x.where);
  Array y = x;
  for (const int64_t axis : resolve(axes, x.ndim())) y = roll(y, direction * (x.shape(axis) / 2), axis);
  return y;
}

}  // namespace

Array fft(const Operand& x, const Options& options) { return fourier("fft::fft", x, options, false, false); }
Array ifft(const Operand& x, const Options& options) { return fourier("fft::ifft", x, options, true, false); }
Array rfft(const Operand& x, const Options& options) { return fourier("fft::rfft", x, options, false, true); }
Array irfft(const Operand& x, const Options& options) { return fourier("fft::irfft", x, options, true, true); }
Array dct(const Operand& x, const Options& options) { return cosine_transform("fft::dct", x, options, false); }
Array idct(const Operand& x, const Options& options) { return cosine_transform("fft::idct", x, options, true); }

Array fftfreq(int64_t n, const Operand& spacing, std::optional<DType> dtype) {
  const Scope scope("fft::fftfreq", spacing.where);
  const Array k = arange(n, float64);
  return frequencies(where(2 * k < n, k, k - n), n, spacing, dtype);
}

Array rfftfreq(int64_t n, const Operand& spacing, std::optional<DType> dtype) {
  const Scope scope("fft::rfftfreq", spacing.where);
  return frequencies(arange(n / 2 + 1, float64), n, spacing, dtype);
}

Array fftshift(const Operand& x, const Axes& axes) { return rolled_by_half(x, axes, 1); }
Array ifftshift(const Operand& x, const Axes& axes) { return rolled_by_half(x, axes, -1); }

}  // namespace ramie::fft
