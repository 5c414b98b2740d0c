#include "runtime/collectives/transport.h"

#include "runtime/cpu/combine.h"

namespace ramie::detail {

std::vector<int> processes_of(const std::vector<DeviceId>& members) {
  std::vector<int> processes;
  std::ranges::transform(members, std::back_inserter(processes), &DeviceId::process);
  std::ranges::sort(processes);
  processes.erase(std::ranges::unique(processes).begin(), processes.end());
  return processes;
}

void combine_blocks(const Request& how, std::span<const std::byte* const> sources, std::byte* target, size_t bytes) {
  if (sources.size() == 1 && sources[0] != target) std::copy_n(sources[0], bytes, target);
  const auto count = static_cast<int64_t>(bytes / itemsize(how.dtype));
  for (size_t i = 1; i < sources.size(); ++i)
    cpu::combine(how.combiner, how.dtype, i == 1 ? sources[0] : target, sources[i], target, count);
}

}  // namespace ramie::detail
