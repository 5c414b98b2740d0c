#include "core/base/thread_pool.h"
#include "runtime/cpu/convolution.h"
#include "runtime/cpu/onednn.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {
namespace {

using Role = attr::Convolution::Role;
using Prepared = std::shared_ptr<const OneDnn::Convolution>;

OneDnn::Layout permuted(const Shape& shape, const Shape& order) {
  const Shape sizes = pick(shape, order);
  const Shape strides = pick(row_major_strides(shape), order);
  return {{sizes.begin(), sizes.end()}, {strides.begin(), strides.end()}};
}

/// oneDNN names the axes [N, C, S...], whatever their order in memory.
OneDnn::Layout describe_images(const Tensor& images, int64_t count) {
  const int64_t last = images.type->rank() - 1;
  return permuted(with_entry(images.shape(), 0, count), joined({Shape{0, last}, range(1, last)}));
}

/// And a kernel's [groups, F / groups, C / groups, K...], without the first if there is one group.
OneDnn::Layout describe_kernel(const Convolution& c) {
  const Shape& shape = c.kernel.shape();
  const int64_t last = std::ssize(shape) - 1;
  if (c.how.groups == 1) return permuted(shape, joined({Shape{last, last - 1}, range(0, last - 1)}));
  return permuted(joined({part(shape, 0, last), Shape{c.how.groups, shape.back() / c.how.groups}}),
                  joined({Shape{last, last + 1, last - 1}, range(0, last - 1)}));
}

/// For so many images. Null if oneDNN has no such convolution.
Prepared routine_for(const Convolution& c, int64_t count) {
  static auto* const cache = new Cache<std::string, Prepared>(256);
  const attr::Convolution& how = c.how;
  const Shape key = joined({Shape{how.result, how.groups, count}, c.image.shape(), c.kernel.shape(), how.strides,
                            how.low, how.high, how.dilation});
  return cache->get(to_string(key), [&] {
    const OneDnn::Role result = how.result == Role::image    ? OneDnn::image
                                : how.result == Role::kernel ? OneDnn::kernel
                                                             : OneDnn::output;
    const std::array tensors = {describe_images(c.image, count), describe_kernel(c), describe_images(c.output, count)};
    return OneDnn::get().prepare({result, tensors, how.strides, how.low, how.high, how.dilation});
  });
}

}  // namespace

const OneDnn& OneDnn::get() {
  static const OneDnn& loaded = plug_in<OneDnn>("onednn");
  return loaded;
}

bool convolve_by_onednn(const Convolution& c) {
  if (c.how.strides.empty() || c.how.strides.size() > 3) return false;
  const int64_t images = c.image.shape()[0];
  const int64_t kernel_size = c.kernel.type->size();
  const int64_t cost = c.output.type->size() / images * (kernel_size / c.kernel.shape().back()) / 16;
  const int64_t pieces = std::min(available_threads(), piece_count(images, cost));
  const auto first_image = [&](int64_t piece) { return images * piece / pieces; };
  std::vector<Prepared> routines;
  for (int64_t piece = 0; piece < pieces; ++piece) {
    if (!routines.emplace_back(routine_for(c, first_image(piece + 1) - first_image(piece)))) return false;
  }

  // Each piece of the batch gives a kernel gradient of its own, and they are then added up.
  thread_local std::vector<float> store;
  const int64_t partial_size = c.how.result == Role::kernel ? (pieces - 1) * kernel_size : 0;
  store.resize(std::max<size_t>(store.size(), partial_size));
  float* const partials = store.data();
  parallel_tasks(pieces, [&](int64_t piece) {
    const auto share = [&](const Tensor& t) { return t.as<float>() + first_image(piece) * (t.type->size() / images); };
    float* kernel = partial_size > 0 && piece > 0 ? partials + (piece - 1) * kernel_size : c.kernel.as<float>();
    routines[piece]->run({share(c.image), kernel, share(c.output)});
  });
  for (const float* partial = partials; partial < partials + partial_size; partial += kernel_size) {
    std::transform(partial, partial + kernel_size, c.kernel.as<float>(), c.kernel.as<float>(), std::plus());
  }
  return true;
}

}  // namespace ramie::detail::cpu
