#include <fmt/ranges.h>

#include <chrono>

#include "core/base/thread_pool.h"
#include "core/tracing/trace.h"
#include "ramie/device.h"
#include "ramie/jit.h"
#include "ramie/ops.h"
#include "ramie/profile.h"

namespace ramie {
namespace {

double least_seconds(const auto& f, const Array& x) {
  double least = HUGE_VAL;
  for (int turn = 0; turn < 8; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    block_until_ready(f(x));
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

}  // namespace

MachineLimits machine_limits() {
  static const MachineLimits measured = [] {
    constexpr std::int64_t kSide = 768, kElements = 1 << 26;
    const Array matrix = jit([] { return ones({kSide, kSide}, float32); })();
    const Array vector = jit([] { return ones({kElements}, float32); })();
    return MachineLimits{
        2.0 * kSide * kSide * kSide / least_seconds(jit([](const Array& x) { return matmul(x, x); }), matrix),
        4.0 * kElements / least_seconds(jit([](const Array& x) { return sum(x); }), vector)};
  }();
  return measured;
}

std::string Profile::summary() const {
  struct Total {
    double seconds = 0, thread_seconds = 0, operations = 0, bytes = 0;
    std::size_t calls = 0;
  };
  std::map<std::string, Total> totals;
  for (const Launch& launch : launches()) {
    Total& total =
        totals[fmt::format("{}  {}  {}", launch.source, fmt::join(launch.shapes, " "), fmt::join(launch.ops, " "))];
    total = {total.seconds + launch.seconds, total.thread_seconds + launch.seconds * launch.threads,
             total.operations + launch.operations, total.bytes + launch.bytes, total.calls + 1};
  }
  std::vector<std::pair<std::string, Total>> rows(totals.begin(), totals.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.thread_seconds; });
  const MachineLimits limits = machine_limits();
  std::string text = "       ms   calls  arithmetic  memory  kernel\n";
  for (const auto& [name, total] : rows) {
    const auto share = [seconds = total.thread_seconds](double work, double rate) -> std::string {
      if (work == 0) return "";
      return fmt::format("{:.0f}%", 100 * work / rate * static_cast<double>(detail::available_threads()) / seconds);
    };
    text += fmt::format("{:9.3f} {:7} {:>11} {:>7}  {}\n", 1e3 * total.seconds, total.calls,
                        share(total.operations, limits.operations_per_second),
                        share(total.bytes, limits.bytes_per_second), name);
  }
  return text;
}

}  // namespace ramie
