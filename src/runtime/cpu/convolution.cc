#include "runtime/cpu/convolution.h"

#include <cstring>

#include "core/base/exit.h"
#include "runtime/cpu/combine.h"
#include "runtime/cpu/kernels.h"

namespace ramie::detail::cpu {
namespace {

/// The pixel of the image that a tap of the kernel meets for a pixel of the output, or -1 in the padding.
int64_t pixel_under(const Convolution& c, int64_t output_pixel, int64_t tap) {
  int64_t pixel = 0;
  int64_t stride = 1;
  for (size_t axis = c.how.strides.size(); axis-- > 0;) {
    const int64_t outputs = c.output.shape()[axis + 1];
    const int64_t taps = c.kernel.shape()[axis];
    const int64_t position =
        output_pixel % outputs * c.how.strides[axis] + tap % taps * c.how.dilation[axis] - c.how.low[axis];
    if (position < 0 || position >= c.image.shape()[axis + 1]) return -1;
    pixel += position * stride;
    stride *= c.image.shape()[axis + 1];
    output_pixel /= outputs;
    tap /= taps;
  }
  return pixel + output_pixel * stride;
}

/// Every triple of elements that the convolution ties adds the product of two to the third.
template <class T>
void convolve_plainly(const Convolution& c) {
  const int64_t features = c.output.shape().back();
  const int64_t channels = c.image.shape().back() / c.how.groups;
  const int64_t taps = c.kernel.type->size() / (channels * features);
  const auto accumulate = [](T& sum, T a, T b) { sum = plus(sum, times(a, b)); };
  for (int64_t at = 0; at < c.output.type->size() / features; ++at) {
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t pixel = pixel_under(c, at, tap);
      for (int64_t feature = 0; feature < features && pixel >= 0; ++feature) {
        T& y = c.output.as<T>()[at * features + feature];
        T* x = c.image.as<T>() + (pixel * c.how.groups + feature / (features / c.how.groups)) * channels;
        for (int64_t channel = 0; channel < channels; ++channel) {
          T& w = c.kernel.as<T>()[(tap * channels + channel) * features + feature];
          if (c.how.result == attr::Convolution::output)
            accumulate(y, x[channel], w);
          else if (c.how.result == attr::Convolution::image)
            accumulate(x[channel], y, w);
          else
            accumulate(w, x[channel], y);
        }
      }
    }
  }
}

}  // namespace

void convolution(const attr::Convolution& how, const Tensor& a, const Tensor& b, const Tensor& result) {
  Tensors tensors = {a, b};
  tensors.insert(tensors.begin() + how.result, result);
  const Convolution c{how, tensors[0], tensors[1], tensors[2]};
  const bool empty = a.type->size() == 0 || b.type->size() == 0;
  if (const LibraryCall library; library.is_safe() && !empty && result.dtype() == float32 && convolve_by_onednn(c))
    return;
  std::memset(result.data, 0, result.type->bytes());
  visit_dtype(result.dtype(), [&]<class T>() {
    if constexpr (!Half<T>) {
      if (!empty) convolve_plainly<T>(c);
    }
  });
}

}  // namespace ramie::detail::cpu
