#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ramie/error.h"

namespace ramie {

namespace detail {
struct Recording;
}

/// One kernel that ran.
struct Launch {
  std::vector<std::string> ops;  ///< The primitives in it, or "copy".
  std::string place;             ///< "device" or "host".
  int queue_id = 0;
  double start = 0;  ///< In seconds since the profile began.
  double seconds = 0;
  // These are known of compiled kernels.
  std::vector<std::string> shapes = {};  ///< Of the arrays that it reads, and then of those that it writes.
  std::string source = {};               ///< `file:line` of its main operation.
  double operations = 0, bytes = 0;      ///< Roughly what it computes, and what it reads and writes.
  int threads = 1;
};

/// What all the threads achieve on a large float32 product, and on a sum of 256 MB. It is measured once.
struct MachineLimits {
  double operations_per_second, bytes_per_second;
};
MachineLimits machine_limits();

/// One copy between two places.
struct Transfer {
  std::string source, target;  ///< "device" and "host", two devices, or a device and "network".
  std::size_t bytes = 0;
  int queue_id = 0;  ///< 2 is the device's private one.
  double start = 0;
  double seconds = 0;
};

/// Records what all threads do while it lives. Reading it first waits for the work that is queued.
class Profile {
 public:
  Profile();
  ~Profile();
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  /// Ends the recording early. The figures stay readable.
  void stop();

  /// The times that `jit` traced a function.
  std::size_t traces() const;
  /// The programs compiled.
  std::size_t compiles() const;
  /// The requests to the system for array memory.
  std::size_t allocations() const;
  /// For "device" and "host", the most bytes in use at once beyond those in use at the start.
  std::map<std::string, std::size_t> peak_bytes() const;
  std::vector<Launch> launches() const;
  std::vector<Transfer> transfers() const;

  /// A table of the kernels, the slowest first, with their shares of the machine's limits.
  std::string summary() const;
  /// Writes the launches and transfers as a trace that Perfetto opens.
  void save(const std::string& path, SourceLocation where = {}) const;

 private:
  detail::Recording snapshot() const;

  std::unique_ptr<detail::Recording> recording_;
};

}  // namespace ramie
