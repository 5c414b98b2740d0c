#include <numbers>

#include "core/tracing/complex/parts.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

constexpr int64_t kLongestDirect = 64;

/// exp(2 pi i steps / period), for integers.
Array turns(const Array& steps, int64_t period, DType dtype) {
  const Array nearest = (steps + period / 2) % period - period / 2;
  return polar(1, astype(nearest, real_dtype(dtype)) * (2 * std::numbers::pi / static_cast<double>(period)));
}

Array transformed_rows(const Array& x, int sign);

/// Bluestein's: with k n = (k² + n² - (k - n)²) / 2 it is a convolution, which any longer transform can do.
Array by_convolution(const Array& x, int sign) {
  const int64_t n = x.shape(-1);
  const auto longer = static_cast<int64_t>(std::bit_ceil<size_t>(2 * n));
  const Array k = arange(longer, int64);
  const Array chirp = turns(sign * square(minimum(k, longer - k)), 2 * n, x.dtype());
  const Array own = chirp[Slice{0, n}];
  const Array spectrum =
      transformed_rows(pad(x * own, {{}, {0, longer - n}}), -1) * transformed_rows(expand_dims(conj(chirp), 0), -1);
  return transformed_rows(spectrum, 1)[{Slice{}, Slice{0, n}}] * own / longer;
}

/// Cooley and Tukey's, of a matrix.
Array transformed_rows(const Array& x, int sign) {
  const int64_t rows = x.shape(0), n = x.shape(1);
  int64_t radix = std::min(n, kLongestDirect);
  while (n % radix != 0) --radix;
  if (radix == 1) return n == 1 ? x : by_convolution(x, sign);
  const Array k = expand_dims(sign * arange(radix, int64), 1);
  const Array first =
      einsum("kj,bjr->bkr", {turns(k * arange(radix, int64), radix, x.dtype()), reshape(x, {rows, radix, n / radix})});
  if (radix == n) return reshape(first, {rows, n});
  const Array rest = transformed_rows(
      reshape(first * turns(k * arange(n / radix, int64), n, x.dtype()), {rows * radix, n / radix}), sign);
  return reshape(swapaxes(reshape(rest, {rows, radix, n / radix}), 1, 2), {rows, n});
}

}  // namespace

Array fft_by_products(const attr::Fft& how, const Array& x) {
  Array y = astype(x, complex_dtype(x.dtype()));
  for (const int64_t axis : how.axes) {
    const bool is_halved = how.real && axis == how.axes.back();
    y = moveaxis(y, axis, -1);
    if (is_halved && how.inverse)
      y = concatenate({y, conj(flip(y[{ellipsis, Slice{1, (how.length + 1) / 2}}], -1))}, -1);
    y = reshape(transformed_rows(reshape(y, {y.size() / y.shape(-1), y.shape(-1)}), how.inverse ? 1 : -1), y.shape());
    y = moveaxis(is_halved && !how.inverse ? y[{ellipsis, Slice{0, how.length / 2 + 1}}] : y, -1, axis);
  }
  return how.real && how.inverse ? real(y) * how.scale : y * how.scale;
}

}  // namespace ramie::detail
