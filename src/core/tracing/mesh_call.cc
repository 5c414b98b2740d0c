#include "core/tracing/mesh_call.h"

#include "core/base/device_threads.h"
#include "core/base/settings.h"
#include "core/ir/partition.h"
#include "core/tracing/callable.h"
#include "core/tracing/devices.h"
#include "core/tracing/donation.h"
#include "core/tracing/sharded.h"
#include "runtime/collectives/communicator.h"
#include "runtime/handles.h"
#include "runtime/job.h"

namespace ramie::detail {

struct MeshExecutable {
  struct Key {
    ProgramPtr program;
    const MeshData* mesh;
    Layouts inputs;
    bool tensorfloat32 = mesh->is_of_accelerators() && settings().allow_tf32;

    friend bool operator==(const Key& a, const Key& b) {
      return a.mesh == b.mesh && a.inputs == b.inputs && a.tensorfloat32 == b.tensorfloat32 &&
             SameProgram()(a.program, b.program);
    }
  };

  explicit MeshExecutable(Key given) : key(std::move(given)) {
    const MeshData& mesh = *key.mesh;
    const auto [local, layouts] = partition(*key.program, key.inputs, mesh);
    for (const Layout layout : layouts) outputs.push_back(layout ? layout : ShardingData::intern(mesh));
    for (const int64_t position : mesh.own) devices.push_back(&state_at(mesh.device_ids[position]));
    for (DeviceState* device : devices)
      executables.push_back(
          compile_once(local, layouts.size(), threads_for_each(std::ssize(devices)), device->backend()));
    groups = groups_in(*local, mesh);
    // Elementwise work on sharded arrays involves no other process.
    if (mesh.spans_processes() && (local->communicates() || key.program->uses(Primitive::to_local)))
      digest = hash_combine(digest_of(to_string(*local)), digest_of_mesh(mesh));
  }

  Key key;
  std::vector<const ShardingData*> outputs;
  std::vector<DeviceState*> devices;                           ///< This process's.
  std::vector<std::shared_ptr<const Executable>> executables;  ///< Each accelerator has its own.
  Groups groups;
  std::optional<std::uint64_t> digest;  ///< Only for a joint call.
};

namespace {

using Inputs = SmallVector<const Array*, 16>;

constexpr int64_t kLeastSharedCost = 1 << 16;  // With less, waking the other devices' threads costs more.

Inputs pointers_to(const Arrays& captured, const Arrays& arguments) {
  Inputs inputs;
  for (const Array& x : captured) inputs.push_back(&x);
  for (const Array& x : arguments) inputs.push_back(&x);
  return inputs;
}

const MeshData& choose_mesh(const Program& program, std::span<const Array* const> inputs) {
  const MeshData* mesh = program.mesh();
  for (const Array* x : inputs) {
    if (is_sharded(*x) && (!program.mesh() || type_of(*x).varying())) mesh = larger(mesh, data_of(*x).sharding->mesh);
  }
  return *mesh;
}

bool lies_on(const Array& x, const MeshData& mesh) {
  const ShardingData* sharding = data_of(x).sharding;
  return sharding && (sharding->mesh == &mesh || sharding->mesh->device_ids == mesh.device_ids);
}

/// All devices of a process are one job: its storages are the inputs of each device, and then the outputs of each.
struct MeshKernel {
  void operator()(void* const* data, int queue_id) const {
    const Plan& plan = compiled->executables[0]->plan;
    if (plan.handle_inputs.empty()) return run(data, queue_id);
    SmallVector<void* const*, 8> inputs;
    for (size_t own = 0; own < compiled->devices.size(); ++own) inputs.push_back(data + own * plan.inputs);
    in_transaction(plan, inputs, compiled->key.program->updates_resources(), [&] { run(data, queue_id); });
  }

  void lease_workspaces(const Queue* queue) {
    for (size_t own = 0; own < compiled->devices.size(); ++own)
      workspaces.push_back(compiled->executables[own]->lease_workspace(*compiled->devices[own], queue));
  }

  void run(void* const* data, int queue_id) const {
    const Plan& plan = compiled->executables[0]->plan;
    const size_t inputs = plan.inputs;
    const size_t outputs = plan.donors.size();
    std::optional<CollectiveCall> joint;
    if (compiled->digest) require_same_everywhere(joint.emplace(*compiled->digest), digests, types);
    Communicator communicator(*compiled->key.mesh, compiled->groups, joint ? &*joint : nullptr);
    communicator.run(plan.cost < kLeastSharedCost, [&](size_t own, Rank& rank) {
      SmallVector<void*, 32> arguments(data + own * inputs, data + (own + 1) * inputs);
      arguments.append(std::span(data + compiled->devices.size() * inputs + own * outputs, outputs));
      compiled->executables[own]->run(*compiled->devices[own], arguments.data(), queue_id, &rank,
                                      workspaces.empty() ? Workspace() : workspaces[own]);
    });
  }

  std::shared_ptr<const MeshExecutable> compiled;
  Digests digests = {};  ///< Of the inputs that are on no mesh, and zero for the rest.
  Types types = {};
  SmallVector<Workspace, 4> workspaces = {};
};

}  // namespace

std::uint64_t digest_of_elements(const Array& x) {
  return data_of(x).literal
             ? digest_of({reinterpret_cast<const char*>(&data_of(x).literal->element.bits), type_of(x).bytes()})
             : storage_of(x)->digest();
}

std::uint64_t digest_of_mesh(const MeshData& mesh) {
  size_t digest = digest_of(to_string(mesh.sizes));
  for (const DeviceId id : mesh.device_ids) digest = hash_combine(hash_combine(digest, id.process), id.device);
  return digest;
}

void require_same_everywhere(const CollectiveCall& joint, const Digests& digests, const Types& types) {
  if (const std::optional<size_t> odd = joint.first_difference(digests)) {
    fail(
        "an array of {} differs between the processes, but is on no mesh, so it counts as one value; for data that "
        "each "
        "has a part of, use make_array_from_process_local_data",
        to_string(types[*odd]));
  }
}

std::shared_ptr<const MeshExecutable> MeshCalls::find(const ProgramPtr& program, std::span<const Array* const> inputs) {
  MeshExecutable::Key key{program, &choose_mesh(*program, inputs), Layouts(program->inputs().size())};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (lies_on(*inputs[i], *key.mesh)) key.inputs[i] = layout_of(data_of(*inputs[i]).sharding);
  }
  const auto matches = [&](const MeshExecutable& other) { return other.key == key; };
  if (auto found = known_.find(matches)) return found;
  // Outside jit each call has a new program, which is often equal to an earlier one.
  static auto* const all = new Recent<MeshExecutable>;
  auto found = all->find(matches);
  if (!found) all->insert(found = std::make_shared<MeshExecutable>(key));
  auto own = std::make_shared<MeshExecutable>(*found);
  own->key.program = program;  // So that it is found again by its address.
  known_.insert(own);
  return own;
}

std::shared_ptr<const Executable> MeshCalls::executable_for(const ProgramPtr& program, const Arrays& captured,
                                                            const Arrays& arguments) {
  return find(program, pointers_to(captured, arguments))->executables[0];
}

Arrays MeshCalls::call(const ProgramPtr& program, const Arrays& captured, const Arrays& arguments, bool& has_started) {
  const Inputs inputs = pointers_to(captured, arguments);
  MeshKernel kernel{find(program, inputs)};
  const MeshExecutable& compiled = *kernel.compiled;
  const Plan& plan = compiled.executables[0]->plan;
  const bool on_accelerators = compiled.key.mesh->is_of_accelerators();

  SmallVector<StoragePtr, 16> shared(inputs.size()), copies;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_there = lies_on(*inputs[i], *compiled.key.mesh);
    if (!is_there && type_of(*inputs[i]).resource)
      fail("{} are not on the mesh that this call runs on; make them with it", type_name(*inputs[i]));
    const Array whole = is_there ? Array() : assembled(*inputs[i]);
    if (!is_there) shared[i] = data_of(whole).literal ? Site({}).fetch(whole) : storage_of(whole);
    if (!is_there && !on_accelerators && shared[i]->device().is_accelerator())
      fail("{} is on {}, and this call runs on a mesh of CPU devices; give the mesh or pmap the GPUs as its devices",
           type_name(whole), shared[i]->device().name());
    if (!compiled.digest) continue;
    kernel.digests.push_back(is_there ? 0 : digest_of_elements(whole));
    kernel.types.push_back(type_of(*inputs[i]));
  }

  Job job{.inputs = compiled.devices.size() * inputs.size(), .cost = plan.cost};
  job.has_effects =
      program->has_effects() || may_fail(*program) || compiled.digest;  // So joint calls come in the program's order.
  for (size_t own = 0; own < compiled.devices.size(); ++own) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      Storage* storage = (shared[i] ? shared[i] : data_of(*inputs[i]).shards[own]).get();
      DeviceState& place = compiled.devices[own]->place(plan.argument_memory[i]);
      if (on_accelerators && shared[i] && &storage->device() != &place) {
        copy(*storage, *copies.emplace_back(Storage::allocate(place, plan.argument_bytes[i])));
        storage = copies.back().get();
      }
      job.storages.push_back(storage);
    }
  }

  bool takes_arguments = false;
  SmallVector<std::shared_ptr<ArrayData>, 8> made;
  for (size_t k = 0; k < compiled.outputs.size(); ++k)
    made.emplace_back(make_recycled<ArrayData>(Type(program->type(program->outputs()[k]))))->sharding =
        compiled.outputs[k];
  for (size_t own = 0; own < compiled.devices.size(); ++own) {
    SmallVector<bool, 16> spare;
    for (size_t i = 0; i < inputs.size(); ++i)
      spare.push_back(i >= captured.size() && !shared[i] && !may_fail(*program) && is_only_handle(*inputs[i], own));
    takes_arguments = takes_arguments || std::ranges::count(spare, true) > 0;
    for (size_t k = 0; k < made.size(); ++k) {
      Storage* const* own_inputs = job.storages.data() + own * inputs.size();
      StoragePtr& shard = made[k]->shards.emplace_back(
          storage_for_result(compiled.executables[own]->plan, k, *compiled.devices[own], spare, own_inputs));
      shard->committed = true;
      job.storages.push_back(shard.get());
    }
  }

  Queue& queue = compiled.devices[0]->queue();
  // A failure in a joint call must reach the other processes, so that leases its memory once it has begun.
  const bool leases_first = takes_arguments && !compiled.digest;
  const auto at_once = [&](void* const* data, int queue_id) {
    if (leases_first) kernel.lease_workspaces(nullptr);
    has_started = true;
    kernel(data, queue_id);
  };
  job.has_started = &has_started;
  if (!job.try_at_once(queue, at_once)) {
    if (leases_first) kernel.lease_workspaces(&queue);
    job.enqueue(queue, kernel);
  }
  Arrays results;
  for (std::shared_ptr<ArrayData>& data : made) results.push_back(ArrayAccess::wrap(std::move(data)));
  return results;
}

}  // namespace ramie::detail
