#include "array/execute.h"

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
  struct Gift {
    Storage* giver;
    StoragePtr heir = {};
  };
  SmallVector<Gift, 32> gifts;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (donated[i] && !data_of(arguments[i]).literal) gifts.push_back({storage_of(arguments[i]).get()});
  }
  std::ranges::sort(gifts, {}, &Gift::giver);
  const auto gift_of = [&](const Array& x) -> Gift* {
    const Storage* storage = data_of(x).literal ? nullptr : storage_of(x).get();
    if (storage) storage->memory();  // Throws if it was donated before.
    Gift* found = std::ranges::lower_bound(gifts, storage, {}, &Gift::giver);
    return found != gifts.end() && found->giver == storage ? found : nullptr;
  };
  // Whatever can fail does so before any array dies.
  for (const Array& x : captured) {
    if (gift_of(x)) fail("{} cannot be donated, since the function also captures it", type_name(x));
  }
  SmallVector<Gift*, 32> given;  // Also for arguments that are the same array as a donated one.
  for (const Array& x : arguments) given.push_back(gift_of(x));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!given[i]) continue;
    if (!given[i]->heir) given[i]->heir = given[i]->giver->donate(Scope::current_location());
    arguments[i] = make_stored(Type(type_of(arguments[i])), given[i]->heir);
  }
}

bool is_only_handle(const Array& x) {
  const auto& shards = data_of(x).shards;
  return ArrayAccess::handle(x).use_count() == 1 && !shards.empty() && shards[0].use_count() == 1 &&
         shards[0]->reusable();
}

}  // namespace

const std::shared_ptr<const Executable>& Callable::compiled(Backend& backend) const {
  static auto* const cache = new Cache<CompileKey, std::shared_ptr<const Executable>, HashCompileKey>(256);
  if (!is_compiled_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(compiling_);
    if (!executable_) {
      executable_ = program_->derived(backend.kind(), [&] {
        return cache->get({program_, &backend}, [&] {
          record_count(&Recording::compiles);
          return backend.compile(*program_);
        });
      });
    }
    is_compiled_.store(true, std::memory_order_release);
  }
  return executable_;
}

Arrays Callable::operator()(const Arrays& captured, Arrays& arguments, const Mask& donated) const {
  const Site site = captured.empty() ? Site(arguments) : Site(concat(captured, arguments));
  DeviceState& device = *site.device;
  const std::shared_ptr<const Executable>& executable = compiled(device.backend());
  if (!donated.empty()) donate(captured, arguments, donated);

  const Program& program = *program_;
  const Plan& plan = executable->plan;
  Job job;
  job.inputs = plan.inputs;
  job.cost = plan.cost;
  job.has_effects = program.has_effects();

  SmallVector<StoragePtr, 1> copies;
  SmallVector<bool, 16> spare(captured.size(), false);
  for (const Array& x : captured) job.storages.push_back(site.reach(x, copies));
  for (const Array& x : arguments) {
    job.storages.push_back(site.reach(x, copies));
    // A check can fail half way through, when a reused argument would already be spoilt.
    spare.push_back(is_only_handle(x) && storage_of(x).get() == job.storages.back() && !program.uses(Primitive::check));
  }
  SmallVector<StoragePtr, 8> outputs;
  for (const auto& donors : plan.donors) {
    const size_t* donor =
        std::ranges::find_if(donors, [&](size_t input) { return std::exchange(spare[input], false); });
    outputs.push_back(donor == donors.end() ? site.allocate(plan.argument_bytes[job.storages.size()])
                                            : make_recycled<Storage>(device, job.storages[*donor]->memory()));
    outputs.back()->committed = site.committed;
    job.storages.push_back(outputs.back().get());
  }

  Queue& queue = device.queue();
  if (job.runs_at_once(queue)) {
    executable->run(device, job.pointers().data(), queue.id());
  } else {
    job.enqueue(queue,
                [executable, &device](void* const* data, int queue_id) { executable->run(device, data, queue_id); });
  }

  Arrays results;
  results.reserve(executable->results.size());
  for (const size_t i : executable->results) {
    // A result that the compiler found to equal an argument or another result is still an array of its own.
    StoragePtr storage =
        i >= plan.inputs && outputs[i - plan.inputs] ? std::move(outputs[i - plan.inputs]) : job.storages[i]->twin();
    results.push_back(make_stored(Type(program.type(program.outputs()[results.size()])), std::move(storage)));
  }
  return results;
}

}  // namespace ramie::detail
