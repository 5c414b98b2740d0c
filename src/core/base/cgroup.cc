#include "core/base/cgroup.h"

#include <fstream>

#include "core/base/shape.h"

namespace ramie::detail {
namespace {

namespace fs = std::filesystem;

/// `read(folder, is_version_2)` gives one group's limit, or a number below 1 for none.
std::optional<int64_t> least_limit(const fs::path& root, const std::string& controller,
                                   int64_t (*read)(const fs::path&, bool)) {
  std::optional<int64_t> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, path;
       getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    const fs::path mount = root / "sys/fs/cgroup" / (controllers.empty() ? "" : controller);
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const int64_t limit = read(mount / group, controllers.empty()); limit > 0)
        least = std::min(limit, least.value_or(limit));
      if (group.empty()) break;
    }
  }
  return least;
}

}  // namespace

std::optional<int64_t> cpu_quota(const fs::path& root) {
  return least_limit(root, "cpu", [](const fs::path& group, bool is_version_2) -> int64_t {
    int64_t quota = 0;
    int64_t period = 0;
    if (is_version_2) {
      std::ifstream(group / "cpu.max") >> quota >> period;
    } else {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? ceil_div(quota, period) : 0;
  });
}

std::optional<int64_t> memory_limit(const fs::path& root) {
  return least_limit(root, "memory", [](const fs::path& group, bool is_version_2) {
    int64_t bytes = 0;
    std::ifstream(group / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")) >> bytes;
    return bytes;
  });
}

}  // namespace ramie::detail
