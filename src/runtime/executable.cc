#include "runtime/executable.h"

#include <cstring>
#include <deque>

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
      parallel_for(function.tasks, function.task_cost,
                   [&](int64_t begin, int64_t end) { function.entry(buffers.data(), begin, end); });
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
      copy_bytes(buffers[body.inputs + i], carry, body.argument_bytes[body.inputs + i]);
      carry = buffers[body.inputs + i];
    }
    control.primitive == Primitive::scan ? run_scan(control, buffers, arena) : run_while(control, buffers, arena);
  }

  void run_scan(const Step::Control& scan, const Pointers& buffers, std::byte* arena) const {
    const Plan& body = scan.plans.back();
    Pointers slices = buffers;
    for (int64_t step = 0; step < scan.length; ++step) {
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

void Executable::run(DeviceState& device, void* const* arguments, int queue_id) const {
  const Lease arena(device.pool(), plan.arena_bytes);
  Runner(*this, device, queue_id).run(plan, arguments, arena.data());
}

}  // namespace ramie::detail
