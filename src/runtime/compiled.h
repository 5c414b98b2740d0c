#pragma once

#include <deque>

#include "core/base/thread_pool.h"
#include "ramie/compiled.h"
#include "runtime/cpu/backend.h"

namespace ramie::detail {

struct Executable;

/// What is behind a `Compiled`: an executable with all the memory that one call needs.
class CompiledState {
 public:
  /// What copies share.
  struct Code {
    void add_constant(const void* data, size_t bytes);

    std::shared_ptr<const Executable> executable;
    std::deque<Lease> constants;
    std::vector<Type> inputs, outputs;
    bool on_calling_thread = true;
    bool may_allocate = false;
  };

  explicit CompiledState(std::shared_ptr<const Code> shared);
  void run(std::span<const ConstView> inputs, std::span<const View> outputs);

  const std::shared_ptr<const Code> code;

 private:
  void reserve_memory();
  /// So that the first call meets no page fault.
  std::byte* touched(size_t bytes) {
    return static_cast<std::byte*>(std::memset(memory_.emplace_back(device_.pool(), bytes + 1).data(), 0, bytes));
  }

  static ThreadShare& one_thread() {
    static ThreadShare share;
    return share;
  }

  DeviceState& device_ = default_device();
  ThreadShare& alone_ = one_thread();
  std::deque<Lease> memory_;
  std::array<std::byte*, 2> arenas_{};
  std::vector<std::byte*> spares_;  ///< For each output, in case it is where an input is.
  std::vector<std::byte*> copies_;  ///< For each input that may be a matrix, in case it is not row-major.
  std::vector<void*> arguments_;
  std::atomic<bool> is_busy_ = false;
};

}  // namespace ramie::detail
