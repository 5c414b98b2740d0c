#include "array/execute.h"

#include <unordered_map>

#include "array/devices.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

struct CompileKey {
  ProgramPtr program;
  Backend* backend;

  friend bool operator==(const CompileKey& a, const CompileKey& b) {
    return a.backend == b.backend && SameProgram()(a.program, b.program);
  }
};

struct HashCompileKey {
  size_t operator()(const CompileKey& key) const { return key.program->hash(); }
};

void donate(const Arrays& captured, Arrays& arguments, const Mask& donated) {
  std::unordered_map<StoragePtr, StoragePtr> heirs;
  for (const Array& x : filter(arguments, donated)) {
    for (const StoragePtr& shard : data_of(x).shards) heirs[shard];
  }
  // Whatever can fail does so before any array dies.
  for (const Array& x : captured) {
    if (heirs.contains(storage_of(x))) fail("{} cannot be donated, since the function also captures it", type_name(x));
  }
  for (const Array& x : concat(captured, arguments)) {
    for (const StoragePtr& shard : data_of(x).shards) shard->memory();
  }
  for (auto& [giver, heir] : heirs) heir = giver->donate(Scope::current_location());
  for (Array& x : arguments) {  // Also those that are the same array as a donated one.
    const auto heir = data_of(x).literal ? heirs.end() : heirs.find(storage_of(x));
    if (heir != heirs.end()) x = make_stored(type_of(x), heir->second);
  }
}

/// `storage` is this call's own reference to the argument's.
bool is_only_handle(const Array& x, const StoragePtr& storage) {
  if (data_of(x).literal || storage_of(x) != storage) return true;  // It is a copy.
  return ArrayAccess::handle(x).use_count() == 1 && storage.use_count() == 2 && storage->reusable();
}

}  // namespace

std::shared_ptr<const Executable> compiled(const ProgramPtr& program, Backend& backend) {
  static auto* const cache = new Cache<CompileKey, std::shared_ptr<const Executable>, HashCompileKey>(256);
  return program->derived(backend.kind(), [&] {
    return cache->get({program, &backend}, [&] {
      record_count(&Recording::compiles);
      return backend.compile(*program);
    });
  });
}

Arrays execute(const ProgramPtr& program, const Arrays& captured, Arrays& arguments, const Mask& donated) {
  const Site site = captured.empty() ? Site(arguments) : Site(concat(captured, arguments));
  DeviceState& device = *site.device;
  const std::shared_ptr<const Executable> executable = compiled(program, device.backend());
  const Plan& plan = executable->plan;
  if (!donated.empty()) donate(captured, arguments, donated);

  SmallVector<StoragePtr, 16> storages;
  for (const Array& x : captured) storages.push_back(site.fetch(x));
  SmallVector<bool, 16> spare(captured.size(), false);
  for (const Array& x : arguments) {
    // A check can fail half way through, when a reused argument would already be spoilt.
    spare.push_back(is_only_handle(x, storages.emplace_back(site.fetch(x))) && !program->uses(Primitive::check));
  }
  for (const auto& donors : plan.donors) {
    const size_t* donor =
        std::ranges::find_if(donors, [&](size_t input) { return std::exchange(spare[input], false); });
    storages.push_back(donor == donors.end() ? site.allocate(plan.argument_bytes[storages.size()])
                                             : std::make_shared<Storage>(device, storages[*donor]->memory()));
    storages.back()->committed = site.committed;
  }

  Job job{.inputs = plan.inputs, .cost = plan.cost, .has_effects = program->has_effects()};
  for (const StoragePtr& storage : storages) job.storages.push_back(storage.get());
  Queue& queue = device.queue();
  if (job.runs_at_once(queue)) {
    executable->run(device, job.pointers().data(), queue.id());
  } else {
    job.enqueue(queue,
                [executable, &device](void* const* data, int queue_id) { executable->run(device, data, queue_id); });
  }

  Arrays results;
  for (const size_t argument : executable->results) {
    results.push_back(make_stored(program->type(program->outputs()[results.size()]), storages[argument]));
  }
  return results;
}

}  // namespace ramie::detail
