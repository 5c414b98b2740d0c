#include "core/spmd/mesh.h"

#include <fmt/ranges.h>

#include <set>

#include "core/base/settings.h"
#include "core/tracing/devices.h"
#include "runtime/collectives/processes.h"
#include "runtime/collectives/transport.h"

namespace ramie {
namespace detail {
namespace {

constexpr size_t kMostAxes = 8 * sizeof(MeshAxes);

template <class List>
List reversed(List list) {
  std::ranges::reverse(list);
  return list;
}

/// For a shape that may overflow.
double count_devices(const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(size);
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 1; }))
    fail("each axis of a mesh needs a device, but the shape is {}", to_string(shape));
  return count;
}

}  // namespace

const MeshData& mesh_of(std::vector<std::string> names, Shape sizes, std::vector<DeviceId> device_ids) {
  if (sizes.size() > kMostAxes) fail("a mesh may have {} axes, not {}", kMostAxes, sizes.size());
  if (std::set(device_ids.begin(), device_ids.end()).size() < device_ids.size()) fail("a device is in the mesh twice");
  const std::vector<int> processes = processes_of(device_ids);
  for (const DeviceId id : device_ids) {
    if (id.kind != device_ids[0].kind)
      fail("a mesh has one kind of device, not both {} and {}", name_of(device_ids[0]), name_of(id));
  }
  if (processes != std::vector{process_index()} && std::ssize(processes) < process_count())
    fail("a mesh needs devices of this process alone or of all {}, but has those of {}", process_count(), processes);
  Shape own;
  for (int64_t position = 0; position < std::ssize(device_ids); ++position) {
    if (device_ids[position].process == process_index()) own.push_back(position);
  }
  return *MeshData::intern({std::move(names), std::move(sizes), std::move(device_ids), std::move(own)});
}

std::vector<DeviceId> spread_over_processes(int64_t count) {
  const int64_t processes = count < process_count() ? 1 : process_count();
  if (count > processes * settings().cpu_devices) {
    fail("this needs {} devices, but there are {}; RAMIE_CPU_DEVICES sets how many each process has", count,
         processes * settings().cpu_devices);
  }
  std::vector<DeviceId> device_ids;
  for (int64_t i = 0; i < count; ++i) {
    const int process = processes == 1 ? process_index() : static_cast<int>(i * processes / count);
    device_ids.push_back({process, i > 0 && device_ids.back().process == process ? device_ids.back().device + 1 : 0});
  }
  return device_ids;
}

std::vector<DeviceId> seats_of(const std::vector<Device>& devices) {
  std::vector<DeviceId> device_ids;
  std::ranges::transform(devices, std::back_inserter(device_ids), id_of);
  return device_ids;
}

const ShardingData& resolve(const MeshData& mesh, const PartitionSpec& spec, const Type& type,
                            FunctionRef<std::string()> what, bool is_block) {
  if (type.resource) return *ShardingData::intern(mesh);  // They enter whole, whatever the spec.
  if (spec.splits.size() > type.shape.size())
    fail("{} is {}, of rank {}, but its spec has {} entries", what(), to_string(type), type.rank(), spec.splits.size());
  std::vector<Shape> splits;
  Shape used;
  for (const AxisNames& names : spec.splits) {
    Shape& axes = splits.emplace_back();
    for (const std::string& name : names.list) {
      const int64_t axis = std::ranges::find(mesh.names, name) - mesh.names.begin();
      if (axis == std::ssize(mesh.names))
        fail(R"(the spec of {} has the axis "{}", but the mesh has {})", what(), name,
             fmt::join(reversed(mesh.names), ", "));
      if (contains(used, axis)) fail(R"(the spec of {} has the axis "{}" twice)", what(), name);
      used.push_back(axes.emplace_back(axis));
    }
    if (const int64_t size = type.shape[splits.size() - 1]; !is_block && size % mesh.size_along(axes) != 0) {
      fail("{} is {}, whose axis {} of size {} does not divide among the {} devices along {}", what(), to_string(type),
           splits.size() - 1, size, mesh.size_along(axes), mesh.names_of(axes));
    }
  }
  return *ShardingData::intern(mesh, std::move(splits));
}

}  // namespace detail

using namespace detail;

Mesh::Mesh(const Shape& shape, const AxisNames& axis_names, const std::vector<Device>& devices, SourceLocation where) {
  const Scope scope("Mesh", where);
  const std::vector<std::string>& names = axis_names.list;
  if (names.size() != shape.size())
    fail("the shape {} needs {} names, not {}", detail::to_string(shape), shape.size(), names.size());
  if (const std::set distinct(names.begin(), names.end()); distinct.size() < names.size() || distinct.contains(""))
    fail("each axis needs a name of its own, but they are {}", names);
  if (count_devices(shape) != static_cast<double>(devices.size()))
    fail("the shape {} needs {} devices, not {}", detail::to_string(shape), count_devices(shape), devices.size());
  state_ = &mesh_of(reversed(names), reversed(shape), seats_of(devices));
}

Shape Mesh::shape() const { return reversed(state_->sizes); }
std::vector<std::string> Mesh::axis_names() const { return reversed(state_->names); }
int64_t Mesh::size() const { return state_->size(); }

std::vector<Device> Mesh::devices() const {
  std::vector<Device> all;
  std::ranges::transform(state_->device_ids, std::back_inserter(all), device_at);
  return all;
}

Mesh make_mesh(const Shape& shape, const AxisNames& axis_names, SourceLocation where) {
  const Scope scope("make_mesh", where);
  std::vector<Device> chosen;
  std::ranges::transform(spread_over_processes(static_cast<int64_t>(std::min(count_devices(shape), 1e18))),
                         std::back_inserter(chosen), device_at);
  return {shape, axis_names, chosen, where};
}

}  // namespace ramie
