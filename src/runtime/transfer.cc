#include "runtime/transfer.h"

#include <cstring>

#include "runtime/recorder.h"

namespace ramie::detail {

void copy_now(Location source, Location target, size_t bytes, int queue_id) {
  const auto run = [&] { std::memmove(target.data, source.data, bytes); };
  if (&source.place == &target.place || !profiling()) return launch({}, target.place.memory(), queue_id, run);
  const auto name = [&](const DeviceState& place) {
    return source.place.memory() == target.place.memory() ? place.name() : name_of(place.memory());
  };
  const auto start = std::chrono::steady_clock::now();
  run();
  record_transfer({name(source.place), name(target.place), bytes, queue_id}, start);
}

}  // namespace ramie::detail
