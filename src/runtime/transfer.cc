#include "runtime/transfer.h"

#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

Backend& carrier(Location source, Location target) {
  return (source.place.is_accelerator() ? source : target).place.backend();
}

}  // namespace

void start_copy(Location source, Location target, size_t bytes, int queue_id) {
  Backend& backend = carrier(source, target);
  if (!profiling()) return backend.copy(target.data, source.data, bytes, queue_id);
  const auto run = [&] {
    backend.copy(target.data, source.data, bytes, queue_id);
    backend.wait(Backend::Awaited::everything, queue_id);
  };
  if (&source.place == &target.place) return launch("copy", target.place.memory(), queue_id, run);
  const auto name = [&](const DeviceState& place) {
    return source.place.memory() == target.place.memory() ? place.name() : name_of(place.memory());
  };
  const auto start = std::chrono::steady_clock::now();
  run();
  record_transfer({name(source.place), name(target.place), bytes, queue_id}, start);
}

void copy_now(Location source, Location target, size_t bytes, int queue_id) {
  if (source.place.is_accelerator() && target.place.is_accelerator() && &source.place != &target.place) {
    DeviceState& host = source.place.place(MemoryKind::host);
    const Lease between(host.pool(), bytes);
    copy_now(source, {host, between.data()}, bytes, queue_id);
    return copy_now({host, between.data()}, target, bytes, queue_id);
  }
  start_copy(source, target, bytes, queue_id);
  carrier(source, target).wait(Backend::Awaited::everything, queue_id);
}

void run_to_end(Backend& backend, int queue_id, FunctionRef<void()> start) {
  std::exception_ptr failure;
  try {
    start();
  } catch (...) {
    failure = std::current_exception();
  }
  backend.wait(Backend::Awaited::everything, queue_id);
  if (failure) std::rethrow_exception(failure);
}

void download(DeviceState& place, void* target, const void* source, size_t bytes, int queue_id) {
  place.backend().copy(target, source, bytes, queue_id);
  place.backend().wait(Backend::Awaited::transfers, queue_id);
}

}  // namespace ramie::detail
