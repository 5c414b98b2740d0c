#include "runtime/team/transport.h"

namespace ramie::detail {

std::vector<int> processes_of(const std::vector<Seat>& members) {
  std::vector<int> processes;
  std::ranges::transform(members, std::back_inserter(processes), &Seat::process);
  std::ranges::sort(processes);
  processes.erase(std::ranges::unique(processes).begin(), processes.end());
  return processes;
}

void combine(const Request& how, std::span<const std::byte* const> sources, std::byte* target, size_t bytes) {
  if (sources.size() == 1 && sources[0] != target) std::copy_n(sources[0], bytes, target);
  const Type type{how.dtype, {static_cast<int64_t>(bytes / itemsize(how.dtype))}};
  const auto tensor = [&](const std::byte* data) { return Tensor{const_cast<std::byte*>(data), &type}; };
  Backend& kernels = how.device->place(MemoryKind::host).backend();
  for (size_t i = 1; i < sources.size(); ++i)
    kernels.run({how.combiner}, Tensors{tensor(i == 1 ? sources[0] : target), tensor(sources[i]), tensor(target)}, 0);
}

}  // namespace ramie::detail
