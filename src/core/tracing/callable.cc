#include "core/tracing/callable.h"

#include "compiler/compile.h"
#include "core/base/settings.h"
#include "core/tracing/complex/lowering.h"
#include "core/tracing/devices.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/donation.h"
#include "core/tracing/invocation.h"
#include "core/tracing/nans.h"
#include "core/tracing/packed_weights.h"
#include "core/tracing/trace.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

struct CompileKey {
  ProgramPtr program;
  size_t separate;
  int64_t threads;
  Backend* backend;
  bool tensorfloat32, has_libraries;

  friend bool operator==(const CompileKey& a, const CompileKey& b) {
    return a.backend == b.backend && a.separate == b.separate && a.threads == b.threads &&
           a.tensorfloat32 == b.tensorfloat32 && a.has_libraries == b.has_libraries &&
           SameProgram()(a.program, b.program);
  }
};

struct HashCompileKey {
  size_t operator()(const CompileKey& key) const { return key.program->hash(); }
};

}  // namespace

std::shared_ptr<const Executable> compile_once(const ProgramPtr& program, size_t separate, int64_t threads,
                                               Backend& backend, bool has_libraries) {
  static auto* const cache = new Cache<CompileKey, std::shared_ptr<const Executable>, HashCompileKey>(256);
  const bool tensorfloat32 = backend.is_accelerator && settings().allow_tf32;
  return program->derived(
      fmt::format("{} {} {} {} {}", static_cast<const void*>(&backend), separate, threads, tensorfloat32,
                  has_libraries),
      [&] {
        return cache->get({program, separate, threads, &backend, tensorfloat32, has_libraries}, [&] {
          record_count(&Recording::compiles);
          Machine machine = Machine::chosen();
          machine.threads = threads;
          Target target(machine, backend.scheduler());
          target.has_libraries = has_libraries;
          return compile(*lower_complex(program, backend.is_accelerator || !has_libraries), separate, target);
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
    if (on_mesh || program_->uses(Primitive::extension) || !targets.empty())
      return watched_from_outside(arguments, [&] { return run(donated); });
    return watched(*program_, concat(captured, arguments), [&] { return run({}); });
  }
  if (on_mesh && std::ranges::any_of(targets, &Array::defined))
    fail("a buffer is on one device, so work on a mesh cannot write it; return the value instead");
  if (program_->updates_resources()) require_resources_given_up(*program_, captured, arguments, donated);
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

Arrays Callable::call_on_device(const Arrays& captured, const Arrays& arguments, const Arrays& targets,
                                bool& has_started) const {
  Site site(captured);
  site.include(arguments);
  for (const Array& target : targets) site.include({&target, target.defined()});
  DeviceCall call{*program_, site, captured, arguments, targets};
  if (site.device->is_accelerator()) return invoke(compiled_for(*site.device), call, has_started);
  // A program that came with a layout in it is a packing itself.
  if (!compiled()->optimized || program_->uses(Primitive::materialize)) return invoke(compiled(), call, has_started);
  const PackedCall prepacked = with_packed_weights(compiled(), captured, arguments);
  call.packed = prepacked.packed;
  return invoke(prepacked.executable, call, has_started);
}

Arrays run_compiled(const Operation& op, std::span<const Array> operands, const Mask& donated) {
  Arrays all(operands.begin(), operands.end());
  const auto alone = [&](const Arrays& inputs) { return bind_all(op, inputs); };
  return Callable(op.primitive == Primitive::call ? op.programs[0] : trace_program(types_of(all), alone))({}, all,
                                                                                                          donated);
}

Array fused_if_large(int64_t size, FunctionRef<Array()> work) {
  if (size < kLeastCompiledSize || Trace::current() || watches_for_nans() || settings().disable_jit) return work();
  const Closure closure = [&] {
    Trace trace;
    return trace.finish({work()});
  }();
  return run_compiled({Primitive::call, {}, {closure.program}}, closure.captured)[0];
}

}  // namespace ramie::detail
