#include "backends/gpu/backend.h"

#include <thread>

#include "compiler/compile.h"

namespace ramie::detail::gpu {
namespace {

constexpr auto kEagerness = std::chrono::milliseconds(20);  // After that a wait sleeps between its looks.

/// Since this thread started a kernel that may not end.
thread_local std::optional<InterruptWatch> unwaited_loop;

}  // namespace

class GpuBackend::Stoppable final : public Launchable {
 public:
  Stoppable(std::shared_ptr<const Launchable> kernel, const GpuBackend& backend) : kernel_(std::move(kernel)), backend_(backend) {}

  void launch(std::span<void* const> buffers, int queue_id) const override {
    if (!unwaited_loop) unwaited_loop.emplace();
    std::vector<void*> all(buffers.begin(), buffers.end());
    all.push_back(backend_.stop_flag(queue_id).on_device);
    kernel_->launch(all, queue_id);
  }

 private:
  std::shared_ptr<const Launchable> kernel_;
  const GpuBackend& backend_;
};

GpuBackend::GpuBackend(const Gpu& gpu, Host host) : scheduler_(gpu), host_(host.generator) { is_accelerator = true; }

std::shared_ptr<const Executable> GpuBackend::compile(const Program& program, size_t separate, int64_t threads) {
  return detail::compile(program, separate, threads, *this);
}

Machine GpuBackend::machine(int64_t threads) const {
  Machine beside = host_.machine(threads);
  beside.accelerator = &scheduler_;
  return beside;
}

std::vector<Executable::Function> GpuBackend::generate(const std::vector<Code>& codes) const {
  using Own = std::shared_ptr<const DeviceKernel>;
  const Mask are_own = mask_of(codes, [](const Code& code) { return std::holds_alternative<Own>(code.source); });
  std::vector<const Grid*> grids;
  for (const Code& code : filter(codes, are_own)) grids.push_back(&dynamic_cast<const Grid&>(*std::get<Own>(code.source)));
  std::vector<Executable::Function> own;
  for (const auto& kernel : load(grids))
    own.push_back({.on_accelerator = grids[own.size()]->may_not_end ? std::make_shared<Stoppable>(kernel, *this) : kernel});
  return spread(own, are_own, host_.generate(filter(codes, ~are_own)));
}

void GpuBackend::wait(Awaited what, int queue_id) {
  std::optional<InterruptWatch> watch = std::exchange(unwaited_loop, {});
  if (!watch) return wait_for(what, queue_id);
  try {
    const auto start = std::chrono::steady_clock::now();
    while (!is_idle(queue_id)) {
      watch->look(true);
      if (std::chrono::steady_clock::now() > start + kEagerness) std::this_thread::sleep_for(kEagerness / 100);
    }
  } catch (...) {
    const std::lock_guard lock(stopping_.at(queue_id));
    const std::unique_ptr<std::atomic<int>, decltype([](std::atomic<int>* flag) { *flag = 0; })> flag(stop_flag(queue_id).on_host);
    *flag = 1;
    wait_for(Awaited::everything, queue_id);
    throw;
  }
  watch->look(false);  // Another thread may have stopped the loop.
  wait_for(what, queue_id);
}

}  // namespace ramie::detail::gpu
