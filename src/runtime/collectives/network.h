#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "ramie/dtype.h"

// What the plug-in for MPI provides. All processes of a link must make the same calls on it, in the same order.

namespace ramie::detail {

/// A run of bytes within a buffer.
struct Extent {
  std::size_t offset = 0, bytes = 0;
};

/// The most that a call can count, in elements or bytes.
inline constexpr std::size_t kMostInMessage = INT32_MAX;

/// Some of the processes, in ascending order. Sums are of 32 or 64 bits.
class ProcessGroup {
 public:
  virtual ~ProcessGroup() = default;

  /// `source` may be `target`. There is no limit to the count.
  virtual void sum(const void* source, void* target, std::size_t count, DType dtype) = 0;
  /// Each process gets its count of the sums.
  virtual void sum_and_scatter(const void* source, void* target, std::span<const int> counts, DType dtype) = 0;
  /// Each process has filled in its count of the blocks, and gets the others.
  virtual void gather(void* blocks, std::size_t block_bytes, std::span<const int> counts) = 0;
  virtual void exchange(const void* source, std::span<const Extent> sends, void* target,
                        std::span<const Extent> receives) = 0;

  /// Begins to replace each word by its maximum over the processes. Until `is_done`, there may be no other call.
  virtual void start_maximum(std::span<std::uint64_t> words) = 0;
  virtual bool is_done() = 0;
};

class Network {
 public:
  virtual ~Network() = default;

  virtual int process_index() const = 0;
  virtual int process_count() const = 0;
  /// Only these processes call it. Different links may be used by different threads at once.
  virtual std::unique_ptr<ProcessGroup> link(std::span<const int> processes) = 0;
  /// Not if the program started MPI itself.
  virtual bool is_ours_to_leave() const = 0;
  /// All processes call it, last.
  virtual void leave() = 0;
};

/// The interface of the plug-in "mpi".
struct NetworkPlugIn {
  /// Null, and the reason, if it cannot join.
  Network* (*join)(std::string_view& reason);
};

}  // namespace ramie::detail
