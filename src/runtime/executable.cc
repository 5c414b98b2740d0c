#include "runtime/executable.h"

#include <cstring>
#include <deque>
#include <optional>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/settings.h"
#include "base/thread_pool.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

using Pointers = SmallVector<void*, 32>;

void copy_bytes(void* target, const void* source, size_t bytes) {
  if (target != source) std::memcpy(target, source, bytes);
}

class Runner {
 public:
  Runner(const Executable& executable, DeviceState& device, int queue_id)
      : executable_(executable), device_(device), queue_id_(queue_id) {}

  void run(const Plan& plan, void* const* arguments, std::byte* arena) const {
    if (settings().guard_pages) return run_guarded(plan, arguments);
    const size_t first_temporary = plan.argument_bytes.size();
    run_steps(plan, [&](size_t buffer) -> void* {
      return buffer < first_temporary ? arguments[buffer] : arena + plan.temporaries[buffer - first_temporary].offset;
    });
  }

 private:
  /// Gives each temporary memory of its own, since in an arena one's overrun is another's contents.
  void run_guarded(const Plan& plan, void* const* arguments) const {
    std::deque<Lease> leases;
    Pointers buffers(arguments, arguments + plan.argument_bytes.size());
    for (const Plan::Temporary& temporary : plan.temporaries) {
      buffers.push_back(leases.emplace_back(device_.pool(), temporary.bytes).data());
    }
    run_steps(plan, [&](size_t buffer) { return buffers[buffer]; });
  }

  void run_steps(const Plan& plan, const auto& address_of) const {
    for (const Step& step : plan.steps) {
      Pointers buffers;
      for (const size_t buffer : step.buffers) buffers.push_back(address_of(buffer));
      if (const auto* control = std::get_if<Step::Control>(&step.action)) {
        run_control(*control, buffers);
      } else {
        launch(step.ops, queue_id_, [&] { run_kernel(step, buffers); });
      }
    }
  }

  void run_kernel(const Step& step, const Pointers& buffers) const {
    if (const auto* kernel = std::get_if<Step::Generated>(&step.action)) {
      const Executable::Function& function = executable_.functions[kernel->function];
      if (function.tasks == 1) return function.entry(buffers.data(), 0, 1);
      parallel_for(function.tasks, function.task_cost,
                   [&](int64_t begin, int64_t end) { function.entry(buffers.data(), begin, end); });
    } else if (const auto* routine = std::get_if<Step::Routine>(&step.action)) {
      RoutineWatch watch{.watch = &watch_};
      executable_.functions[routine->function].entry(concat(buffers, std::array{&watch}).data(), 0, 1);
      if (watch.stopped) std::rethrow_exception(watch.reason);
    } else if (const auto* call = std::get_if<Step::Library>(&step.action)) {
      Tensors tensors;
      for (const Step::Library::View& view : call->views) {
        void* data = static_cast<std::byte*>(buffers[tensors.size()]) + view.offset * itemsize(view.type.dtype);
        tensors.push_back({data, &view.type, view.strides.empty() ? nullptr : &view.strides});
      }
      const Scope scope(name_of(call->op.primitive), call->where, Scope::Kind::replay);
      device_.backend().run(call->op, tensors);
    } else {
      copy_bytes(buffers[1], buffers[0], std::get<Step::Copy>(step.action).bytes);
    }
  }

  void run_control(const Step::Control& control, Pointers& buffers) const {
    auto* const arena = static_cast<std::byte*>(buffers.back());
    buffers.pop_back();
    if (control.primitive == Primitive::cond) {
      const int64_t index = *static_cast<const std::int32_t*>(buffers[0]);
      return run(control.plans[std::clamp<int64_t>(index, 0, std::ssize(control.plans) - 1)], buffers.data() + 1,
                 arena);
    }

    const Plan& body = control.plans.back();
    for (size_t i = 0; i < control.carries; ++i) {
      void*& carry = buffers[control.constants + i];
      copy_bytes(buffers[body.inputs + i], carry,
                 std::max<int64_t>(control.runs, 1) * body.argument_bytes[body.inputs + i]);
      carry = buffers[body.inputs + i];
    }
    if (control.primitive == Primitive::while_loop) return run_while(control, buffers, arena);
    control.runs == 0 ? run_scan(control, 0, control.length, buffers, arena) : share_runs(control, buffers, arena);
  }

  void share_runs(const Step::Control& scan, const Pointers& buffers, std::byte* arenas) const {
    const Plan& body = scan.plans.back();
    std::atomic<int64_t> next = scan.workers;
    parallel_tasks(scan.workers, [&](int64_t worker) {
      const Runner own(executable_, device_, queue_id_);
      for (int64_t run = worker; run < scan.runs; run = next++) {
        Pointers with_own_carries = buffers;
        for (size_t i = 0; i < scan.carries; ++i) {
          void* carry = static_cast<std::byte*>(buffers[body.inputs + i]) + run * body.argument_bytes[body.inputs + i];
          with_own_carries[scan.constants + i] = with_own_carries[body.inputs + i] = carry;
        }
        own.run_scan(scan, scan.length * run / scan.runs, scan.length * (run + 1) / scan.runs, with_own_carries,
                     arenas + worker * body.arena_bytes);
      }
    });
  }

  void run_scan(const Step::Control& scan, int64_t begin, int64_t end, const Pointers& buffers,
                std::byte* arena) const {
    const Plan& body = scan.plans.back();
    Pointers slices = buffers;
    for (int64_t step = begin; step < end; ++step) {
      const int64_t position = scan.reverse ? scan.length - 1 - step : step;
      const auto point_at_slices = [&](size_t first, size_t last) {
        for (size_t i = first; i < last; ++i) {
          slices[i] = static_cast<std::byte*>(buffers[i]) + position * body.argument_bytes[i];
        }
      };
      point_at_slices(scan.constants + scan.carries, body.inputs);
      point_at_slices(body.inputs + scan.carries, buffers.size());
      run(body, slices.data(), arena);
      watch_.tick();
    }
  }

  void run_while(const Step::Control& loop, const Pointers& buffers, std::byte* arena) const {
    const Plan& condition = loop.plans.front();
    bool holds = false;
    Pointers tested = head(buffers, condition.inputs);
    tested.push_back(&holds);
    for (; run(condition, tested.data(), arena), holds; watch_.tick()) run(loop.plans.back(), buffers.data(), arena);
  }

  const Executable& executable_;
  DeviceState& device_;
  int queue_id_;
  mutable InterruptWatch watch_;
};

}  // namespace

void poll(RoutineWatch* routine) noexcept {
  try {
    routine->watch->look(true);
  } catch (...) {
    routine->stopped = true;
    routine->reason = std::current_exception();
  }
}

void Executable::run(DeviceState& device, void* const* arguments, int queue_id) const {
  std::optional<Lease> arena;
  if (plan.arena_bytes > 0) arena.emplace(device.pool(), plan.arena_bytes);
  Runner(*this, device, queue_id).run(plan, arguments, arena ? arena->data() : nullptr);
}

}  // namespace ramie::detail
