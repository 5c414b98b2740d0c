#include "runtime/cpu/onednn.h"

#include <oneapi/dnnl/dnnl.hpp>

#include "runtime/cpu/one_thread.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {
namespace {

using Desc = dnnl::memory::desc;
using std::int64_t;

constexpr auto kFloat = dnnl::memory::data_type::f32;

const dnnl::engine& engine() {
  static const auto* const instance = new dnnl::engine(dnnl::engine::kind::cpu, 0);  // Queues may outlive statics.
  return *instance;
}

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

/// Aligned memory in `store`, which only grows.
void* reserve(std::vector<std::byte>& store, size_t bytes) {
  store.resize(std::max(store.size(), bytes + 64));
  return store.data() + -reinterpret_cast<std::uintptr_t>(store.data()) % 64;
}

/// It has its kernel in the layout that oneDNN likes best.
class PreparedConvolution final : public OneDnn::Convolution {
 public:
  explicit PreparedConvolution(const OneDnn::Geometry& how) : result_(how.result) {
    std::ranges::transform(how.tensors, tensors_.begin(),
                           [](const OneDnn::Layout& each) { return Desc(each.sizes, kFloat, each.strides); });
    const Desc any(how.tensors[OneDnn::kernel].sizes, kFloat, dnnl::memory::format_tag::any);
    dnnl::memory::dims gaps = how.dilation;
    for (int64_t& gap : gaps) --gap;
    const auto geometry = [&](const auto&... first) {
      return std::tuple{
          first..., dnnl::algorithm::convolution_direct, tensors_[0], any, tensors_[2], how.strides, gaps, how.low,
          how.high};
    };
    const auto forward = describe<dnnl::convolution_forward>(geometry(dnnl::prop_kind::forward_training));
    if (result_ == OneDnn::output) {
      finish(dnnl::convolution_forward(forward), forward.weights_desc(), forward.scratchpad_desc());
    } else if (result_ == OneDnn::image) {
      const auto backward = describe<dnnl::convolution_backward_data>(geometry(), forward);
      finish(dnnl::convolution_backward_data(backward), backward.weights_desc(), backward.scratchpad_desc());
    } else {
      const auto backward = describe<dnnl::convolution_backward_weights>(geometry(), forward);
      finish(dnnl::convolution_backward_weights(backward), backward.diff_weights_desc(), backward.scratchpad_desc());
    }
  }

  void run(std::array<float*, 3> by_role) const override {
    thread_local std::array<std::vector<std::byte>, 2> stores;
    const OneThread one_thread;
    dnnl::stream stream(engine());
    const auto memory = [&](OneDnn::Role role) { return dnnl::memory(tensors_[role], engine(), by_role[role]); };
    dnnl::memory kernel = memory(OneDnn::kernel);
    dnnl::memory packed(packed_kernel_, engine(), reserve(stores[0], packed_kernel_.get_size()));
    if (result_ != OneDnn::kernel) repack_.execute(stream, kernel, packed);
    primitive_.execute(stream, {{result_ == OneDnn::image ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, memory(OneDnn::image)},
                                {result_ == OneDnn::kernel ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, packed},
                                {result_ == OneDnn::output ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, memory(OneDnn::output)},
                                {DNNL_ARG_SCRATCHPAD, {scratch_, engine(), reserve(stores[1], scratch_.get_size())}}});
    if (result_ == OneDnn::kernel) repack_.execute(stream, packed, kernel);
    stream.wait();
  }

 private:
  void finish(const dnnl::primitive& primitive, const Desc& packed, const Desc& scratch) {
    std::tie(primitive_, packed_kernel_, scratch_) = std::tie(primitive, packed, scratch);
    const Desc& plain = tensors_[OneDnn::kernel];
    const bool unpacks = result_ == OneDnn::kernel;
    repack_ = dnnl::reorder({engine(), unpacks ? packed : plain, engine(), unpacks ? plain : packed});
  }

  OneDnn::Role result_;
  std::array<Desc, 3> tensors_;
  Desc packed_kernel_, scratch_;
  dnnl::primitive primitive_;
  dnnl::reorder repack_;  ///< Into that layout, or out of it if the kernel is the result.
};

class OneDnnPlugIn final : public OneDnn {
 public:
  bool multiply(Factor a, Factor b, float* c, int64_t c_leading, int64_t m, int64_t n, int64_t k) const override {
    const OneThread one_thread;
    const dnnl_status_t status = dnnl_sgemm(a.is_transposed ? 'T' : 'N', b.is_transposed ? 'T' : 'N', m, n, k, 1,
                                            a.data, a.leading, b.data, b.leading, 0, c, c_leading);
    if (status != dnnl_out_of_memory) dnnl::error::wrap_c_api(status, "oneDNN refused a matrix product");
    return status == dnnl_success;
  }

  std::shared_ptr<const Convolution> prepare(const Geometry& geometry) const override try {
    const OneThread one_thread;
    return std::make_shared<PreparedConvolution>(geometry);
  } catch (const dnnl::error& error) {
    if (error.status != dnnl_unimplemented && error.status != dnnl_invalid_arguments) throw;
    return nullptr;
  }
};

}  // namespace
}  // namespace ramie::detail::cpu

void* ramie::detail::ramie_plug_in() {
  static cpu::OneDnnPlugIn entry;
  return static_cast<cpu::OneDnn*>(&entry);
}
