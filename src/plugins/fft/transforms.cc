#include <ducc0/fft/fftnd_impl.h>

#include <ducc0/infra/mav.cc>
#include <ducc0/infra/string_utils.cc>
#include <ducc0/infra/threading.cc>

#include "runtime/cpu/fft.h"
#include "runtime/plug_ins.h"

// DUCC keeps the plans of the lengths that it met last.
namespace ramie::detail::cpu {
namespace {

class Pool final : public ducc0::thread_pool {
 public:
  explicit Pool(const FftPlugIn::Call& call) : call_(call) {}

  size_t nthreads() const override { return call_.pieces; }
  size_t adjust_nthreads(size_t wanted) const override {
    return ducc0::detail_threading::in_parallel_region ? 1 : std::clamp<size_t>(wanted, 1, call_.pieces);
  }
  void submit(std::function<void()> work) override { work(); }
  void parallel_for(size_t count, std::function<void(size_t)> work) override {
    call_.parallel_tasks(static_cast<int64_t>(count), work);
  }

 private:
  const FftPlugIn::Call& call_;
};

template <class T>
void transform_in(const FftPlugIn::Call& call) {
  using Z = std::complex<T>;
  const auto sizes = [](Sizes list) { return ducc0::fmav_info::shape_t(list.begin(), list.end()); };
  const auto x = [&]<class U>(U) { return ducc0::cfmav<U>(static_cast<const U*>(call.x), sizes(call.from)); };
  const auto y = [&]<class U>(U) { return ducc0::vfmav<U>(static_cast<U*>(call.result), sizes(call.to)); };
  const auto axes = sizes(call.how.axes);
  const auto scale = static_cast<T>(call.how.scale);
  if (!call.how.real) return ducc0::c2c(x(Z()), y(Z()), axes, !call.how.inverse, scale, call.pieces);
  if (call.how.inverse) return ducc0::c2r(x(Z()), y(T()), axes, false, scale, call.pieces);
  ducc0::r2c(x(T()), y(Z()), axes, true, scale, call.pieces);
}

void transform(const FftPlugIn::Call& call) {
  Pool pool(call);
  const ducc0::ScopedUseThreadPool in_use(pool);
  call.is_double ? transform_in<double>(call) : transform_in<float>(call);
}

thread_local ducc0::thread_pool* active_pool = nullptr;

}  // namespace
}  // namespace ramie::detail::cpu

namespace ducc0::detail_threading {

thread_pool* set_active_pool(thread_pool* new_pool) { return std::exchange(ramie::detail::cpu::active_pool, new_pool); }
thread_pool* get_active_pool() { return ramie::detail::cpu::active_pool; }

}  // namespace ducc0::detail_threading

[[gnu::visibility("default")]] void* ramie::detail::ramie_plug_in() {
  static cpu::FftPlugIn entry{cpu::transform};
  return &entry;
}
