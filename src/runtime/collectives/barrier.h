#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

#include "ramie/detail/function_ref.h"
#include "ramie/error.h"

namespace ramie::detail {

struct Request;

/// What this process's devices know of each other during one call: who is waiting, and whether any has failed.
class RankStatus {
 public:
  explicit RankStatus(size_t devices) : unfinished_(devices) {}

  /// Only the first counts. Those who wait, now or later, get it. It may be the `consequence` of another process's.
  void fail(std::exception_ptr failure, bool consequence = false);
  /// A device will come to no more barriers.
  void finish();

  /// For when all have finished.
  const std::exception_ptr& failure() const { return failure_; }
  bool is_consequence() const { return is_consequence_; }

 private:
  friend class Barrier;

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t unfinished_;
  size_t waiting_ = 0;
  std::exception_ptr failure_;
  bool is_consequence_ = false;
};

/// For devices that have come to different collectives.
Error divergence();

/// Where this process's members of one group come together, again and again.
class Barrier {
 public:
  using Requests = std::span<const Request* const>;

  Barrier(RankStatus& status, size_t members) : status_(status), requests_(members) {}

  RankStatus& status() const { return status_; }
  /// Once all have come, each calls `work` with the requests of all. None leaves until all have done so.
  void arrive_and_run(size_t member, const Request& request, FunctionRef<void(Requests)> work);

 private:
  void wait(std::unique_lock<std::mutex>& lock, FunctionRef<bool()> is_over);
  void advance();

  RankStatus& status_;
  std::vector<const Request*> requests_;
  size_t counted_ = 0;
  std::atomic<std::uint64_t> phase_ = 0;  ///< Even while the members arrive, and odd while they work.
};

}  // namespace ramie::detail
