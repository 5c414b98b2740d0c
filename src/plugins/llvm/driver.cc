#include "plugins/llvm/driver.h"

#include "core/base/thread_pool.h"

namespace ramie::detail::cpu {
namespace {

using Pointers = std::vector<LLVMValueRef>;
using Arenas = std::array<LLVMValueRef, 2>;  ///< By the kind of memory.

constexpr int64_t kPiecesForEachThread = 2;

size_t most_buffers(const Plan& plan) {
  size_t most = 0;
  for (const Step& step : plan.steps) {
    most = std::max(most, step.buffers.size());
    if (const auto* control = std::get_if<Step::Control>(&step.action))
      for (const Plan& inner : control->plans) most = std::max(most, most_buffers(inner));
  }
  return most;
}

class Driver {
 public:
  Driver(Builder& builder, const Standalone::Entry& entry, std::span<const LLVMValueRef> kernels,
         std::optional<ParallelFor> threads)
      : builder_(builder),
        entry_(entry),
        kernels_(kernels),
        threads_(threads),
        list_(builder.stack_slot(
            LLVMArrayType2(builder.pointer_type(), most_buffers(entry.program->executable.plan) + 1))),
        watch_(builder.stack_slot(builder.element_type(uint8))) {
    LLVMBuildStore(builder_, LLVMConstNull(builder_.element_type(uint8)), watch_);  // No one stops a loop here.
  }

  void run(const Plan& plan, const Pointers& arguments, Arenas arenas) {
    for (const Step& step : plan.steps) {
      Pointers buffers;
      for (const size_t buffer : step.buffers) {
        const size_t offset = step.offsets.size() > buffers.size() ? step.offsets[buffers.size()] : 0;
        if (buffer < plan.argument_bytes.size()) {
          buffers.push_back(byte_at(builder_, arguments[buffer], offset));
        } else {
          const Plan::Temporary& temporary = plan.temporaries[buffer - plan.argument_bytes.size()];
          buffers.push_back(byte_at(builder_, arenas[static_cast<int>(temporary.memory)], temporary.offset + offset));
        }
      }
      std::visit([&](const auto& action) { run(step, action, buffers); }, step.action);
    }
  }

 private:
  using State = Builder::State;

  LLVMValueRef number(int64_t value) const { return builder_.int64_constant(value); }
  Value value_at(LLVMValueRef address, DType dtype) {
    return builder_.from_scalar(LLVMBuildLoad2(builder_, builder_.element_type(dtype), address, ""), dtype);
  }
  LLVMValueRef nth(LLVMValueRef stack, Value position, size_t bytes) {
    return byte_at(builder_, stack, builder_.to_scalar(position * bytes));
  }

  void for_range(Value begin, Value end, FunctionRef<void(Value)> body) {
    builder_.loop(builder_.to_scalar(begin), builder_.to_scalar(end), {}, [&](LLVMValueRef i, const State& none) {
      body(builder_.from_scalar(i, int64));
      return none;
    });
  }

  void make_list(const Pointers& buffers) {
    for (size_t i = 0; i < buffers.size(); ++i)
      LLVMBuildStore(builder_, buffers[i], byte_at(builder_, list_, i * sizeof(void*)));
  }

  /// Has the caller's threads run a task for each i below the count. It is a function of its own, of the list of
  /// buffers.
  void share(const Pointers& buffers, int64_t count, FunctionRef<void(Driver&, Value)> task) {
    LLVMValueRef function = add_private_function(builder_.module(), "ramie.task", "pi", false);
    Builder inner(builder_.module(), function);
    Driver driver(inner, entry_, kernels_, {});
    task(driver, convert(inner.from_scalar(inner.parameter(1), int32), int64));
    LLVMBuildRetVoid(inner);

    make_list(buffers);
    const auto [hook, pool] = threads_.value_or(ParallelFor{});
    std::array parameters = {builder_.pointer_type(), builder_.element_type(int32), builder_.pointer_type(),
                             builder_.pointer_type()};
    std::array given = {pool, int_constant(builder_, static_cast<int>(count)), function, list_};
    LLVMBuildCall2(builder_, LLVMFunctionType(LLVMVoidTypeInContext(builder_.context()), parameters.data(), 4, 0), hook,
                   given.data(), 4, "");
  }

  void run(const Step& /*step*/, const Step::Generated& kernel, Pointers& buffers) {
    const Tasks& tasks = static_cast<const Function&>(*entry_.program->codes[kernel.function]).tasks;
    if (threads_ && pays_to_share(tasks.count, tasks.cost)) {
      const int64_t pieces = std::min(tasks.count, kPiecesForEachThread * entry_.program->executable.machine.threads);
      return share(buffers, pieces, [&](Driver& driver, Value i) {
        Builder& own = driver.builder_;
        call_function(
            own, kernels_[kernel.function],
            {own.parameter(0), own.to_scalar(i * tasks.count / pieces), own.to_scalar((i + 1) * tasks.count / pieces)});
      });
    }
    if (tasks.polls) buffers.push_back(watch_);
    make_list(buffers);
    call_function(builder_, kernels_[kernel.function], {list_, number(0), number(tasks.count)});
  }

  void run(const Step& /*step*/, const Step::Copy& copy, Pointers& buffers) {
    copy_bytes(builder_, buffers[1], buffers[0], copy.bytes);
  }
  void run(const Step& /*step*/, const Step::Wait& /*wait*/, Pointers& /*buffers*/) {}

  void run(const Step& step, const Step::Library& check, Pointers& buffers) {
    const Value holds = value_at(byte_at(builder_, buffers[0], check.views[0].offset), uint8);
    builder_.return_if(builder_.to_scalar(holds == 0), int_constant(builder_, entry_.checks.at(&step)));
  }

  void run(const Step& /*step*/, const Step::Control& control, Pointers& buffers) {
    const Arenas arenas = {buffers.end()[-2], buffers.back()};
    const Pointers operands = head(buffers, buffers.size() - 2);
    if (control.primitive == Primitive::compute_on) return run(control.plans[0], operands, {arenas[1], nullptr});
    if (control.primitive == Primitive::cond) return run_branch(control, operands, arenas);

    const Plan& body = control.plans.back();
    for (size_t i = 0; i < control.carries; ++i) {
      LLVMValueRef carry = buffers[body.inputs + i];
      copy_bytes(builder_, carry, std::exchange(buffers[control.constants + i], carry),
                 std::max<int64_t>(control.runs, 1) * body.argument_bytes[body.inputs + i]);
    }
    const Value zero = builder_.constant(Scalar::of(int64_t{0}), 1);
    if (control.primitive == Primitive::while_loop) return run_while(control, buffers, arenas);
    if (control.runs == 0) return run_scan(control, zero, zero + control.length, buffers, arenas);
    if (!threads_ || control.workers == 1) return run_runs(control, zero, 1, buffers);
    share(buffers, control.workers, [&](Driver& driver, Value worker) {
      Pointers own;
      while (own.size() < buffers.size()) own.push_back(driver.builder_.buffer(own.size()));
      driver.run_runs(control, worker, control.workers, own);
    });
  }

  void run_branch(const Step::Control& control, const Pointers& buffers, Arenas arenas) {
    const Value index = value_at(buffers[0], int32);
    for (int64_t i = 0, last = std::ssize(control.plans) - 1; i <= last; ++i) {
      const Value is_taken = (index >= (i == 0 ? INT32_MIN : i)) & (index <= (i == last ? INT32_MAX : i));
      builder_.when(builder_.to_scalar(is_taken), {},
                    [&] { return run(control.plans[i], tail(buffers, 1), arenas), State(); });
    }
  }

  void run_while(const Step::Control& loop, const Pointers& buffers, Arenas arenas) {
    LLVMValueRef holds = byte_at(builder_, arenas[0], loop.condition_offset);
    const auto test = [&](const State& /*none*/) {
      run(loop.plans.front(), concat(head(buffers, loop.plans.front().inputs), Pointers{holds}), arenas);
      return builder_.to_scalar(value_at(holds, uint8) != 0);
    };
    builder_.repeat({}, test, [&](const State& none) { return run(loop.plans.back(), buffers, arenas), none; });
  }

  void run_scan(const Step::Control& scan, Value begin, Value end, const Pointers& buffers, Arenas arenas) {
    const Plan& body = scan.plans.back();
    for_range(begin, end, [&](Value step) {
      Pointers slices = buffers;
      for (size_t i = scan.constants + scan.carries; i < body.argument_bytes.size(); ++i) {
        if (i < body.inputs || i >= body.inputs + scan.carries)
          slices[i] = nth(buffers[i], scan.reverse ? scan.length - 1 - step : step, body.argument_bytes[i]);
      }
      run(body, slices, arenas);
    });
  }

  /// One worker's share of them.
  void run_runs(const Step::Control& scan, Value worker, int64_t workers, const Pointers& buffers) {
    const Plan& body = scan.plans.back();
    for_range(worker * scan.runs / workers, (worker + 1) * scan.runs / workers, [&](Value run) {
      Pointers own = buffers;
      for (size_t i = 0; i < scan.carries; ++i)
        own[scan.constants + i] = own[body.inputs + i] =
            nth(buffers[body.inputs + i], run, body.argument_bytes[body.inputs + i]);
      run_scan(scan, run * scan.length / scan.runs, (run + 1) * scan.length / scan.runs, own,
               {nth(buffers.end()[-2], worker, body.arena_bytes), nullptr});
    });
  }

  Builder& builder_;
  const Standalone::Entry& entry_;
  std::span<const LLVMValueRef> kernels_;
  std::optional<ParallelFor> threads_;
  LLVMValueRef list_, watch_;
};

}  // namespace

LLVMValueRef add_private_function(LLVMModuleRef module, const std::string& name, std::string_view parameters,
                                  bool gives_int) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  std::vector<LLVMTypeRef> types;
  for (const char kind : parameters)
    types.push_back(kind == 'p' ? LLVMPointerTypeInContext(context, 0)
                                : LLVMIntTypeInContext(context, kind == 'i' ? 32 : 64));
  LLVMTypeRef result = gives_int ? LLVMInt32TypeInContext(context) : LLVMVoidTypeInContext(context);
  LLVMValueRef function =
      LLVMAddFunction(module, name.c_str(), LLVMFunctionType(result, types.data(), types.size(), 0));
  LLVMSetLinkage(function, LLVMPrivateLinkage);
  return function;
}

LLVMValueRef call_function(Builder& builder, LLVMValueRef function, std::vector<LLVMValueRef> arguments) {
  return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments.data(), arguments.size(), "");
}

LLVMValueRef byte_at(Builder& builder, LLVMValueRef memory, LLVMValueRef offset) {
  return LLVMIsNull(offset) ? memory : LLVMBuildGEP2(builder, builder.element_type(uint8), memory, &offset, 1, "");
}

LLVMValueRef byte_at(Builder& builder, LLVMValueRef memory, size_t offset) {
  return byte_at(builder, memory, builder.int64_constant(static_cast<int64_t>(offset)));
}

LLVMValueRef int_constant(const Builder& builder, int value) {
  return LLVMConstInt(builder.element_type(int32), value, 1);
}

void copy_bytes(Builder& builder, LLVMValueRef target, LLVMValueRef source, size_t bytes) {
  if (target != source && bytes > 0)
    LLVMBuildMemMove(builder, target, 1, source, 1, builder.int64_constant(static_cast<int64_t>(bytes)));
}

void emit_plan(Builder& builder, const Standalone::Entry& entry, std::span<const LLVMValueRef> kernels,
               const std::vector<LLVMValueRef>& arguments, std::array<LLVMValueRef, 2> arenas,
               std::optional<ParallelFor> threads) {
  Driver(builder, entry, kernels, threads).run(entry.program->executable.plan, arguments, arenas);
}

}  // namespace ramie::detail::cpu
