#include "runtime/executable.h"

#include <deque>
#include <map>
#include <optional>

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/base/recycle.h"
#include "core/base/settings.h"
#include "core/base/thread_pool.h"
#include "runtime/collectives/communicator.h"
#include "runtime/cpu/backend.h"
#include "runtime/handles.h"
#include "runtime/recorder.h"
#include "runtime/slice_streams.h"
#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

using Pointers = SmallVector<void*, kMostBuffersOnStack + 1>;  // A function that polls has one more.

using Awaited = Backend::Awaited;

struct Arenas {
  std::byte* device;
  std::byte* host;
};

class Runner {
 public:
  Runner(const Executable& executable, DeviceState& device, int queue_id, Rank* rank, Referents& made)
      : executable_(executable), device_(device), queue_id_(queue_id), rank_(rank), made_(made) {}

  void run(const Plan& plan, void* const* arguments, Arenas arenas) const {
    const size_t made_before = made_.size();
    settings().guard_pages && !device_.is_accelerator() ? run_guarded(plan, arguments)
                                                        : run_in(arenas, plan, arguments);
    if (made_.size() == made_before) return;
    Referents returned;
    for (const size_t i : plan.handles) {
      std::vector<Handle> handles(plan.argument_bytes[i] / sizeof(std::uintptr_t));
      download(device_, static_cast<void*>(handles.data()), arguments[i], plan.argument_bytes[i], queue_id_);
      share_referents(handles, returned);
    }
    made_.resize(made_before);
    made_.insert(made_.end(), returned.begin(), returned.end());
  }

 private:
  void run_in(Arenas arenas, const Plan& plan, void* const* arguments) const {
    const size_t first_temporary = plan.argument_bytes.size();
    run_steps(plan, [&](size_t buffer) -> void* {
      if (buffer < first_temporary) return arguments[buffer];
      const Plan::Temporary& temporary = plan.temporaries[buffer - first_temporary];
      return (temporary.memory == MemoryKind::host ? arenas.host : arenas.device) + temporary.offset;
    });
  }

  /// Within a host region, what its plan calls the device is the host.
  DeviceState& place(MemoryKind memory) const { return memory == MemoryKind::host ? device_.place(memory) : device_; }

  void wait(Awaited what) const {
    if (device_.is_accelerator()) device_.backend().wait(what, queue_id_);
  }

  Launch described(const Step& step) const {
    const auto* kernel = std::get_if<Step::Generated>(&step.action);
    const Step::Label& label = step.label;
    const Tasks tasks = kernel ? executable_.functions[kernel->function].tasks : Tasks{INT32_MAX, INT32_MAX};
    return {.ops = label.ops,
            .shapes = label.shapes,
            .source = label.where.file ? to_string(label.where) : "",
            .operations = label.operations,
            .bytes = label.bytes,
            .threads = static_cast<int>(std::min(piece_count(tasks.count, tasks.cost), available_threads()))};
  }

  /// A profile waits for each kernel of an accelerator, so as to time it.
  void launch_here(const auto& describe, const auto& kernel) const {
    launch(describe, device_.memory(), queue_id_, [&] {
      kernel();
      if (profiling()) wait(Awaited::everything);
    });
  }

  template <class T>
  T value_at(const void* address) const {
    T value;
    download(device_, &value, address, sizeof value, queue_id_);
    return value;
  }

  /// Gives each temporary memory of its own, since in an arena one's overrun is another's contents.
  void run_guarded(const Plan& plan, void* const* arguments) const {
    std::deque<Lease> leases;
    Pointers buffers(arguments, arguments + plan.argument_bytes.size());
    for (const Plan::Temporary& temporary : plan.temporaries) {
      buffers.push_back(leases.emplace_back(place(temporary.memory).pool(), temporary.bytes).data());
    }
    run_steps(plan, [&](size_t buffer) { return buffers[buffer]; });
  }

  void run_steps(const Plan& plan, const auto& address_of) const try {
    for (const Step& step : plan.steps) {
      Pointers buffers;
      for (const size_t buffer : step.buffers) buffers.push_back(address_of(buffer));
      for (size_t i = 0; i < step.offsets.size(); ++i)
        buffers[i] = static_cast<std::byte*>(buffers[i]) + step.offsets[i];
      if (const auto* control = std::get_if<Step::Control>(&step.action)) {
        run_control(*control, buffers);
      } else if (const auto* copy = std::get_if<Step::Copy>(&step.action)) {
        if (copy->source == MemoryKind::host && copy->target == MemoryKind::host) wait(Awaited::transfers);
        if (buffers[0] != buffers[1])
          start_copy({place(copy->source), buffers[0]}, {place(copy->target), buffers[1]}, copy->bytes, queue_id_);
      } else if (const auto* call = std::get_if<Step::Library>(&step.action)) {
        run_library(step, *call, buffers);
      } else if (std::holds_alternative<Step::Wait>(step.action)) {
        rank_->wait();
      } else {
        launch_here([&] { return described(step); }, [&] { run_kernel(step, buffers); });
      }
    }
  } catch (...) {
    if (rank_) rank_->give_up(std::current_exception());  // Before the buffers go.
    throw;
  }

  void run_kernel(const Step& step, Pointers& buffers) const {
    const Executable::Function& function = executable_.functions[std::get<Step::Generated>(step.action).function];
    if (function.on_accelerator) return function.on_accelerator->launch(buffers, queue_id_);
    if (function.tasks.polls) {
      LoopWatch watch{.watch = &watch_};
      buffers.push_back(&watch);
      function.entry(buffers.data(), 0, 1);
      if (watch.stopped) std::rethrow_exception(watch.reason);
    } else if (function.tasks.count == 1) {
      function.entry(buffers.data(), 0, 1);
    } else {
      parallel_for(function.tasks.count, function.tasks.cost,
                   [&](int64_t begin, int64_t end) { function.entry(buffers.data(), begin, end); });
    }
  }

  void run_library(const Step& step, const Step::Library& call, const Pointers& buffers) const {
    SmallVector<Tensor, kMostBuffersOnStack> tensors;
    for (const Step::Library::View& view : call.views) {
      void* data = static_cast<std::byte*>(buffers[tensors.size()]) + view.offset * itemsize(view.type.dtype);
      tensors.push_back({data, &view.type, view.strides.empty() ? nullptr : &view.strides});
    }
    if (call.op.primitive == Primitive::ragged_all_to_all &&
        device_.is_accelerator()) {  // Only the host can read its sizes.
      return with_copies_on_host(call.op, tensors, false, [&](const Tensors& copies) {
        rank_->run(call, copies, place(MemoryKind::host), queue_id_);
      });
    }
    if (needs_rank(call.op.primitive))
      return rank_->run(call, Tensors(tensors.begin(), tensors.end()), device_, queue_id_);
    if (call.op.primitive == Primitive::print && call.op.as<attr::Message>().once && !rank_->is_first_of_process())
      return;
    const Scope scope(call.op.name(), call.where, Scope::Kind::replay);
    run_op(step, call.op, tensors, is_last(call));
  }

  /// Whether nothing that can fail comes after it.
  bool is_last(const Step::Library& call) const {
    if (!call.op.updates_resources() || device_.is_accelerator()) return false;
    auto step = executable_.plan.steps.rbegin();
    while (std::holds_alternative<Step::Copy>(step->action)) ++step;
    return std::get_if<Step::Library>(&step->action) == &call;
  }

  void run_op(const Step& step, const Operation& op, std::span<const Tensor> tensors, bool is_last = false) const {
    const auto run_here = [&](std::span<const Tensor> own) {
      launch_here([&] { return described(step); },
                  [&] {
                    op.extension() ? op.extension()->run(own, {device_, queue_id_, rank_, made_, is_last && !rank_})
                                   : cpu::run_precompiled(op, own);
                  });
    };
    const bool needs_accelerator = op.extension() && op.extension()->runs_on_accelerators;
    if (!device_.is_accelerator()) return run_here(tensors);
    // Only the host has a terminal, exceptions and the user's code.
    with_copies_on_host(op, tensors, needs_accelerator, [&](const Tensors& copies) {
      needs_accelerator
          ? run_here(copies)
          : Runner(executable_, place(MemoryKind::host), queue_id_, rank_, made_).run_op(step, op, copies);
    });
  }

  void with_copies_on_host(const Operation& op, std::span<const Tensor> tensors, bool only_scalars,
                           FunctionRef<void(const Tensors&)> use) const {
    DeviceState& host = place(MemoryKind::host);
    const auto* callback = std::get_if<attr::Callback>(&op.attributes);
    const size_t operands = tensors.size() - (callback ? callback->dtypes.size() : has_one_result(op.primitive));
    std::deque<Lease> leases;
    Tensors copies(tensors.begin(), tensors.end());
    for (Tensor& copy : copies) {
      if (!only_scalars || copy.type->rank() == 0)
        copy.data = leases.emplace_back(host.pool(), copy.type->bytes()).data();
    }
    const auto transfer = [&](size_t first, size_t last, bool to_host) {
      run_to_end(device_.backend(), queue_id_, [&] {
        for (size_t i = first; i < last; ++i) {
          const Location here{device_, tensors[i].data}, there{host, copies[i].data};
          if (here.data != there.data)
            start_copy(to_host ? here : there, to_host ? there : here, tensors[i].type->bytes(), queue_id_);
        }
      });
    };
    transfer(0, operands, true);
    use(copies);
    transfer(operands, tensors.size(), false);
  }

  void run_control(const Step::Control& control, Pointers& buffers) const {
    const Arenas arenas{static_cast<std::byte*>(buffers.end()[-2]), static_cast<std::byte*>(buffers.back())};
    buffers.resize(buffers.size() - 2);
    if (control.primitive == Primitive::compute_on) {
      wait(Awaited::transfers);
      return Runner(executable_, place(MemoryKind::host), queue_id_, rank_, made_)
          .run(control.plans[0], buffers.data(), {arenas.host, nullptr});
    }
    if (control.primitive == Primitive::cond) {
      const int64_t index = value_at<std::int32_t>(buffers[0]);
      return run(control.plans[std::clamp<int64_t>(index, 0, std::ssize(control.plans) - 1)], buffers.data() + 1,
                 arenas);
    }

    const Plan& body = control.plans.back();
    for (size_t i = 0; i < control.carries; ++i) {
      void*& carry = buffers[control.constants + i];
      device_.backend().copy(buffers[body.inputs + i], carry,
                             std::max<int64_t>(control.runs, 1) * body.argument_bytes[body.inputs + i], queue_id_);
      carry = buffers[body.inputs + i];
    }
    if (control.primitive == Primitive::while_loop) return run_while(control, buffers, arenas);
    control.runs == 0 ? run_scan(control, 0, control.length, buffers, arenas) : share_runs(control, buffers, arenas);
  }

  void share_runs(const Step::Control& scan, const Pointers& buffers, Arenas arenas) const {
    const Plan& body = scan.plans.back();
    std::atomic<int64_t> next = scan.workers;
    parallel_tasks(scan.workers, [&](int64_t worker) {
      const Runner own(executable_, device_, queue_id_, nullptr, made_);
      for (int64_t run = worker; run < scan.runs; run = next++) {
        Pointers with_own_carries = buffers;
        for (size_t i = 0; i < scan.carries; ++i) {
          void* carry = static_cast<std::byte*>(buffers[body.inputs + i]) + run * body.argument_bytes[body.inputs + i];
          with_own_carries[scan.constants + i] = with_own_carries[body.inputs + i] = carry;
        }
        own.run_scan(scan, scan.length * run / scan.runs, scan.length * (run + 1) / scan.runs, with_own_carries,
                     {arenas.device + worker * body.arena_bytes, nullptr});
      }
    });
  }

  void run_scan(const Step::Control& scan, int64_t begin, int64_t end, const Pointers& buffers, Arenas arenas) const {
    const Plan& body = scan.plans.back();
    Pointers slices = buffers;
    std::optional<SliceStreams> streams;
    if (!scan.streams.empty()) streams.emplace(scan, buffers.data(), arenas.device, device_, queue_id_);
    for (int64_t step = begin; step < end; ++step) {
      const int64_t position = scan.position(step);
      const auto point_at_slices = [&](size_t first, size_t last) {
        for (size_t i = first; i < last; ++i) {
          slices[i] = static_cast<std::byte*>(buffers[i]) + position * body.argument_bytes[i];
        }
      };
      point_at_slices(scan.constants + scan.carries, body.inputs);
      point_at_slices(body.inputs + scan.carries, buffers.size());
      if (streams) streams->begin(step, slices.data());
      run(body, slices.data(), arenas);
      watch_.tick();
    }
    if (streams) streams->finish();
  }

  void run_while(const Step::Control& loop, const Pointers& buffers, Arenas arenas) const {
    const Plan& condition = loop.plans.front();
    void* holds = arenas.device + loop.condition_offset;
    const Pointers tested = concat(head(buffers, condition.inputs), std::array{holds});
    for (; run(condition, tested.data(), arenas), value_at<bool>(holds); watch_.tick())
      run(loop.plans.back(), buffers.data(), arenas);
  }

  const Executable& executable_;
  DeviceState& device_;
  int queue_id_;
  Rank* rank_;
  Referents& made_;
  mutable InterruptWatch watch_;
};

/// An array of handles is always in the host's memory, so the plan gets a copy of each that it wants on the device.
void run_on_accelerator(const Plan& plan, DeviceState& device, void* const* arguments, int queue_id,
                        FunctionRef<void(void* const*)> run) {
  Backend& backend = device.backend();
  Pointers given(arguments, arguments + plan.argument_bytes.size());
  std::map<size_t, Lease> handles;
  for (const size_t i : concat(plan.handle_inputs, plan.handles)) {
    if (plan.argument_memory[i] == MemoryKind::device)
      given[i] = handles.try_emplace(i, device.pool(), plan.argument_bytes[i]).first->second.data();
  }
  run_to_end(backend, queue_id, [&] {
    for (const auto& [i, copy] : handles)
      backend.copy(given[i], arguments[i], i < plan.inputs ? copy.bytes() : 0, queue_id);
    run(given.data());
    for (const auto& [i, copy] : handles)
      backend.copy(arguments[i], given[i], i < plan.inputs ? 0 : copy.bytes(), queue_id);
  });
}

}  // namespace

void poll(LoopWatch* loop) noexcept {
  try {
    loop->watch->look(true);
  } catch (...) {
    loop->stopped = true;
    loop->reason = std::current_exception();
  }
}

void Executable::run_in(DeviceState& device, void* const* arguments, std::byte* arena, std::byte* host_arena,
                        int queue_id) const {
  Referents made;
  Runner(*this, device, queue_id, nullptr, made).run(plan, arguments, {arena, host_arena});
}

Workspace Executable::lease_workspace(DeviceState& device, const Queue* queue) const {
  const auto lease = [&](DeviceState& place, size_t bytes) -> std::shared_ptr<Lease> {
    if (bytes == 0) return nullptr;
    return queue ? place.pool().shared_arena(queue, bytes) : make_recycled<Lease>(place.pool(), bytes);
  };
  return {lease(device, plan.arena_bytes), lease(device.place(MemoryKind::host), plan.host_arena_bytes)};
}

void Executable::run(DeviceState& device, void* const* arguments, int queue_id, Rank* rank, Workspace workspace) const {
  if (!workspace.device && !workspace.host) workspace = lease_workspace(device);
  const Arenas arenas{workspace.device ? workspace.device->data() : nullptr,
                      workspace.host ? workspace.host->data() : nullptr};
  Referents made;
  const auto run_plan = [&](void* const* given) {
    Runner(*this, device, queue_id, rank, made).run(plan, given, arenas);
  };
  device.is_accelerator() ? run_on_accelerator(plan, device, arguments, queue_id, run_plan) : run_plan(arguments);
  for (const size_t i : plan.handles) {
    if (i >= plan.inputs) own_referents(arguments[i]);
  }
}

}  // namespace ramie::detail
