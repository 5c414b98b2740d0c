#include "runtime/collectives/cores.h"

#include <sched.h>
#include <unistd.h>

#include <climits>

#include "core/base/cgroup.h"
#include "core/base/error.h"
#include "core/base/settings.h"
#include "runtime/collectives/processes.h"

namespace ramie::detail {
namespace {

struct Binding {
  std::array<char, HOST_NAME_MAX + 1> host;
  cpu_set_t cores;
};

int64_t within_quota(int64_t cores) { return std::min(cores, cpu_quota().value_or(cores)); }

}  // namespace

void share_out_cores() {
  Binding own{};
  gethostname(own.host.data(), HOST_NAME_MAX);
  sched_getaffinity(0, sizeof own.cores, &own.cores);
  std::vector<cpu_set_t> neighbours;
  cpu_set_t used{};
  bool is_first = true;
  const std::vector<std::string> all =
      CollectiveCall(digest_of("initialize")).gather({reinterpret_cast<char*>(&own), sizeof own});
  for (int process = 0; process < process_count(); ++process) {
    Binding other{};
    all[process].copy(reinterpret_cast<char*>(&other), sizeof other);
    if (other.host != own.host) continue;
    is_first = is_first && process >= process_index();
    neighbours.push_back(other.cores);
    CPU_OR(&used, &used, &other.cores);
  }

  double share = 1e-6;  // So that thirds add up to one.
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto has_it = [&](const cpu_set_t& cores) { return CPU_ISSET(core, &cores); };
    if (has_it(own.cores)) share += 1.0 / static_cast<double>(std::ranges::count_if(neighbours, has_it));
  }
  const int64_t usable = within_quota(CPU_COUNT(&used));
  set_default_threads(
      std::max<int64_t>(static_cast<int64_t>(share * static_cast<double>(usable) / CPU_COUNT(&used)), 1));

  cpu_set_t offered{};
  sched_getaffinity(getppid(), sizeof offered, &offered);
  if (is_first && usable < within_quota(CPU_COUNT(&offered))) {
    warn(fmt::format(
        "the launcher has bound the processes on {} to {} of its {} cores; to use all, give mpirun --bind-to none",
        own.host.data(), usable, within_quota(CPU_COUNT(&offered))));
  }
}

}  // namespace ramie::detail
