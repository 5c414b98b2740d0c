#include "runtime/slice_streams.h"

#include "runtime/transfer.h"

namespace ramie::detail {

SliceStreams::SliceStreams(const Step::Control& scan, void* const* stacks, std::byte* arena, DeviceState& device,
                           int queue_id)
    : scan_(scan), stacks_(stacks), arena_(arena), device_(device), queue_id_(queue_id) {
  start_copies_during(-1);
}

SliceStreams::~SliceStreams() {
  while (!copies_->done()) std::this_thread::yield();
}

void SliceStreams::begin(int64_t step, void** arguments) {
  start_copies_during(step);
  for (const auto& [argument, slots] : scan_.streams) arguments[argument] = arena_ + slots[step % 2];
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
  for (const auto& [argument, slots] : scan_.streams) {
    const bool comes_in = argument < body.inputs;
    const int64_t other = comes_in ? step + 1 : step - 1;
    if (other < 0 || other >= scan_.length) continue;
    const size_t bytes = body.argument_bytes[argument];
    const Location slot{device_, arena_ + slots[other % 2]};
    const Location slice{device_.place(MemoryKind::host),
                         static_cast<std::byte*>(stacks_[argument]) + scan_.position(other) * bytes};
    copy_now(comes_in ? slice : slot, comes_in ? slot : slice, bytes, device_.transfer_queue().id());
  }
}

}  // namespace ramie::detail
