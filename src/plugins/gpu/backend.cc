#include "plugins/gpu/backend.h"

#include <thread>

#include "core/base/error.h"

namespace ramie::detail::gpu {
namespace {

constexpr auto kEagerness = std::chrono::milliseconds(20);  // After that a wait sleeps between its looks.

/// Since this thread started a kernel that may not end.
thread_local std::optional<InterruptWatch> unwaited_loop;

}  // namespace

class GpuBackend::GridLaunch final : public Launchable {
 public:
  GridLaunch(std::shared_ptr<const Loaded> kernel, const Grid& grid, const GpuBackend& backend)
      : kernel_(std::move(kernel)),
        groups_(grid.groups),
        rows_(grid.rows),
        may_not_end_(grid.may_not_end),
        backend_(backend) {}

  void launch(std::span<void* const> buffers, int queue_id) const override {
    if (!may_not_end_) return kernel_->launch(groups_, buffers, {&rows_, 1}, queue_id);
    if (!unwaited_loop) unwaited_loop.emplace();
    std::vector<void*> all(buffers.begin(), buffers.end());
    all.push_back(backend_.stop_flag(queue_id).on_device);
    kernel_->launch(groups_, all, {&rows_, 1}, queue_id);
  }

 private:
  std::shared_ptr<const Loaded> kernel_;
  int64_t groups_, rows_;
  bool may_not_end_;
  const GpuBackend& backend_;
};

GpuBackend::GpuBackend(const Gpu& gpu) : GpuScheduler(gpu), threads_(gpu.threads) { is_accelerator = true; }

std::vector<Executable::Function> GpuBackend::generate(const std::vector<CodePtr>& codes) const {
  std::vector<const Grid*> grids;
  for (const CodePtr& code : codes) grids.push_back(static_cast<const Grid*>(code.get()));
  std::vector<Source> sources;
  for (const Grid* grid : grids) {
    if (!grid->gemm) sources.push_back(grid->source);
  }
  const std::vector<std::shared_ptr<const Loaded>> kernels = load(sources);
  std::vector<Executable::Function> own;
  for (auto kernel = kernels.begin(); const Grid* grid : grids)
    own.push_back({.on_accelerator =
                       std::make_shared<GridLaunch>(grid->gemm ? load_product(*grid->gemm) : *kernel++, *grid, *this)});
  return own;
}

void GpuBackend::for_each(int64_t items, const std::string& body, const Arguments& arguments, int queue_id) {
  if (items == 0) return;
  SmallVector<void*, 16> buffers;
  SmallVector<int64_t, 24> numbers = {items};
  std::string key = body;
  for (const auto& [name, value] : arguments) {
    key += name;
    const auto* real = std::get_if<float>(&value);
    value.index() == 0 ? buffers.push_back(std::get<void*>(value))
                       : numbers.push_back(real ? std::bit_cast<std::uint32_t>(*real) : std::get<int64_t>(value));
  }
  const auto compile = [&] {
    Source source{0,
                  threads_,
                  0,
                  fmt::format("const long item = (long)GROUP * {} + LANE;\nif (item >= items) return;\n", threads_),
                  {"items"}};
    for (const auto& [name, value] : arguments) {
      if (value.index() == 0)
        source.body += fmt::format("GLOBAL {0}* const {1} = (GLOBAL {0}*)b{2};\n", name.substr(0, name.find(' ')),
                                   name.substr(name.find(' ')), source.buffers++);
      else
        source.numbers.push_back(std::string(name) + (value.index() == 2 ? "_bits" : ""));
      if (value.index() == 2) source.body += fmt::format("const float {0} = as_float((uint){0}_bits);\n", name);
    }
    source.body += body + "\n";
    return load({source})[0];
  };
  written_.get(key, compile)->launch(ceil_div(items, threads_), buffers, numbers, queue_id);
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
    const std::unique_ptr<std::atomic<int>, decltype([](std::atomic<int>* flag) { *flag = 0; })> flag(
        stop_flag(queue_id).on_host);
    *flag = 1;
    wait_for(Awaited::everything, queue_id);
    throw;
  }
  watch->look(false);  // Another thread may have stopped the loop.
  wait_for(what, queue_id);
}

}  // namespace ramie::detail::gpu
