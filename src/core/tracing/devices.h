#pragma once

#include "core/tracing/array_data.h"
#include "runtime/cpu/backend.h"

namespace ramie::detail {

Device device_of(DeviceState& state);
Device device_at(DeviceId id);
/// For one of this process.
DeviceState& state_at(DeviceId id);
DeviceId id_of(Device device);
/// Throws if the device is another process's.
DeviceState& state_of(Device device);
/// This process's devices that may have work. Asking starts no driver.
std::vector<Device> devices_in_use();

/// The one shard of a stored array. Throws for any other kind.
const StoragePtr& storage_of(const Array& x);

/// `x` on the device that `other` was put on, unless it was put somewhere itself.
Array beside(const Array& x, const Array& other);

/// Where work on some operands runs: on the device that any of them was put on, or else on the default one.
struct Site {
  explicit Site(std::span<const Array> operands) { include(operands); }

  void include(std::span<const Array> operands);

  /// The same device's memory of that kind.
  Site in(MemoryKind memory) const {
    Site other = *this;
    other.device = &device->place(memory);
    return other;
  }

  /// The storage of `x` here, which is a copy if it lives elsewhere.
  StoragePtr fetch(const Array& x) const;
  /// The same without sharing it: a copy is kept alive in `copies`.
  Storage* reach(const Array& x, SmallVector<StoragePtr, 1>& copies) const {
    const auto& shards = data_of(x).shards;
    return !shards.empty() && &shards[0]->device() == device ? shards[0].get() : copies.emplace_back(fetch(x)).get();
  }
  StoragePtr copy_of(const Array& x) const;
  StoragePtr allocate(size_t bytes) const;

  DeviceState* device = &default_device();
  bool committed = false;
  const Array* anchor = nullptr;  ///< The operand that chose the device.
};

}  // namespace ramie::detail
