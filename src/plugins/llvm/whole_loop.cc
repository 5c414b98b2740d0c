#include "plugins/llvm/whole_loop.h"

#include "compiler/loops/split_at_borders.h"
#include "plugins/llvm/looped_nest.h"
#include "plugins/llvm/scalar_code.h"
#include "plugins/llvm/unrolled_nest.h"

namespace ramie::detail::cpu {
namespace {

using loops::Carry, loops::Statement;

constexpr int64_t kLeastTurnsToSplit = 64;

int lanes_of_loop(const Statement& loop, const Machine& machine) {
  bool has_doubles = false;
  for_each_within(loop, [&](const Statement& each) {
    has_doubles =
        has_doubles || (each.nest() && std::ranges::count(each.nest()->kernel.body, float64, &Instruction::dtype) > 0);
  });
  return static_cast<int>(machine.vector_bytes / (has_doubles ? 8 : 4));
}

/// A value that is in registers has its elements here, as they are at the point being written. Around a loop or a
/// branch those become LLVM's phis.
class LoopEmitter final : Operands {
 public:
  LoopEmitter(Builder& builder, const Function& function, const Machine& machine)
      : builder_(builder),
        function_(function),
        machine_(machine),
        registers_(builder, lanes_of_loop(*function.statement, machine)),
        watch_(builder.buffer(function.buffer_count)),
        steps_left_(builder.stack_slot(builder.element_type(int64))) {}

  void emit() {
    LLVMBuildStore(builder_, builder_.int64_constant(function_.steps_per_poll), steps_left_);
    for (const auto& [value, home] : function_.homes) {
      if (home.buffer)
        memory_[value] = advanced(builder_.buffer(*home.buffer), registers_.number(static_cast<int64_t>(home.offset)));
    }
    for_each_within(*function_.statement, [&](const Statement& each) { load_constants(each); });
    const auto& loop = std::get<loops::Loop>(function_.statement->action);
    emit(loop);
    for (const Carry& carry : loop.carries) memory_of(carry.value);
  }

 private:
  using State = Builder::State;

  bool unrolls(const Statement& leaf) const {
    return leaf.nest() && is_unrolled(leaf.nest()->kernel, function_.longest_unrolled, machine_);
  }

  const Function::Home& home_of(Var value) const { return function_.homes.at(value); }
  int64_t size_of(Var value, DType dtype) const { return static_cast<int64_t>(home_of(value).bytes / itemsize(dtype)); }
  LLVMValueRef advanced(LLVMValueRef memory, Value bytes) {
    return registers_.advanced(memory, uint8, builder_.to_scalar(bytes));
  }

  /// LLVM cannot know that the loop's stores leave them alone.
  void load_constants(const Statement& leaf) {
    if (!unrolls(leaf)) return;
    for (const Instruction& load : leaf.nest()->kernel.body) {
      if (load.kind != Instruction::load || !load.operands.empty()) continue;
      const Var value = leaf.accesses[load.buffer].value;
      if (home_of(value).is_constant && size_of(value, load.dtype) <= kMostUnrolledTurns)
        elements_[value] = elements_of(value, load.dtype);
    }
  }

  Elements elements_of(Var value, DType dtype) {
    const auto held = elements_.find(value);
    return held != elements_.end() ? held->second : registers_.load(memory_of(value), dtype, size_of(value, dtype));
  }

  /// With its elements there.
  LLVMValueRef memory_of(Var value) {
    LLVMValueRef& memory = memory_[value];
    if (!memory) {
      memory = builder_.stack_slot(LLVMArrayType2(builder_.element_type(uint8), home_of(value).bytes));
      LLVMSetAlignment(memory, 16);
    }
    if (home_of(value).in_registers && elements_.contains(value)) registers_.store(memory, elements_[value]);
    return memory;
  }

  Var operand(size_t buffer) const { return leaf_->accesses[buffer].value; }

  Elements whole(size_t buffer, DType dtype) override {
    const Var value = operand(buffer);
    return elements_.contains(value) || size_of(value, dtype) <= kMostUnrolledTurns ? elements_of(value, dtype)
                                                                                    : Elements();
  }

  LLVMValueRef memory(size_t buffer) override { return memory_of(operand(buffer)); }

  Elements* registers(size_t buffer, DType dtype) override {
    const Var value = operand(buffer);
    if (!home_of(value).in_registers) return nullptr;
    Elements& held = elements_[value];
    // The planner may have given one place to values of different dtypes, and a concatenation fills it in parts.
    if (held.empty() || held[0].vector.dtype != dtype) held = zeros_for({value, dtype});
    return &held;
  }

  Elements zeros_for(Carry carry) const {
    return registers_.filled(Scalar::of(0).cast(carry.dtype), size_of(carry.value, carry.dtype));
  }

  State state_of(const std::vector<Carry>& carries) {
    State state;
    for (const auto [value, dtype] : carries) {
      if (home_of(value).in_registers) state.append(registers_.pack(elements_of(value, dtype)));
    }
    return state;
  }

  void set_state(const std::vector<Carry>& carries, const State& state) {
    const Value* next = state.data();
    for (const auto [value, dtype] : carries) {
      if (!home_of(value).in_registers) continue;
      elements_[value] = registers_.unpack(next, size_of(value, dtype));
      next += registers_.vectors_for(size_of(value, dtype));
    }
  }

  void emit(const loops::Levels& levels) {
    for (const loops::Block& level : levels) {
      for (const loops::StatementPtr& each : level) {
        if (each->is_leaf())
          emit_leaf(*each);
        else if (const auto* loop = std::get_if<loops::Loop>(&each->action))
          emit(*loop);
        else
          emit(std::get<loops::Branch>(each->action));
      }
    }
  }

  void emit_leaf(const Statement& leaf) {
    leaf_ = &leaf;
    if (unrolls(leaf)) return emit_unrolled(registers_, leaf.nest()->kernel, *this);
    std::vector<LLVMValueRef> buffers;
    for (const loops::Access& access : leaf.accesses) buffers.push_back(memory_of(access.value));
    LLVMValueRef zero = builder_.int64_constant(0);
    if (!leaf.nest())
      return emit_walk(builder_, std::get<loops::Walk>(leaf.action).code, buffers, zero,
                       builder_.int64_constant(leaf.items));
    for (const Kernel& piece : split_at_borders(leaf.nest()->kernel, kLeastTurnsToSplit)) {
      const LoopNest nest = choose_loop_nest(piece, machine_);
      emit_looped(builder_, piece, nest, buffers, zero, builder_.int64_constant(nest.tasks));
    }
  }

  void emit(const loops::Branch& branch) {
    const Value index = convert(registers_.pack(elements_of(branch.index, int32))[0], int64);
    const int64_t last = std::ssize(branch.cases) - 1;
    const Value clamped = select(index < 0, index.like(0), select(index > last, index.like(last), index));
    const std::map<Var, Elements> outside = elements_;
    for (const Carry& result : branch.results) {
      if (home_of(result.value).in_registers) elements_[result.value] = zeros_for(result);
    }
    State state = state_of(branch.results);
    for (int64_t i = 0; i <= last; ++i) {
      state = builder_.when(builder_.to_scalar(clamped == i), state, [&] {
        elements_ = outside;
        emit(branch.cases[i]);
        return state_of(branch.results);
      });
    }
    elements_ = outside;
    set_state(branch.results, state);
  }

  void emit(const loops::Loop& loop) {
    std::vector<LLVMValueRef> stacks;
    for (const loops::Loop::Slice& slice : loop.slices) stacks.push_back(memory_of(slice.stack));
    const State initial = state_of(loop.carries);
    const std::map<Var, Elements> outside = elements_;
    const auto step = [&] {
      emit(loop.body);
      for (const loops::Loop::Slice& slice : loop.slices) memory_of(slice.value);
      State next = state_of(loop.carries);
      count_step();
      return next;
    };
    const auto step_of_scan = [&](LLVMValueRef turn, const State& state) {
      set_state(loop.carries, state);
      const Value count = builder_.from_scalar(turn, int64);
      const Value position = loop.reverse ? loop.length - 1 - count : count;
      for (size_t i = 0; i < stacks.size(); ++i)
        memory_[loop.slices[i].value] = advanced(stacks[i], position * home_of(loop.slices[i].value).bytes);
      return step();
    };
    const auto holds = [&](const State& state) {
      set_state(loop.carries, state);
      emit(loop.test);
      return registers_.scalar(elements_of(loop.condition, bool_)[0]);
    };
    const State last =
        loop.condition == kNoVar
            ? builder_.loop(builder_.int64_constant(0), builder_.int64_constant(loop.length), initial, step_of_scan)
            : builder_.repeat(initial, holds, [&](const State& /*state*/) { return step(); });
    elements_ = outside;
    set_state(loop.carries, last);
  }

  /// So that a long loop can be interrupted.
  void count_step() {
    LLVMValueRef left = LLVMBuildSub(builder_, LLVMBuildLoad2(builder_, builder_.element_type(int64), steps_left_, ""),
                                     builder_.int64_constant(1), "");
    LLVMBuildStore(builder_, left, steps_left_);
    const auto poll = [&] {
      LLVMBuildStore(builder_, builder_.int64_constant(function_.steps_per_poll), steps_left_);
      builder_.call(kPollSymbol, {watch_});
      builder_.return_if(registers_.scalar(registers_.load(watch_, bool_, 1)[0]));
      return State();
    };
    builder_.when(LLVMBuildIsNull(builder_, left, ""), {}, poll, Builder::rarely);
  }

  Builder& builder_;
  const Function& function_;
  const Machine& machine_;
  const Registers registers_;
  LLVMValueRef watch_, steps_left_;
  std::map<Var, LLVMValueRef> memory_;
  std::map<Var, Elements> elements_;
  const Statement* leaf_ = nullptr;
};

}  // namespace

void emit_whole_loop(Builder& builder, const Function& function, const Machine& machine) {
  LoopEmitter(builder, function, machine).emit();
}

}  // namespace ramie::detail::cpu
