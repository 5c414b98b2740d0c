#include "runtime/slice_streams.h"

#include "runtime/transfer.h"

namespace ramie::detail {

SliceStreams::SliceStreams(const Step::Control& scan, void* const* stacks, std::byte* arena, DeviceState& device,
                           int queue_id)
    : scan_(scan), stacks_(stacks), arena_(arena), device_(device), queue_id_(queue_id) {
  for (size_t i = 0; i < 2 * scan.streams.size() && !scan.streams[0].slots; ++i)
    apart_.emplace_back(device.pool(), scan.plans.back().argument_bytes[scan.streams[i / 2].argument]);
  start_copies_during(-1);
}

SliceStreams::~SliceStreams() {
  while (!copies_->done()) std::this_thread::yield();
}

std::byte* SliceStreams::slot(size_t stream, int64_t step) const {
  return apart_.empty() ? arena_ + scan_.streams[stream].slots.value()[step % 2] : apart_[2 * stream + step % 2].data();
}

void SliceStreams::begin(int64_t step, void** arguments) {
  start_copies_during(step);
  for (size_t i = 0; i < scan_.streams.size(); ++i) arguments[scan_.streams[i].argument] = slot(i, step);
}

void SliceStreams::finish() {
  start_copies_during(scan_.length);
  copies_->synchronize();
}

void SliceStreams::start_copies_during(int64_t step) {
  if (copies_) copies_->synchronize();
  device_.backend().wait(Backend::Awaited::everything, queue_id_);
  copies_ = device_.transfer_queue().submit({.run = [this, step] { copy_slices_around(step); }});
}

void SliceStreams::copy_slices_around(int64_t step) const {
  const Plan& body = scan_.plans.back();
  for (size_t i = 0; i < scan_.streams.size(); ++i) {
    const size_t argument = scan_.streams[i].argument;
    const bool comes_in = argument < body.inputs;
    const int64_t other = comes_in ? step + 1 : step - 1;
    if (other < 0 || other >= scan_.length) continue;
    const size_t bytes = body.argument_bytes[argument];
    const Location own{device_, slot(i, other)};
    const Location slice{device_.place(MemoryKind::host),
                         static_cast<std::byte*>(stacks_[argument]) + scan_.position(other) * bytes};
    copy_now(comes_in ? slice : own, comes_in ? own : slice, bytes, device_.transfer_queue().id());
  }
}

}  // namespace ramie::detail
