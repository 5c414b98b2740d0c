#include <array>
#include <oneapi/dnnl/dnnl.hpp>

#include "backends/cpu/kernels/convolution.h"
#include "backends/cpu/kernels/one_thread.h"
#include "base/thread_pool.h"

namespace ramie::detail::cpu {
namespace {

using Dims = dnnl::memory::dims;
using Desc = dnnl::memory::desc;
using Role = attr::Convolution::Role;

constexpr auto kFloat = dnnl::memory::data_type::f32;

const dnnl::engine& engine() {
  static const auto* const instance = new dnnl::engine(dnnl::engine::kind::cpu, 0);  // Queues may outlive statics.
  return *instance;
}

Desc permuted(const Shape& shape, const Shape& order) {
  const Shape sizes = pick(shape, order);
  const Shape strides = pick(row_major_strides(shape), order);
  return {Dims(sizes.begin(), sizes.end()), kFloat, Dims(strides.begin(), strides.end())};
}

/// oneDNN names the axes [N, C, S...], whatever their order in memory.
Desc describe_images(const Tensor& images, int64_t count) {
  const int64_t last = images.type->rank() - 1;
  return permuted(with_entry(images.shape(), 0, count), joined({Shape{0, last}, range(1, last)}));
}

/// And a kernel's [groups, F / groups, C / groups, K...], without the first if there is one group.
Desc describe_kernel(const Convolution& c) {
  const Shape& shape = c.kernel.shape();
  const int64_t last = std::ssize(shape) - 1;
  if (c.how.groups == 1) return permuted(shape, joined({Shape{last, last - 1}, range(0, last - 1)}));
  return permuted(joined({part(shape, 0, last), Shape{c.how.groups, shape.back() / c.how.groups}}),
                  joined({Shape{last, last + 1, last - 1}, range(0, last - 1)}));
}

/// A convolution of a fixed number of images, with its kernel in the layout that oneDNN likes best.
struct Routine {
  dnnl::primitive primitive;
  Desc image, kernel, output, packed_kernel, scratch;
  dnnl::reorder repack;  ///< Into that layout, or out of it if the kernel is the result.
};

template <class Kind, class... Args>
typename Kind::primitive_desc describe(const std::tuple<Args...>& geometry, const auto&... hint) {
  dnnl::primitive_attr options;
  options.set_scratchpad_mode(dnnl::scratchpad_mode::user);  // The default one belongs to the thread that made it.
  return std::apply(
      [&](const Args&... args) -> typename Kind::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
        return {engine(), args..., hint..., options};
#else
        return {typename Kind::desc(args...), options, engine(), hint...};
#endif
      },
      geometry);
}

Routine make_routine(const Convolution& c, int64_t count) {
  const Desc image = describe_images(c.image, count);
  const Desc output = describe_images(c.output, count);
  const Desc kernel = describe_kernel(c);
#if DNNL_VERSION_MAJOR >= 3
  const Desc any(kernel.get_dims(), kFloat, dnnl::memory::format_tag::any);
#else
  const Desc any(kernel.dims(), kFloat, dnnl::memory::format_tag::any);
#endif
  Dims gaps = c.how.dilation;
  for (int64_t& gap : gaps) --gap;
  const auto geometry = [&](const auto&... first) {
    return std::tuple{
        first..., dnnl::algorithm::convolution_direct, image, any, output, c.how.strides, gaps, c.how.low, c.how.high};
  };
  const auto finish = [&](const dnnl::primitive& primitive, const Desc& packed, const Desc& scratch) -> Routine {
    const bool unpack = c.how.result == Role::kernel;
    const dnnl::reorder::primitive_desc repack(engine(), unpack ? packed : kernel, engine(), unpack ? kernel : packed);
    return {primitive, image, kernel, output, packed, scratch, dnnl::reorder(repack)};
  };

  const auto forward = describe<dnnl::convolution_forward>(geometry(dnnl::prop_kind::forward_training));
  if (c.how.result == Role::output) {
    return finish(dnnl::convolution_forward(forward), forward.weights_desc(), forward.scratchpad_desc());
  }
  if (c.how.result == Role::image) {
    const auto backward = describe<dnnl::convolution_backward_data>(geometry(), forward);
    return finish(dnnl::convolution_backward_data(backward), backward.weights_desc(), backward.scratchpad_desc());
  }
  const auto backward = describe<dnnl::convolution_backward_weights>(geometry(), forward);
  return finish(dnnl::convolution_backward_weights(backward), backward.diff_weights_desc(), backward.scratchpad_desc());
}

/// Null if oneDNN has no such convolution.
std::shared_ptr<const Routine> routine_for(const Convolution& c, int64_t count) {
  static auto* const cache = new Cache<std::string, std::shared_ptr<const Routine>>(256);
  const attr::Convolution& how = c.how;
  const Shape key = joined({Shape{how.result, how.groups, count}, c.image.shape(), c.kernel.shape(), how.strides,
                            how.low, how.high, how.dilation});
  return cache->get(to_string(key), [&]() -> std::shared_ptr<const Routine> {
    try {
      const OneThread one_thread;
      return std::make_shared<Routine>(make_routine(c, count));
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented && error.status != dnnl_invalid_arguments) throw;
      return nullptr;
    }
  });
}

/// Aligned memory in `store`, which only grows.
void* reserve(std::vector<std::byte>& store, size_t bytes) {
  store.resize(std::max(store.size(), bytes + 64));
  return store.data() + -reinterpret_cast<std::uintptr_t>(store.data()) % 64;
}

void run(const Routine& routine, Role result, std::array<float*, 3> data) {
  thread_local std::array<std::vector<std::byte>, 2> stores;
  const OneThread one_thread;
  dnnl::stream stream(engine());
  dnnl::memory kernel(routine.kernel, engine(), data[Role::kernel]);
  dnnl::memory packed(routine.packed_kernel, engine(), reserve(stores[0], routine.packed_kernel.get_size()));
  if (result != Role::kernel) routine.repack.execute(stream, kernel, packed);
  routine.primitive.execute(
      stream,
      {{result == Role::image ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, {routine.image, engine(), data[Role::image]}},
       {result == Role::kernel ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, packed},
       {result == Role::output ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, {routine.output, engine(), data[Role::output]}},
       {DNNL_ARG_SCRATCHPAD, {routine.scratch, engine(), reserve(stores[1], routine.scratch.get_size())}}});
  if (result == Role::kernel) routine.repack.execute(stream, packed, kernel);
  stream.wait();
}

}  // namespace

bool convolve_by_onednn(const Convolution& c) {
  if (c.how.strides.empty() || c.how.strides.size() > 3) return false;
  const int64_t images = c.image.shape()[0];
  const int64_t kernel_size = c.kernel.type->size();
  const int64_t cost = c.output.type->size() / images * (kernel_size / c.kernel.shape().back()) / 16;
  const int64_t pieces = std::min(available_threads(), piece_count(images, cost));
  const auto first_image = [&](int64_t piece) { return images * piece / pieces; };
  std::vector<std::shared_ptr<const Routine>> routines;
  for (int64_t piece = 0; piece < pieces; ++piece) {
    if (!routines.emplace_back(routine_for(c, first_image(piece + 1) - first_image(piece)))) return false;
  }

  // Each piece of the batch gives a kernel gradient of its own, and they are then added up.
  thread_local std::vector<std::byte> store;
  const int64_t partial_size = c.how.result == Role::kernel ? (pieces - 1) * kernel_size : 0;
  auto* const partials = static_cast<float*>(reserve(store, partial_size * sizeof(float)));
  parallel_tasks(pieces, [&](int64_t piece) {
    const auto share = [&](const Tensor& t) { return t.as<float>() + first_image(piece) * (t.type->size() / images); };
    float* kernel = partial_size > 0 && piece > 0 ? partials + (piece - 1) * kernel_size : c.kernel.as<float>();
    run(*routines[piece], c.how.result, {share(c.image), kernel, share(c.output)});
  });
  for (const float* partial = partials; partial < partials + partial_size; partial += kernel_size) {
    std::transform(partial, partial + kernel_size, c.kernel.as<float>(), c.kernel.as<float>(), std::plus());
  }
  return true;
}

}  // namespace ramie::detail::cpu
