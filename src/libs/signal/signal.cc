#include "ramie/signal.h"

#include "core/ops/positions.h"
#include "ramie/fft.h"

namespace ramie::signal {

using namespace detail;

namespace {

/// How many of a full convolution's outputs are dropped at each end of the axes.
std::vector<PadWidth> trimming(const Array& x, const Array& y, const Shape& axes, Extent extent) {
  if (x.ndim() != y.ndim() || x.size() == 0 || y.size() == 0)
    fail("needs arrays of one rank, with elements, not {} and {}", type_name(x), type_name(y));
  const auto covers = [&](const Array& a, const Array& b) {
    return std::ranges::all_of(axes, [&](int64_t i) { return a.shape(i) >= b.shape(i); });
  };
  if (extent == Extent::valid && !covers(x, y) && !covers(y, x))
    fail("neither of {} and {} is as large as the other", type_name(x), type_name(y));
  std::vector<PadWidth> widths(x.ndim());
  for (const int64_t axis : axes) {
    const int64_t extra = y.shape(axis) - 1, overlap = std::min(x.shape(axis), y.shape(axis)) - 1;
    if (extent != Extent::full)
      widths[axis] = extent == Extent::same ? PadWidth{-(extra / 2), extra / 2 - extra} : PadWidth{-overlap, -overlap};
  }
  return widths;
}

/// The least from there up with no prime factor beyond 5.
int64_t quick_length(int64_t least) {
  for (int64_t length = least;; ++length) {
    int64_t rest = length;
    for (const int prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return length;
  }
}

}  // namespace

Array convolve(const Operand& x, const Operand& y, Extent extent) {
  const Scope scope("signal::convolve", x.where);
  const std::vector<PadWidth> widths = trimming(x, y, range(0, x.ndim()), extent);
  const auto [image, kernel] = x.size() >= y.size() ? std::pair<Array, Array>{x, y} : std::pair<Array, Array>{y, x};
  ExplicitPadding padding;
  for (int64_t axis = 0; axis < x.ndim(); ++axis)
    padding.emplace_back(kernel.shape(axis) - 1 + widths[axis].before, kernel.shape(axis) - 1 + widths[axis].after);
  return squeeze(conv(expand_dims(image, {0, -1}), expand_dims(flip(kernel), {-2, -1}), {.padding = padding}), {0, -1});
}

Array fftconvolve(const Operand& x, const Operand& y, Extent extent, const Axes& axes) {
  const Scope scope("signal::fftconvolve", x.where);
  const auto [a, b] = as_inexacts(x, y);
  const Shape own = resolve(axes, x.ndim());
  std::vector<PadWidth> widths = trimming(x, y, own, extent);
  if (own.empty()) return a * b;
  fft::Options options{own};
  for (const int64_t axis : own) {
    const int64_t length = x.shape(axis) + y.shape(axis) - 1;
    options.sizes.push_back(quick_length(length));
    widths[axis].after -= options.sizes.back() - length;
  }
  const auto [forward, inverse] =
      is_complex(a.dtype()) ? std::pair{&fft::fft, &fft::ifft} : std::pair{&fft::rfft, &fft::irfft};
  return astype(pad(inverse(forward(a, options) * forward(b, options), options), widths), a.dtype());
}

Array detrend(const Operand& x, int64_t axis) {
  const Scope scope("signal::detrend", x.where);
  const Array centred = x - mean(x, {axis, true});
  const int64_t size = x.shape(axis);
  const Array ramp = iota(real_dtype(centred.dtype()), size, x.ndim() - 1 - normalize_axis(axis, x.ndim())) -
                     static_cast<double>(size - 1) / 2;
  return size < 2 ? centred : centred - ramp * (mean(centred * ramp, {axis, true}) / mean(square(ramp)));
}

Array frames(const Operand& x, int64_t length, int64_t hop) {
  const Scope scope("signal::frames", x.where);
  if (hop < 1 || length < 1 || length > x.shape(-1))
    fail("{} has no frames of {} that are {} apart", type_name(x), length, hop);
  return take(x, iota(int64, (x.shape(-1) - length) / hop + 1, 1) * hop + iota(int64, length), {-1, OutOfRange::clamp});
}

Array overlap_add(const Operand& frames, int64_t hop) {
  const Scope scope("signal::overlap_add", frames.where);
  const int64_t count = frames.shape(-2), length = frames.shape(-1);
  if (hop < 1) fail("the hop must be positive, not {}", hop);
  const Shape shape =
      with_inserted(part(frames.shape(), 0, frames.ndim() - 2), frames.ndim() - 2, (count - 1) * hop + length);
  return zeros(shape, frames.dtype()).at({ellipsis, iota(int64, count, 1) * hop + iota(int64, length)}).add(frames);
}

}  // namespace ramie::signal
