#pragma once

#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/ir/mesh.h"
#include "ramie/error.h"
#include "runtime/collectives/network.h"

// The processes of a job, of which there is one unless `join_processes` finds a launcher.

namespace ramie::detail {

/// Loads the plug-in and joins, if a launcher started this process and it has not yet. Returns whether it did.
bool join_processes();
int process_index();
int process_count();

/// A device's number among those of all processes.
int global_id(DeviceId id);
inline std::string name_of(DeviceId id) { return std::string(id.kind) + ":" + std::to_string(global_id(id)); }

using Digests = std::vector<std::uint64_t>;
inline std::uint64_t digest_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

/// A comparison of words among the processes of a link.
class Comparison {
 public:
  /// It does not wait. No other call may be made on the link until it has ended.
  Comparison(ProcessGroup& link, const Digests& own);
  Comparison(const Comparison&) = delete;
  Comparison& operator=(const Comparison&) = delete;

  /// Waits for the others. Gives the position of the first word that not all have alike, if there is one.
  std::optional<size_t> first_difference();

 private:
  ProcessGroup& link_;
  Digests words_;
};

/// Something that all processes do together. A process does one at a time.
class CollectiveCall {
 public:
  /// Waits for the others, and throws in all unless all have come with the same digest.
  explicit CollectiveCall(std::uint64_t what);

  /// All must give equally many.
  std::optional<size_t> first_difference(const Digests& own) const;
  /// What each process gives.
  std::vector<std::string> gather(std::string_view own) const;
  /// The link that is so manyth for these processes. They ask for their links in one order.
  ProcessGroup& link(const std::vector<int>& processes, size_t number) const;

  /// Ends the call alike everywhere. If any process has failed, all throw: an `E` with the text of the first failure
  /// that is not just the `consequence` of another, or that very exception.
  template <class E = Error>
  void end(const std::exception_ptr& failure, bool consequence = false) const {
    if (const std::optional<std::string> other = failure_of_another(failure, consequence)) throw E(*other);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  std::optional<std::string> failure_of_another(const std::exception_ptr& failure, bool consequence) const;

  std::unique_lock<std::mutex> turn_;
};

}  // namespace ramie::detail
