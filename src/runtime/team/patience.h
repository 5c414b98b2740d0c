#pragma once

#include <chrono>
#include <list>

#include "runtime/team/network.h"

namespace ramie::detail {

/// While it lives, this thread waits for other processes. A call of MPI cannot be taken back, so if that lasts longer
/// than the setting `collective_timeout`, the process ends with a message, and its launcher ends the rest.
class Patience {
 public:
  Patience();
  ~Patience();
  Patience(const Patience&) = delete;
  Patience& operator=(const Patience&) = delete;

 private:
  std::list<std::chrono::steady_clock::time_point>::iterator since_;
};

/// Waits for `Link::start_maximum`, and leaves the core to others unless that is quick.
void await(Link& link);

}  // namespace ramie::detail
