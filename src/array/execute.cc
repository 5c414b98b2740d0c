#include "array/execute.h"

#include "array/devices.h"
#include "array/dispatch.h"
#include "array/donation.h"
#include "array/nans.h"
#include "array/trace.h"
#include "base/settings.h"
#include "runtime/job.h"
#include "runtime/recorder.h"
#include "runtime/tables/transaction.h"
#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

struct CompileKey {
  ProgramPtr program;
  size_t separate;
  int64_t threads;
  Backend* backend;
  bool tensorfloat32;

  friend bool operator==(const CompileKey& a, const CompileKey& b) {
    return a.backend == b.backend && a.separate == b.separate && a.threads == b.threads &&
           a.tensorfloat32 == b.tensorfloat32 && SameProgram()(a.program, b.program);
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

  void operator()(const Executable& executable, DeviceState& device, void* const* data, int queue_id,
                  Workspace workspace) const {
    const auto make = [&](const Copy& copy) {
      copy_now({device, data[copy.source]}, {device, data[copy.target]}, copy.bytes, queue_id);
    };
    std::ranges::for_each(before, make);
    const auto work = [&] { executable.run(device, data, queue_id, nullptr, std::move(workspace)); };
    executable.plan.handle_inputs.empty() ? work() : with_tables(executable.plan, {&data, 1}, updates_tables, work);
    std::ranges::for_each(after, make);
  }

  std::vector<Copy> before, after;
  bool updates_tables = false;
};

/// Gathers the storages of one call on one device, in the order of the plan's arguments.
class Invocation {
 public:
  Invocation(const Program& program, const Executable& executable, const Site& site, const Arrays& targets)
      : program_(program), executable_(executable), site_(site), targets_(targets) {
    job.inputs = plan_.inputs;
    job.cost = plan_.cost;
    job.has_effects = program.has_effects() || !may_overwrite_;
    job.writes_last = !may_overwrite_;
    run.updates_tables = program.uses(Primitive::table_update);
  }

  void add_input(const Array& x, bool is_argument) {
    job.storages.push_back(site_.in(plan_.argument_memory[job.storages.size()]).reach(x, copies_));
    spare_.push_back(is_argument && may_overwrite_ && is_only_handle(x) && storage_of(x).get() == job.storages.back());
    takes_arguments = takes_arguments || spare_.back();
  }

  void add_outputs() {
    while (outputs_.size() < plan_.donors.size()) {
      Storage* target = target_of(outputs_.size(), plan_.donors.size());
      StoragePtr& output = outputs_.emplace_back();
      if (!target || !can_write_into(*target)) {
        output = storage_for_result(plan_, outputs_.size() - 1, *site_.device, spare_, job.storages.data());
        output->committed = site_.committed;
      }
      job.storages.push_back(output ? output.get() : target);
    }
  }

  /// The results that have storage of their own. It adds the copies that buffers need.
  Arrays make_results() {
    Arrays results(executable_.results.size());
    for (size_t k = 0; k < results.size(); ++k) {
      const size_t i = executable_.results[k];
      StoragePtr storage = i < plan_.inputs ? nullptr : std::move(outputs_[i - plan_.inputs]);
      if (Storage* target = target_of(k, results.size())) {
        if (!storage) continue;
        add_copy(run.after, i, *target);
        copies_.push_back(std::move(storage));
        continue;
      }
      if (job.storages[i]->is_buffer()) add_copy(run.before, i, *(storage = site_.allocate(plan_.argument_bytes[i])));
      if (storage) results[k] = result(k, std::move(storage));
    }
    return results;
  }

  /// Once the job is queued: a result that equals an argument or another result is still an array of its own.
  void add_twins(Arrays& results) const {
    for (size_t k = 0; k < results.size() - targets_.size(); ++k) {
      if (!results[k].defined()) results[k] = result(k, job.storages[executable_.results[k]]->twin());
    }
  }

  Job job;
  Run run;
  bool takes_arguments = false;

 private:
  /// The buffer, if any, for one of so many outputs or results. The targets are for the last ones.
  Storage* target_of(size_t i, size_t count) const {
    const size_t first = count - targets_.size();
    return i >= first && targets_[i - first].defined() ? storage_of(targets_[i - first]).get() : nullptr;
  }

  /// Whether the next output can go straight into the buffer, which may also be among the inputs.
  bool can_write_into(const Storage& buffer) const {
    const auto& donors = plan_.donors[job.storages.size() - job.inputs];
    for (size_t i = 0; i < job.inputs; ++i) {
      if (job.storages[i] == &buffer && std::ranges::count(donors, i) == 0) return false;
    }
    return may_overwrite_ && &buffer.device() == site_.device;
  }

  void add_copy(std::vector<Run::Copy>& copies, size_t source, Storage& target) {
    copies.push_back({source, job.storages.size(), plan_.argument_bytes[source]});
    job.storages.push_back(&target);
  }

  Array result(size_t k, StoragePtr storage) const {
    return make_stored(Type(program_.type(program_.outputs()[k])), std::move(storage));
  }

  const Program& program_;
  const Executable& executable_;
  const Plan& plan_ = executable_.plan;
  const Site& site_;
  const Arrays& targets_;
  const bool may_overwrite_ = !may_fail(program_);
  SmallVector<StoragePtr, 1> copies_;
  SmallVector<StoragePtr, 8> outputs_;
  SmallVector<bool, 16> spare_;
};

}  // namespace

std::shared_ptr<const Executable> compile_once(const ProgramPtr& program, size_t separate, int64_t threads,
                                               Backend& backend) {
  static auto* const cache = new Cache<CompileKey, std::shared_ptr<const Executable>, HashCompileKey>(256);
  const bool tensorfloat32 = backend.is_accelerator && settings().allow_tf32;
  return program->derived(
      fmt::format("{} {} {} {}", static_cast<const void*>(&backend), separate, threads, tensorfloat32), [&] {
        return cache->get({program, separate, threads, &backend, tensorfloat32}, [&] {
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
  bool has_started = false;
  const auto call = [&] {
    return on_mesh ? on_meshes_.call(program_, captured, arguments, has_started)
                   : call_on_device(captured, arguments, targets, has_started);
  };
  if (donated.empty()) return call();
  if (!is_compiled_.load(std::memory_order_acquire)) executable_for(captured, arguments);  // It can fail.
  Donation donation(captured, arguments, donated);
  if (may_fail(*program_)) {
    Arrays results = call();
    donation.make();
    return results;
  }
  donation.make();
  try {
    return call();
  } catch (...) {
    if (!has_started) donation.undo();
    throw;
  }
}

Arrays Callable::call_on_device(const Arrays& captured, Arrays& arguments, const Arrays& targets,
                                bool& has_started) const {
  Site site(captured);
  site.include(arguments);
  for (const Array& target : targets) site.include({&target, target.defined()});
  DeviceState& device = *site.device;
  const std::shared_ptr<const Executable> on_accelerator = device.is_accelerator() ? compiled_for(device) : nullptr;
  const std::shared_ptr<const Executable>& executable = on_accelerator ? on_accelerator : compiled();

  Invocation call(*program_, *executable, site, targets);
  for (const Array& x : captured) call.add_input(x, false);
  for (const Array& x : arguments) call.add_input(x, true);
  call.add_outputs();
  Arrays results = call.make_results();

  Queue& queue = device.queue();
  const Run& run = call.run;
  const auto at_once = [&](void* const* data, int id) {
    Workspace workspace = executable->lease_workspace(device);
    has_started = true;
    run(*executable, device, data, id, std::move(workspace));
  };
  call.job.has_started = &has_started;
  if (executable->only_launches && run.before.empty() && run.after.empty())
    call.job.starts_on = backend_with_fences(device);
  if (!call.job.try_at_once(queue, at_once)) {
    const bool only_starts = call.job.starts_on != nullptr;
    // Or the arguments would be lost if the memory ran out once the caller had gone on.
    const Workspace workspace =
        call.takes_arguments || only_starts ? executable->lease_workspace(device, &queue) : Workspace();
    call.job.enqueue(queue, [run, executable, &device, workspace, only_starts](void* const* data, int id) {
      if (!only_starts) return run(*executable, device, data, id, workspace);
      executable->run_in(device, data, workspace.device ? workspace.device->data() : nullptr, nullptr, id);
    });
  }
  call.add_twins(results);
  return results;
}

Arrays run_compiled(const Operation& op, std::span<const Array> operands, const Mask& donated) {
  Arrays all(operands.begin(), operands.end());
  const auto alone = [&](const Arrays& inputs) { return bind_all(op, inputs); };
  return Callable(op.primitive == Primitive::call ? op.programs[0] : trace_program(types_of(all), alone))({}, all,
                                                                                                          donated);
}

}  // namespace ramie::detail
