#pragma once

#include <deque>

#include "runtime/executable.h"

namespace ramie::detail {

/// Moves the slices of a scan's host stacks on the device's transfer queue: while one step runs, the next one's come in
/// and the last one's go out.
class SliceStreams {
 public:
  /// `stacks` are the scan's buffers, and its steps run on that queue.
  SliceStreams(const Step::Control& scan, void* const* stacks, std::byte* arena, DeviceState& device, int queue_id);
  /// Waits for the copies under way, since they use the arena.
  ~SliceStreams();
  SliceStreams(const SliceStreams&) = delete;
  SliceStreams& operator=(const SliceStreams&) = delete;

  /// Waits for the step's slices, and points the body's arguments at their slots.
  void begin(int64_t step, void** arguments);
  void finish();

 private:
  std::byte* slot(size_t stream, int64_t step) const;
  void start_copies_during(int64_t step);
  void copy_slices_around(int64_t step) const;

  const Step::Control& scan_;
  void* const* stacks_;
  std::byte* arena_;
  std::deque<Lease> apart_;  ///< The slots that are not in the arena.
  DeviceState& device_;
  int queue_id_;
  EventPtr copies_;
};

}  // namespace ramie::detail
