#include "runtime/cpu/backend.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <deque>

#include <cstdlib>
#include <cstring>

#include "core/base/cgroup.h"
#include "core/base/error.h"
#include "runtime/cpu/kernels.h"

namespace ramie::detail::cpu {
namespace {

constexpr size_t kCacheLine = 64;

class CpuBackend final : public Backend {
 public:
  CpuBackend() {
    struct sysinfo system = {};
    sysinfo(&system);
    capacity_ = std::min<size_t>(system.totalram * system.mem_unit, memory_limit().value_or(INT64_MAX)) +
                system.totalswap * system.mem_unit;
  }

  const char* kind() const override { return "cpu"; }
  size_t capacity() const override { return capacity_; }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes >= kHugePage ? kHugePage : kCacheLine, bytes) != 0) return nullptr;
    if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void free(void* memory, size_t /*bytes*/) override { std::free(memory); }

 private:
  size_t capacity_;
};

}  // namespace

Backend& backend() {
  static auto* const instance = new CpuBackend;  // Never destroyed: arrays in static storage may outlive any static.
  return *instance;
}

void run_precompiled(const Operation& op, std::span<const Tensor> tensors) {
  if (const auto* how = std::get_if<attr::Callback>(&op.attributes)) return callback(*how, tensors);
  if (op.primitive == Primitive::print) return print(op.as<attr::Message>(), tensors);
  if (op.primitive == Primitive::check) return check(op.as<attr::Message>(), tensors[0], tensors.subspan(1));
  const Tensor &first = tensors[0], &result = tensors.back();
  if (result.type->size() == 0) return;
  switch (op.primitive) {
    case Primitive::scatter:
      if (first.data != result.data) std::memcpy(result.data, first.data, result.type->bytes());
      return scatter(op.as<attr::Scatter>(), tensors[1], tensors[2], result);
    case Primitive::matmul: return matmul(first, tensors[1], result);
    case Primitive::convolution: return convolution(op.as<attr::Convolution>(), first, tensors[1], result);
    case Primitive::factorize: return factorize(op.as<attr::Factorize>(), first, result);
    case Primitive::triangular_solve: return triangular_solve(op.as<attr::Triangular>(), first, tensors[1], result);
    case Primitive::fft: return fft(op.as<attr::Fft>(), first, result);
    default: internal_error("a primitive has no kernel");
  }
}

}  // namespace ramie::detail::cpu

namespace ramie::detail {

DeviceState& cpu_device(int id) {
  static auto* const mutex = new std::mutex;
  static auto* const all =
      new std::deque<DeviceState>;  // Never destroyed: arrays in static storage may outlive any static.
  const std::lock_guard lock(*mutex);
  while (std::ssize(*all) <= id) all->emplace_back(cpu::backend(), all->size(), cpu::backend());
  return (*all)[id];
}

DeviceState& default_device() {
  static DeviceState& first = cpu_device(0);
  return first;
}

}  // namespace ramie::detail
