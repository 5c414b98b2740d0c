#pragma once

#include <chrono>
#include <list>

#include "runtime/collectives/network.h"

namespace ramie::detail {

/// While it lives, this thread waits for other processes. A call of MPI cannot be taken back, so if that lasts longer
/// than the setting `collective_timeout`, the process ends with a message, and its launcher ends the rest.
class CollectiveTimeout {
 public:
  CollectiveTimeout();
  ~CollectiveTimeout();
  CollectiveTimeout(const CollectiveTimeout&) = delete;
  CollectiveTimeout& operator=(const CollectiveTimeout&) = delete;

 private:
  std::list<std::chrono::steady_clock::time_point>::iterator since_;
};

/// Waits for `ProcessGroup::start_maximum`, and leaves the core to others unless that is quick.
void await(ProcessGroup& link);

}  // namespace ramie::detail
