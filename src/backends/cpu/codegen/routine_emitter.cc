#include "backends/cpu/codegen/routine_emitter.h"

#include "backends/cpu/codegen/small_ops.h"
#include "compiler/dataflow.h"
#include "ir/type_rules.h"

namespace ramie::detail::cpu {
namespace {

using P = Primitive;
using State = Builder::State;

constexpr int64_t kStepsPerPoll = 4096;

/// A value in registers, in memory, or in both.
struct Held {
  Elements elements = {};
  LLVMValueRef memory = nullptr;
  bool is_writable = false;
};
using Values = std::vector<Held>;

bool has_doubles(const Operation& op) {
  return std::ranges::any_of(op.programs, [](const ProgramPtr& program) {
    for (Var var = 0; var < program->var_count(); ++var) {
      if (program->type(var).dtype == float64) return true;
    }
    return false;
  });
}

class RoutineEmitter {
 public:
  RoutineEmitter(Builder& builder, int width) : builder_(builder), registers_(builder, width) {}

  void emit(const Routine& routine) {
    const Program& body = *routine.loop.programs.back();
    Values operands;
    Values results;
    for (size_t i = 0; i < body.inputs().size() + body.outputs().size(); ++i)
      (i < body.inputs().size() ? operands : results).push_back({.memory = builder_.buffer(i)});
    watch_ = builder_.buffer(operands.size() + results.size());
    steps_left_ = builder_.stack_slot(builder_.element_type(int64));
    LLVMBuildStore(builder_, builder_.int64_constant(kStepsPerPoll), steps_left_);

    const size_t carries = routine.in_memory.size();
    for (size_t i = 0; i < carries; ++i) {
      if (routine.in_memory[i]) operands[routine.constants + i] = {{}, results[i].memory, true};
    }
    const Values last = emit_loop(routine.loop, routine.constants, carries, operands, tail(results, carries));
    for (size_t i = 0; i < carries; ++i) {
      if (!routine.in_memory[i]) registers_.store(results[i].memory, last[i].elements);
    }
  }

 private:
  Elements elements_of(const Held& value, const Type& type) const {
    return value.elements.empty() ? registers_.load(value.memory, type.dtype, type.size()) : value.elements;
  }

  LLVMValueRef scratch_for(const Type& type) {
    LLVMValueRef slot = builder_.stack_slot(LLVMArrayType2(builder_.element_type(uint8), type.bytes()));
    LLVMSetAlignment(slot, 16);
    return slot;
  }

  LLVMValueRef copy_in_memory(const Held& value, const Type& type) {
    LLVMValueRef slot = scratch_for(type);
    registers_.store(slot, elements_of(value, type));
    return slot;
  }

  LLVMValueRef memory_of(const Held& value, const Type& type) {
    return value.memory ? value.memory : copy_in_memory(value, type);
  }

  /// The vectors of all the values but those that stay in memory, and back.
  State state_of(const Values& values, const Types& types, const Mask& stay) const {
    State state;
    for (size_t i = 0; i < stay.size(); ++i)
      state.append(stay[i] ? State() : registers_.pack(elements_of(values[i], types[i])));
    return state;
  }

  Values values_in(const State& state, const Types& types, const Mask& stay, Values values) const {
    const Value* next = state.data();
    for (size_t i = 0; i < stay.size(); ++i) {
      if (stay[i]) continue;
      values[i] = {registers_.unpack(next, types[i].size())};
      next += registers_.vectors_for(types[i].size());
    }
    return values;
  }

  Values emit_program(const Program& program, const Values& inputs) {
    Values values(program.var_count());
    enter(values, program.inputs(), inputs);
    for (const Node& node : program.nodes())
      enter(values, node.outputs, emit_node(program, node, look_up<Values>(values, node.inputs)));
    return look_up<Values>(values, program.outputs());
  }

  Values emit_node(const Program& program, const Node& node, Values operands) {
    const auto type = [&](size_t i) -> const Type& { return program.type(node.inputs[i]); };
    const auto elements = [&](size_t i) { return elements_of(operands[i], type(i)); };
    switch (node.op.primitive) {
      case P::reshape: return operands;
      case P::gather: return {{emit_gather(registers_, program, node, memory_of(operands[0], type(0)), elements(1))}};
      case P::scatter: {
        const Held table = operands[0].is_writable ? operands[0] : Held{.memory = copy_in_memory(operands[0], type(0))};
        emit_scatter(registers_, program, node, table.memory, elements(1), elements(2));
        return {table};
      }
      case P::cond:
        return emit_cond(node.op, convert(registers_.pack(elements(0))[0], int64), read_only(tail(operands, 1)));
      case P::scan:
      case P::while_loop: {
        const auto [constants, carries] = carried_operands(node);
        Values stacks;
        for (const Type& stack : tail(program.types(node.outputs), carries))
          stacks.push_back({.memory = scratch_for(stack)});
        return concat(emit_loop(node.op, constants, carries, read_only(operands), stacks), stacks);
      }
      default: {
        std::vector<Elements> all;
        for (size_t i = 0; i < operands.size(); ++i) all.push_back(elements(i));
        return {{emit_small_op(registers_, program, node, all)}};
      }
    }
  }

  static Values read_only(Values values) {
    for (Held& value : values) value.is_writable = false;
    return values;
  }

  Values emit_cond(const Operation& op, Value index, const Values& operands) {
    const Types types = op.program().output_types();
    const Mask none(types.size());
    Values zeros;
    for (const Type& type : types) zeros.push_back({registers_.filled(Scalar::of(0).cast(type.dtype), type.size())});
    const int64_t last = std::ssize(op.programs) - 1;
    const Value clamped = select(index < 0, index.like(0), select(index > last, index.like(last), index));
    State state = state_of(zeros, types, none);
    for (int64_t i = 0; i <= last; ++i) {
      state = builder_.when(builder_.to_scalar(clamped == i), state,
                            [&] { return state_of(emit_program(op.program(i), operands), types, none); });
    }
    return values_in(state, types, none, zeros);
  }

  /// Returns the last carries. A scan's other results are written to `stacks`.
  Values emit_loop(const Operation& op, size_t constants, size_t carries, Values operands, const Values& stacks) {
    const Program& body = *op.programs.back();
    const Types types = body.input_types();
    const Types carry_types = head(tail(types, constants), carries);
    const Values first = head(tail(operands, constants), carries);
    const Mask stay = mask_of(first, [](const Held& carry) { return carry.is_writable; });
    const auto* scan = std::get_if<attr::Scan>(&op.attributes);
    for (size_t i = 0; i < operands.size(); ++i) {
      // LLVM cannot know that the loop's stores leave a constant alone.
      if (i < constants && types[i].size() <= kMostInRegisters)
        operands[i].elements = elements_of(operands[i], types[i]);
      if (scan && i >= constants + carries)
        operands[i] = {.memory = memory_of(operands[i], stacked(types[i], scan->length))};
    }

    const auto inputs_at = [&](const State& state) {
      Values inputs = operands;
      std::ranges::copy(values_in(state, carry_types, stay, first), inputs.begin() + static_cast<int64_t>(constants));
      return inputs;
    };
    const auto step = [&](LLVMValueRef turn, const State& state) {
      const auto slice = [&](const Held& stack, const Type& type) {
        const Value position = builder_.from_scalar(turn, int64);
        const Value start = (scan->reverse ? scan->length - 1 - position : position) * type.size();
        return registers_.advanced(stack.memory, type.dtype, builder_.to_scalar(start));
      };
      Values inputs = inputs_at(state);
      for (size_t i = constants + carries; i < inputs.size(); ++i) inputs[i] = {.memory = slice(operands[i], types[i])};
      const Values outputs = emit_program(body, inputs);
      for (size_t i = carries; i < outputs.size(); ++i) {
        const Type& type = body.type(body.outputs()[i]);
        registers_.store(slice(stacks[i - carries], type), elements_of(outputs[i], type));
      }
      State next = state_of(outputs, carry_types, stay);
      count_step();
      return next;
    };
    const auto holds = [&](const State& state) {
      return registers_.scalar(elements_of(emit_program(op.program(), read_only(inputs_at(state)))[0], {bool_})[0]);
    };
    const State initial = state_of(first, carry_types, stay);
    const State last =
        scan ? builder_.loop(builder_.int64_constant(0), builder_.int64_constant(scan->length), initial, step)
             : builder_.repeat(initial, holds, [&](const State& state) { return step(nullptr, state); });
    return values_in(last, carry_types, stay, first);
  }

  /// So that a long loop can be interrupted.
  void count_step() {
    LLVMValueRef left = LLVMBuildSub(builder_, LLVMBuildLoad2(builder_, builder_.element_type(int64), steps_left_, ""),
                                     builder_.int64_constant(1), "");
    LLVMBuildStore(builder_, left, steps_left_);
    const auto poll = [&] {
      LLVMBuildStore(builder_, builder_.int64_constant(kStepsPerPoll), steps_left_);
      builder_.call(kPollSymbol, {watch_});
      builder_.return_if(registers_.scalar(registers_.load(watch_, bool_, 1)[0]));
      return State();
    };
    builder_.when(LLVMBuildIsNull(builder_, left, ""), {}, poll, Builder::rarely);
  }

  Builder& builder_;
  const Registers registers_;
  LLVMValueRef watch_ = nullptr;
  LLVMValueRef steps_left_ = nullptr;
};

}  // namespace

void emit_routine(Builder& builder, const Routine& routine, int vector_bytes) {
  RoutineEmitter(builder, vector_bytes / (has_doubles(routine.loop) ? 8 : 4)).emit(routine);
}

}  // namespace ramie::detail::cpu
