#include "core/tracing/devices.h"

#include <deque>

#include "core/base/settings.h"
#include "core/tracing/sharded.h"
#include "core/tracing/trace.h"
#include "ramie/device.h"
#include "runtime/collectives/processes.h"
#include "runtime/cpu/backend.h"
#include "runtime/job.h"
#include "runtime/plug_ins.h"

namespace ramie {
namespace detail {
namespace {

/// The devices of one plug-in, which is loaded when they are first asked for.
struct Accelerators {
  const char* kind;
  std::vector<Device> devices = {};
  std::atomic<bool> are_listed = false;
  std::mutex mutex = {};

  const std::vector<Device>& list() {
    const std::lock_guard lock(mutex);
    if (are_listed) return devices;
    std::vector<Backend*> backends;
    if (exists(plug_in_path(kind))) backends = plug_in<AcceleratorPlugIn>(kind).backends(cpu::backend());
    for (Backend* backend : backends)
      devices.push_back(device_of(*new DeviceState(*backend, static_cast<int>(devices.size()), cpu::backend())));
    are_listed = true;
    return devices;
  }
};
std::array<Accelerators, 2> accelerators = {{{"cuda"}, {"opencl"}}};

/// On the literal's own element, which only the host can read.
StoragePtr storage_of_literal(const Array& x, const ArrayData::Literal& literal, DeviceState& place) {
  auto memory = make_recycled<Lease>(&literal.element.bits, type_of(x).bytes(), ArrayAccess::handle(x));
  return make_recycled<Storage>(place.is_accelerator() ? place.place(MemoryKind::host) : place, std::move(memory));
}

}  // namespace

std::vector<Device> devices_in_use() {
  std::vector<Device> all = local_devices();
  for (const Accelerators& each : accelerators) {
    if (each.are_listed) all = concat(all, each.devices);
  }
  return all;
}

Device device_of(DeviceState& state) { return Access::make<Device>(state, process_index()); }
Device device_at(DeviceId id) { return Access::make<Device>(state_at(id), id.process); }

DeviceState& state_at(DeviceId id) {
  return id.is_accelerator() ? *Access::state(devices(id.kind).at(id.device)) : cpu_device(id.device);
}

DeviceId id_of(Device device) { return {device.process_index(), Access::state(device)->id(), device.kind()}; }

DeviceState& state_of(Device device) {
  if (device.process_index() != process_index())
    fail("{} belongs to process {}; only a mesh can use it here", device.name(), device.process_index());
  return *Access::state(device);
}

const StoragePtr& storage_of(const Array& x) {
  if (is_tracer(x)) Trace::fail_outside_trace(x);
  if (data_of(x).shards.empty()) fail("{} is a placeholder, which has no elements", type_name(x));
  if (is_sharded(x)) fail("{} is on a mesh, but this needs an array on one device; use device_put", type_name(x));
  return data_of(x).shards.front();
}

Array beside(const Array& x, const Array& other) {
  const auto is_placed = [](const Array& own) {
    return !data_of(own).shards.empty() && data_of(own).shards[0]->committed;
  };
  if (Trace::current() || !is_placed(other) || is_sharded(other) || is_placed(x) || is_sharded(x) ||
      type_of(x).on_host())
    return x;
  DeviceState& device = storage_of(other)->device().place(MemoryKind::device);
  return &device == &default_device() ? x : device_put(x, device_of(device), {});
}

void Site::include(std::span<const Array> operands) {
  for (const Array& x : operands) {
    if (data_of(x).literal || !storage_of(x)->committed) continue;
    DeviceState* own = &storage_of(x)->device().place(MemoryKind::device);
    if (anchor && own != device && anchor->ndim() > 0 && x.ndim() > 0) {
      fail("{} is on {} and {} on {}; move one with device_put", type_name(*anchor), device->name(), type_name(x),
           own->name());
    }
    if (anchor && (anchor->ndim() > 0 || x.ndim() == 0)) continue;
    anchor = &x;
    device = own;
    committed = true;
  }
}

StoragePtr Site::allocate(size_t bytes) const {
  StoragePtr storage = Storage::allocate(*device, bytes);
  storage->committed = committed;
  return storage;
}

StoragePtr Site::fetch(const Array& x) const {
  const ArrayData& data = data_of(x);
  if (!data.literal) return &storage_of(x)->device() == device ? storage_of(x) : copy_of(x);
  return device->is_accelerator() ? copy_of(x) : storage_of_literal(x, *data.literal, *device);
}

StoragePtr Site::copy_of(const Array& x) const {
  if (type_of(x).resource) {  // The memory of a handle owns what it points to.
    storage_of(x)->wait();
    return make_recycled<Storage>(*device, storage_of(x)->memory());
  }
  const auto& literal = data_of(x).literal;
  const StoragePtr source = literal ? storage_of_literal(x, *literal, *device) : storage_of(x);
  StoragePtr target = allocate(type_of(x).bytes());
  copy(*source, *target);
  return target;
}

Array device_put(const Array& x, Device device, SourceLocation where) {
  const Scope scope("device_put", where);
  if (is_tracer(x) && &state_of(device) == (Trace::device() ? Trace::device() : &default_device())) return x;
  if (is_tracer(x)) fail<TracerError>("a traced array cannot change devices; move the arguments before the call");
  if (type_of(x).resource) return x;  // Only its library places a resource.
  if (is_sharded(x)) return device_put(assembled(x), device, where);
  Site site({});
  site.device = &state_of(device);
  site.committed = true;
  // Being committed is a property of the storage, so an array that is not takes one of its own.
  const bool is_there = !data_of(x).literal && storage_of(x)->committed && &storage_of(x)->device() == site.device;
  return make_stored(type_of(x).in(MemoryKind::device), is_there ? storage_of(x) : site.copy_of(x));
}

void block_until_ready(const Array& x, SourceLocation where) {
  const Scope scope("block_until_ready", where);
  for (const StoragePtr& shard : data_of(x).shards) shard->wait();
}

}  // namespace detail

using namespace detail;

std::string_view Device::kind() const { return state_->backend().kind(); }
int Device::id() const { return global_id(id_of(*this)); }
std::string Device::name() const { return name_of(id_of(*this)); }
std::string Device::model() const { return state_->backend().model(); }

std::vector<Device> devices(std::string_view kind, SourceLocation where) {
  const Scope scope("devices", where);
  for (Accelerators& each : accelerators) {
    if (each.kind == (kind == "gpu" ? "cuda" : kind)) return each.list();
  }
  if (kind != "cpu")
    fail(R"(there is no kind of device called "{}"; the kinds are "cpu", "cuda" (or "gpu") and "opencl")", kind);
  std::vector<Device> found;
  for (int process = 0; process < detail::process_count(); ++process) {
    for (int device = 0; device < settings().cpu_devices; ++device) found.push_back(device_at({process, device}));
  }
  return found;
}

std::vector<Device> local_devices(std::string_view kind, SourceLocation where) {
  std::vector<Device> found = devices(kind, where);
  std::erase_if(found, [](Device device) { return device.process_index() != detail::process_index(); });
  return found;
}

}  // namespace ramie
