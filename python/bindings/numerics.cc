#include <ramie/fft.h>
#include <ramie/image.h>
#include <ramie/polynomial.h>
#include <ramie/signal.h>

#include "convert.h"

namespace ramie::python {
namespace {

using std::int64_t;

void bind_statistics(nb::module_& m) {
  nb::enum_<QuantileMethod>(m, "QuantileMethod")
      .value("linear", QuantileMethod::linear)
      .value("lower", QuantileMethod::lower)
      .value("higher", QuantileMethod::higher)
      .value("midpoint", QuantileMethod::midpoint)
      .value("nearest", QuantileMethod::nearest)
      .value("inverted_cdf", QuantileMethod::inverted_cdf);
  define(
      m, "quantile",
      +[](X x, X q, const Axes& axis, bool keepdims, QuantileMethod method, bool skips_nan, Maybe weights) {
        return quantile(x, q, {axis, keepdims, method, skips_nan, weights});
      });
  define(
      m, "cov",
      +[](X x, double ddof, Maybe frequencies, Maybe weights) { return cov(x, {ddof, frequencies, weights}); });
  define(m, "histogram", histogram);
  define(m, "gradient", gradient);
  define(m, "trapezoid", trapezoid);
  define(m, "unwrap", unwrap);
  define(m, "cumlogsumexp", cumlogsumexp);

  define(m, "nonzero", +[](X x, MaybeCount size, Maybe fill) { return nonzero(x, {size, fill}); });
  define(
      m, "compress",
      +[](X mask, X x, int64_t axis, MaybeCount size, Maybe fill) { return compress(mask, x, axis, {size, fill}); });
  define(
      m, "unique", +[](X x, MaybeCount axis, bool equal_nan, MaybeCount size, Maybe fill) {
        return tree::leaves(unique(x, {axis, equal_nan, size, fill}));
      });
  define(m, "isin", isin);

  define(m, "polyval", polynomial::evaluate);
  define(m, "polymul", polynomial::multiply);
  define(m, "polydiv", polynomial::divide);
  define(m, "poly", polynomial::from_roots);
  define(m, "roots", polynomial::roots);
  define(m, "vander", polynomial::vander);
}

WindowAxes window_axes(const std::vector<Shape>& lists) {
  return {lists.at(0), lists.at(1), lists.at(2), lists.at(3), lists.at(4)};
}

void bind_windows(nb::module_& m) {
  using Lists = const std::vector<Shape>&;
  nb::enum_<Combiner>(m, "Combiner")
      .value("set", Combiner::set)
      .value("add", Combiner::add)
      .value("multiply", Combiner::multiply)
      .value("min", Combiner::min)
      .value("max", Combiner::max);
  define(
      m, "gather", +[](X x, X starts, Lists axes, S sizes, OutOfRange mode, Maybe fill) {
        return gather(x, starts, window_axes(axes), sizes, {mode, fill});
      });
  define(
      m, "scatter", +[](X x, X starts, X updates, Lists axes, Combiner combiner, OutOfRange mode) {
        return scatter(x, starts, updates, window_axes(axes), combiner, mode);
      });
  define(m, "segment_reduce", segment_reduce);
  define(
      m, "sliding_windows",
      +[](X x, S window, S strides, const ExplicitPadding& padding, S spacing, S dilation, X filler) {
        return sliding_windows(x, {window, strides, padding, spacing, dilation}, filler);
      });
  define(m, "reduce", reduce);
}

void bind_signals(nb::module_& m) {
  nb::enum_<fft::Norm>(m, "Norm")
      .value("backward", fft::Norm::backward)
      .value("ortho", fft::Norm::ortho)
      .value("forward", fft::Norm::forward);
#define RAMIE_FFT(name) \
  define(m, #name, +[](X x, const Axes& axes, S sizes, fft::Norm norm) { return fft::name(x, {axes, sizes, norm}); })
  RAMIE_FFT(fft);
  RAMIE_FFT(ifft);
  RAMIE_FFT(rfft);
  RAMIE_FFT(irfft);
  RAMIE_FFT(dct);
  RAMIE_FFT(idct);
  define(m, "fftfreq", fft::fftfreq);
  define(m, "rfftfreq", fft::rfftfreq);
  define(m, "fftshift", fft::fftshift);
  define(m, "ifftshift", fft::ifftshift);

  using signal::Extent;
  nb::enum_<Extent>(m, "Extent").value("full", Extent::full).value("same", Extent::same).value("valid", Extent::valid);
  define(m, "convolve", signal::convolve);
  define(m, "fftconvolve", signal::fftconvolve);
  define(m, "detrend", signal::detrend);
  define(m, "frames", signal::frames);
  define(m, "overlap_add", signal::overlap_add);

  using image::Kernel;
  nb::enum_<Kernel>(m, "Kernel")
      .value("nearest", Kernel::nearest)
      .value("linear", Kernel::linear)
      .value("cubic", Kernel::cubic)
      .value("lanczos3", Kernel::lanczos3)
      .value("lanczos5", Kernel::lanczos5);
  define(
      m, "resize",
      +[](X x, S shape, Kernel kernel, bool antialias) { return image::resize(x, shape, {kernel, antialias}); });
  define(
      m, "scale_and_translate", +[](X x, S shape, S axes, X scale, X translation, Kernel kernel, bool antialias) {
        return image::scale_and_translate(x, shape, axes, scale, translation, {kernel, antialias});
      });
  define(
      m, "map_coordinates", +[](X x, const List& coordinates, bool linear, std::optional<PadMode> beyond, X fill) {
        return image::map_coordinates(x, coordinates, {linear, beyond, fill});
      });
}

}  // namespace

void bind_numerics(nb::module_& module) {
  bind_statistics(module);
  bind_windows(module);
  bind_signals(module);
}

}  // namespace ramie::python
