#include "core/tracing/invocation.h"

#include "core/tracing/donation.h"
#include "runtime/handles.h"
#include "runtime/job.h"
#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

constexpr int64_t kGeneratedCodeGain = 32;  // Its operations are in vectors and registers, unlike eager ones.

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
    executable.plan.handle_inputs.empty() ? work()
                                          : in_transaction(executable.plan, {&data, 1}, updates_resources, work);
    std::ranges::for_each(after, make);
  }

  std::vector<Copy> before, after;
  bool updates_resources = false;
};

/// Gathers the storages of one call on one device, in the order of the plan's arguments.
class Invocation {
 public:
  Invocation(const Program& program, const Executable& executable, const Site& site, const Arrays& targets)
      : program_(program), executable_(executable), site_(site), targets_(targets) {
    job.inputs = plan_.inputs;
    job.cost = site.device->is_accelerator() ? plan_.cost : plan_.cost / kGeneratedCodeGain;
    job.has_effects = program.has_effects() || !may_overwrite_;
    job.writes_last = !may_overwrite_;
    run.updates_resources = program.updates_resources();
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

Arrays invoke(const std::shared_ptr<const Executable>& executable, const DeviceCall& given, bool& has_started) {
  DeviceState& device = *given.site.device;
  Invocation call(given.program, *executable, given.site, given.targets);
  for (const Array& x : given.captured) call.add_input(x, false);
  for (const Array& x : given.arguments) call.add_input(x, true);
  for (const Array& x : given.packed) call.add_input(x, false);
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

}  // namespace ramie::detail
