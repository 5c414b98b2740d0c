#include "array/execute.h"

#include "array/devices.h"
#include "array/dispatch.h"
#include "array/donation.h"
#include "array/nans.h"
#include "array/trace.h"
#include "base/settings.h"
#include "runtime/job.h"
#include "runtime/recorder.h"
#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

struct CompileKey {
  ProgramPtr program;
  size_t separate;
  int64_t threads;
  Backend* backend;

  friend bool operator==(const CompileKey& a, const CompileKey& b) {
    return a.backend == b.backend && a.separate == b.separate && a.threads == b.threads &&
           SameProgram()(a.program, b.program);
  }
};

struct HashCompileKey {
  size_t operator()(const CompileKey& key) const { return key.program->hash(); }
};

/// An executable with the copies that buffers need around it. All are one job, so that no other work comes between.
struct Run {
  struct Copy {
    size_t source, target, bytes;
  };

  void operator()(const Executable& executable, DeviceState& device, void* const* data, int queue_id) const {
    const auto make = [&](const Copy& copy) {
      copy_now({device, data[copy.source]}, {device, data[copy.target]}, copy.bytes, queue_id);
    };
    std::ranges::for_each(before, make);
    executable.run(device, data, queue_id);
    std::ranges::for_each(after, make);
  }

  std::vector<Copy> before, after;
};

/// Whether the job's next output can go straight into the buffer, which may also be among the inputs.
bool can_write_into(const Storage& buffer, const Job& job, const Plan& plan) {
  const auto& donors = plan.donors[job.storages.size() - job.inputs];
  for (size_t i = 0; i < job.inputs; ++i) {
    if (job.storages[i] == &buffer && std::ranges::count(donors, i) == 0) return false;
  }
  return true;
}

}  // namespace

std::shared_ptr<const Executable> compile_once(const ProgramPtr& program, size_t separate, int64_t threads,
                                               Backend& backend) {
  static auto* const cache = new Cache<CompileKey, std::shared_ptr<const Executable>, HashCompileKey>(256);
  return program->derived(fmt::format("{} {} {}", static_cast<const void*>(&backend), separate, threads), [&] {
    return cache->get({program, separate, threads, &backend}, [&] {
      record_count(&Recording::compiles);
      return backend.compile(*program, separate, threads);
    });
  });
}

const std::shared_ptr<const Executable>& Callable::compiled() const {
  if (!is_compiled_.load(std::memory_order_acquire)) {
    const std::lock_guard lock(compiling_);
    if (!executable_) executable_ = compile_once(program_, separate_, settings().threads, default_device().backend());
    is_compiled_.store(true, std::memory_order_release);
  }
  return executable_;
}

std::shared_ptr<const Executable> Callable::compiled_for(const DeviceState& accelerator) const {
  return compile_once(program_, separate_, settings().threads, accelerator.backend());
}

bool Callable::is_on_mesh(const Arrays& captured, const Arrays& arguments) const {
  return program_->mesh() || std::ranges::any_of(captured, is_sharded) || std::ranges::any_of(arguments, is_sharded);
}

std::shared_ptr<const Executable> Callable::executable_for(const Arrays& captured, const Arrays& arguments) const {
  if (is_on_mesh(captured, arguments)) return on_meshes_.executable_for(program_, captured, arguments);
  for (const Array& x : concat(captured, arguments)) {
    const auto& shards = data_of(x).shards;  // A placeholder has none.
    const DeviceState& device = shards.empty() ? default_device() : shards[0]->device().place(MemoryKind::device);
    if (device.is_accelerator()) return compiled_for(device);
  }
  return compiled();
}

Arrays Callable::operator()(const Arrays& captured, Arrays& arguments, const Mask& donated,
                            const Arrays& targets) const {
  const bool on_mesh = is_on_mesh(captured, arguments);
  if (watches_for_nans()) {
    const auto run = [&](const Mask& given_up) { return (*this)(captured, arguments, given_up, targets); };
    if (on_mesh || program_->uses_tables() || !targets.empty())
      return watched_from_outside(arguments, [&] { return run(donated); });
    return watched(*program_, concat(captured, arguments), [&] { return run({}); });
  }
  if (on_mesh && std::ranges::any_of(targets, &Array::defined))
    fail("a buffer is on one device, so work on a mesh cannot write it; return the value instead");
  if (program_->uses(Primitive::table_update)) require_tables_given_up(*program_, captured, arguments, donated);
  const auto call = [&] {
    return on_mesh ? on_meshes_.call(program_, captured, arguments) : call_on_device(captured, arguments, targets);
  };
  if (donated.empty()) return call();
  if (!is_compiled_.load(std::memory_order_acquire)) executable_for(captured, arguments);  // It can fail.
  Donation donation(captured, arguments, donated);
  if (!may_fail(*program_)) return donation.make(), call();
  Arrays results = call();
  donation.make();
  return results;
}

Arrays Callable::call_on_device(const Arrays& captured, Arrays& arguments, const Arrays& targets) const {
  Site site(captured);
  site.include(arguments);
  for (const Array& target : targets) site.include({&target, target.defined()});
  DeviceState& device = *site.device;
  const std::shared_ptr<const Executable> on_accelerator = device.is_accelerator() ? compiled_for(device) : nullptr;
  const std::shared_ptr<const Executable>& executable = on_accelerator ? on_accelerator : compiled();

  const Program& program = *program_;
  const Plan& plan = executable->plan;
  const bool may_overwrite = !may_fail(program);
  Job job;
  job.inputs = plan.inputs;
  job.cost = plan.cost;
  job.has_effects = program.has_effects() || !may_overwrite;
  job.writes_last = !may_overwrite;

  SmallVector<StoragePtr, 1> copies;
  SmallVector<bool, 16> spare(captured.size(), false);
  const auto next_site = [&] { return site.in(plan.argument_memory[job.storages.size()]); };
  for (const Array& x : captured) job.storages.push_back(next_site().reach(x, copies));
  for (const Array& x : arguments) {
    job.storages.push_back(next_site().reach(x, copies));
    spare.push_back(may_overwrite && is_only_handle(x) && storage_of(x).get() == job.storages.back());
  }

  SmallVector<StoragePtr, 8> outputs;
  const size_t first_target = plan.donors.size() - targets.size();
  while (outputs.size() < plan.donors.size()) {
    const bool has_target = outputs.size() >= first_target && targets[outputs.size() - first_target].defined();
    Storage* target = has_target ? storage_of(targets[outputs.size() - first_target]).get() : nullptr;
    StoragePtr& output = outputs.emplace_back();
    if (target && may_overwrite && &target->device() == &device && can_write_into(*target, job, plan)) {
      job.storages.push_back(target);
      continue;
    }
    output = storage_for_result(plan, outputs.size() - 1, device, spare, job.storages.data());
    output->committed = site.committed;
    job.storages.push_back(output.get());
  }

  Run run;
  Arrays results(executable->results.size());
  const auto add_copy = [&](std::vector<Run::Copy>& copies_then, size_t source, Storage& target) {
    copies_then.push_back({source, job.storages.size(), plan.argument_bytes[source]});
    job.storages.push_back(&target);
  };
  const size_t first_separate = results.size() - targets.size();
  for (size_t k = 0; k < results.size(); ++k) {
    const size_t i = executable->results[k];
    StoragePtr storage = i < plan.inputs ? nullptr : std::move(outputs[i - plan.inputs]);
    if (k >= first_separate && targets[k - first_separate].defined()) {
      if (storage) add_copy(run.after, i, *storage_of(targets[k - first_separate]));
      if (storage) copies.push_back(std::move(storage));
      continue;
    }
    if (job.storages[i]->is_buffer()) add_copy(run.before, i, *(storage = site.allocate(plan.argument_bytes[i])));
    if (storage) results[k] = make_stored(Type(program.type(program.outputs()[k])), std::move(storage));
  }

  Queue& queue = device.queue();
  if (!job.try_at_once(queue, [&](void* const* data, int id) { run(*executable, device, data, id); }))
    job.enqueue(queue, [run, executable, &device](void* const* data, int id) { run(*executable, device, data, id); });

  // A result that the compiler found to equal an argument or another result is still an array of its own.
  for (size_t k = 0; k < first_separate; ++k) {
    if (!results[k].defined())
      results[k] = make_stored(Type(program.type(program.outputs()[k])), job.storages[executable->results[k]]->twin());
  }
  return results;
}

Arrays run_compiled(const Operation& op, std::span<const Array> operands, const Mask& donated) {
  Arrays all(operands.begin(), operands.end());
  const auto alone = [&](const Arrays& inputs) { return bind_all(op, inputs); };
  return Callable(op.primitive == Primitive::call ? op.programs[0] : trace_program(types_of(all), alone))({}, all,
                                                                                                          donated);
}

}  // namespace ramie::detail
