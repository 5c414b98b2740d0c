#include "runtime/collectives/timeout.h"

#include <mutex>
#include <thread>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "runtime/collectives/processes.h"

namespace ramie::detail {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

class Watchdog {
 public:
  static Watchdog& get() {
    static auto* const instance = new Watchdog;  // Never destroyed: its thread runs until the process ends.
    return *instance;
  }

  std::mutex mutex;
  std::list<Clock::time_point> waits;  ///< The oldest first.

 private:
  Watchdog() { std::thread(&Watchdog::watch, this).detach(); }

  [[noreturn]] void watch() {
    for (;; std::this_thread::sleep_for(200ms)) {
      const std::lock_guard lock(mutex);
      const std::chrono::seconds limit(settings().collective_timeout);
      if (waits.empty() || Clock::now() - waits.front() < limit) continue;
      warn(fmt::format(
          "process {} has waited {} s for the others, and ends the job; RAMIE_COLLECTIVE_TIMEOUT sets how long",
          process_index(), limit.count()));
      std::_Exit(EXIT_FAILURE);
    }
  }
};

}  // namespace

CollectiveTimeout::CollectiveTimeout() {
  Watchdog& watchdog = Watchdog::get();
  const std::lock_guard lock(watchdog.mutex);
  since_ = watchdog.waits.insert(watchdog.waits.end(), Clock::now());
}

CollectiveTimeout::~CollectiveTimeout() {
  const std::lock_guard lock(Watchdog::get().mutex);
  Watchdog::get().waits.erase(since_);
}

void await(ProcessGroup& link) {
  const Clock::time_point start = Clock::now();
  while (!link.is_done()) {
    const Clock::duration waited = Clock::now() - start;
    waited < 2ms ? std::this_thread::yield()
                 : std::this_thread::sleep_for(std::min<Clock::duration>(waited / 32, 10ms));
  }
}

}  // namespace ramie::detail
