#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ramie/array.h"
#include "ramie/tree.h"

namespace ramie {

namespace detail {
class DeviceState;
}

/// A place where arrays live and work runs.
class Device {
 public:
  std::string_view kind() const;
  /// Among the devices of its kind.
  int id() const;
  int process_index() const { return process_; }
  /// "cpu:0".
  std::string name() const;
  /// What its driver calls it.
  std::string model() const;

  friend bool operator==(Device, Device) = default;

 private:
  friend struct detail::Access;
  /// For a device of another process, `state` is that of this process's device of the same number.
  Device(detail::DeviceState& state, int process) : state_(&state), process_(process) {}

  detail::DeviceState* state_;
  int process_;
};

/// The "cpu" devices of all processes, or this one's "opencl" devices, of which there are none without a driver.
std::vector<Device> devices(std::string_view kind = "cpu", SourceLocation where = {});
/// Those of this process. The first is where new arrays go.
std::vector<Device> local_devices(std::string_view kind = "cpu", SourceLocation where = {});

namespace detail {
Array device_put(const Array& x, Device device, SourceLocation where);
void block_until_ready(const Array& x, SourceLocation where);
}  // namespace detail

/// The tree with its arrays on `device`. Work on them runs there, and may not mix them with arrays put elsewhere.
template <class Tree>
Tree device_put(const Tree& arrays, Device device, SourceLocation where = {}) {
  return tree::map([&](const Array& x) { return detail::device_put(x, device, where); }, arrays);
}

/// Waits for the work that makes the tree's arrays, and throws if that failed.
template <class Tree>
void block_until_ready(const Tree& arrays, SourceLocation where = {}) {
  detail::for_each_leaf(arrays, [&](const Array& x) { detail::block_until_ready(x, where); });
}

}  // namespace ramie
