#include "plugins/llvm/looped_nest.h"

#include "plugins/llvm/memory_access.h"
#include "plugins/llvm/scalar_code.h"

#include <map>

namespace ramie::detail::cpu {
namespace {

using State = Builder::State;

/// Each instruction is emitted at the outermost level at which its operands are known: 0 is before all loops, 1 in the
/// loop over tasks, and the inner loops follow. What does not depend on the vector loop has one lane.
class KernelEmitter {
 public:
  KernelEmitter(Builder& builder, const Kernel& kernel, const LoopNest& nest, std::span<const LLVMValueRef> buffers)
      : builder_(builder),
        kernel_(kernel),
        nest_(nest),
        buffers_(buffers),
        counters_(kernel.extents.size()),
        values_(nest.rows, std::vector<Value>(kernel.body.size())),
        rows_(nest.rows),
        lanes_(nest.lanes) {
    for (const Instruction& instruction : kernel.body) {
      size_t level = 0;
      for (const size_t operand : instruction.operands) level = std::max(level, levels_[operand]);
      for (size_t loop = 0; loop < instruction.address.steps.size(); ++loop) {
        if (instruction.address.steps[loop] != 0) level = std::max(level, level_of(static_cast<int64_t>(loop)));
      }
      levels_.push_back(level);
      const Shape& steps = instruction.address.steps;
      by_row_.push_back(
          (nest.tile_loop >= 0 && !steps.empty() && steps[nest.tile_loop] != 0) ||
          std::ranges::any_of(instruction.operands, [&](size_t operand) -> bool { return by_row_[operand]; }));
    }
    std::ranges::copy_if(kernel.stores, std::back_inserter(reductions_),
                         [](const Store& store) { return store.combiner && store.order != Store::scattered; });
  }

  void emit(LLVMValueRef begin, LLVMValueRef end) {
    emit_level(0);
    const bool is_single = nest_.tasks == 1;
    builder_.loop(is_single ? number(0) : begin, is_single ? number(1) : end, {},
                  [&](LLVMValueRef task, const State& /*none*/) { return emit_task(task); });
    if (nest_.streams) LLVMBuildFence(builder_, LLVMAtomicOrderingSequentiallyConsistent, 0, "");
  }

 private:
  State emit_task(LLVMValueRef task) {
    const auto next_digit = [&](int64_t base) {
      LLVMValueRef whole = std::exchange(task, LLVMBuildUDiv(builder_, task, number(base), ""));
      return base == 1 ? number(0) : LLVMBuildURem(builder_, whole, number(base), "");
    };
    Shape loops = nest_.outer;
    if (nest_.tiles_first) {
      loops.erase(std::ranges::find(loops, nest_.tile_loop));
      counters_[nest_.tile_loop] = next_digit(nest_.turns(kernel_, nest_.tile_loop));
    }
    chunk_ = next_digit(nest_.chunks);
    for (size_t i = loops.size(); i-- > 1;) counters_[loops[i]] = next_digit(nest_.turns(kernel_, loops[i]));
    if (!loops.empty()) counters_[loops[0]] = task;
    if (nest_.tile_loop < 0) return emit_inside(0, {});

    LLVMValueRef tile = counters_[nest_.tile_loop];
    const int64_t tiles = nest_.turns(kernel_, nest_.tile_loop);
    const int64_t full = kernel_.extents[nest_.tile_loop] - tiles * (nest_.rows - 1);
    counters_[nest_.tile_loop] = scaled_sum(lesser(tile, number(full)), tile, nest_.rows - 1);
    if (full == tiles) return emit_inside(0, {});
    for (const LLVMIntPredicate order : {LLVMIntSLT, LLVMIntSGE}) {
      builder_.when(LLVMBuildICmp(builder_, order, tile, number(full), ""), {},
                    [&] { return in_block([&] { return emit_inside(0, {}); }); });
      --rows_;
    }
    return {};
  }

  LLVMValueRef number(int64_t value) const { return builder_.int64_constant(value); }
  LLVMValueRef scaled_sum(LLVMValueRef sum, LLVMValueRef term, int64_t factor) {
    if (factor != 1) term = LLVMBuildNSWMul(builder_, term, number(factor), "");
    return LLVMIsNull(sum) ? term : LLVMBuildNSWAdd(builder_, sum, term, "");
  }
  LLVMValueRef lesser(LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(builder_, LLVMBuildICmp(builder_, LLVMIntSLT, a, b, ""), a, b, "");
  }
  size_t level_of(int64_t loop) const {
    return contains(nest_.outer, loop) ? 1 : 2 + (std::ranges::find(nest_.inner, loop) - nest_.inner.begin());
  }
  bool reduces_lanes() const { return nest_.vector_loop >= 0 && kernel_.reduced[nest_.vector_loop]; }

  /// The code within the first `depth` inner loops. The state is the partial results of the reductions.
  State emit_inside(size_t depth, State state) {
    if (depth < nest_.inner.size()) emit_level(depth + 1);
    const bool reduction_starts = depth == (reduces_lanes() || nest_.inner.empty() ? 0 : 1);
    if (reduction_starts) state = identities();
    state = depth == nest_.inner.size() ? emit_innermost(state) : emit_loop(depth, state);
    if (!reduction_starts) return state;
    if (kernel_.is_ordered()) return {};
    const Value* partial = state.begin();
    for (row_ = 0; row_ < rows_; ++row_) {
      for (const Store& store : reductions_) finish_reduction(store, *partial++);
    }
    return {};
  }

  State emit_loop(size_t depth, const State& initial) {
    const int64_t loop = nest_.inner[depth];
    const int64_t extent = kernel_.extents[loop];
    const int64_t stride = loop == nest_.vector_loop ? nest_.lanes : 1;
    const auto turn = [&](LLVMValueRef i, const State& state) {
      counters_[loop] = scaled_sum(number(0), i, stride);
      return in_block([&] { return emit_inside(depth + 1, state); });
    };
    if (loop != nest_.vector_loop) {
      const int64_t unroll =
          depth + 1 == nest_.inner.size() && rows_ == nest_.rows && lanes_ == nest_.lanes ? nest_.unroll : 1;
      return builder_.loop(number(0), number(extent / unroll), initial, [&](LLVMValueRef i, State state) {
        counters_[loop] = scaled_sum(number(0), i, unroll);
        return in_block([&] {
          for (int64_t k = 0; k < unroll; ++k) {
            unrolled_turn_ = k;
            state = emit_inside(depth + 1, state);
          }
          unrolled_turn_ = 0;
          return state;
        });
      });
    }

    LLVMValueRef vectors = number(extent / stride);
    LLVMValueRef begin = scaled_sum(number(0), chunk_, nest_.vectors_per_chunk);
    LLVMValueRef end = lesser(scaled_sum(number(nest_.vectors_per_chunk), begin, 1), vectors);
    active_ = lanes_ = nest_.lanes;
    State state = builder_.loop(begin, end, initial, turn);
    active_ = static_cast<int>(extent % stride);
    if (active_ == 0) return state;
    if (!reduces_lanes()) lanes_ = static_cast<int>(std::bit_ceil(static_cast<unsigned>(active_)));
    return builder_.when(LLVMBuildICmp(builder_, LLVMIntEQ, end, vectors, ""), state,
                         [&] { return turn(vectors, state); });
  }

  State identities() {
    State state;
    for (int row = 0; row < rows_; ++row) {
      for (const Store& store : reductions_) state.push_back(builder_.constant(identity_for(store), lanes_));
    }
    return state;
  }

  Scalar identity_for(const Store& store) const {
    const DType dtype = kernel_.body[store.value].dtype;
    const bool would_stall = store.order == Store::running && store.combiner == Primitive::add && dtype == float32;
    return identity_of(*store.combiner, would_stall ? float64 : dtype);
  }
  static Value combine(const Store& store, Value a, Value b) {
    return emit_elementwise(*store.combiner, a.dtype, std::array{a, b});
  }

  Value value_of(size_t instruction, int lanes) const {
    return splat(values_[by_row_[instruction] ? row_ : 0][instruction], lanes);
  }

  /// The rest of the body and the stores, a row at a time, so that few values are alive together.
  State emit_innermost(State state) {
    Value* partial = state.begin();
    for (row_ = 0; row_ < rows_; ++row_) {
      emit_row(nest_.inner.size() + 1);
      for (const Store& store : kernel_.stores) {
        const Value value = value_of(store.value, lanes_);
        if (store.order == Store::scattered)
          scatter(store, value);
        else if (store.order == Store::running)
          store_running(store, *partial++, value);
        else if (store.combiner)
          accumulate(store, *partial++, value);
        else
          (nest_.streams ? emit_streaming_store : emit_store)(access(store.buffer, value.dtype, store.address), value);
      }
    }
    return state;
  }

  void scatter(const Store& store, Value update) {
    const Value index = convert(value_of(store.index, 1), int64);
    Access place = access(store.buffer, update.dtype, store.address);
    builder_.when(builder_.to_scalar(bitcast(index, uint64) < store.index_limit), {}, [&] {
      place.first = scaled_sum(place.first, builder_.to_scalar(index), store.scale);
      if (store.combiner != Primitive::select)
        update = combine(store, splat(emit_load(builder_, place), lanes_), update);
      emit_store(place, update);
      return State();
    });
  }

  void store_running(const Store& store, Value& total, Value value) {
    total = combine(store, total, convert(value, total.dtype));
    emit_store(access(store.buffer, value.dtype, store.address), convert(total, value.dtype));
  }

  void accumulate(const Store& store, Value& partial, Value value) {
    const Instruction& source = kernel_.body[store.value];
    if (reduces_lanes() && active_ < lanes_) {
      partial = select(builder_.ramp(int32, lanes_, 1) < active_, combine(store, partial, value), partial);
    } else if (store.combiner == Primitive::add && source.primitive == Primitive::multiply &&
               is_floating(value.dtype)) {
      partial = multiply_add(value_of(source.operands[0], lanes_), value_of(source.operands[1], lanes_), partial);
    } else if (source.primitive == Primitive::multiply_pairs) {
      partial = add_pair_products(value_of(source.operands[0], lanes_), value_of(source.operands[1], lanes_), partial);
    } else {
      partial = combine(store, partial, value);
    }
  }

  void finish_reduction(const Store& store, Value partial) {
    Access place = access(store.buffer, partial.dtype, store.address);
    if (reduces_lanes()) {
      for (int half = partial.lanes / 2; half > 0; half /= 2)
        partial = combine(store, lanes_of(partial, 0, half), lanes_of(partial, half, half));
      place.lanes = place.active = 1;
    }
    emit_store(place, partial);
  }

  /// `first` counts from the buffer's start.
  Access whole_access(size_t buffer, DType dtype, const Affine& address) {
    const int64_t step = nest_.vector_loop < 0 ? 0 : address.steps[nest_.vector_loop];
    LLVMValueRef first = LLVMBuildNSWAdd(builder_, varying_part(address), number(constant_part(address)), "");
    return {buffers_[buffer], dtype, first, step, {}, lanes_, active_};
  }

  /// Neighbouring accesses share a pointer, and differ by a constant. Finding that out would take LLVM half its time.
  Access access(size_t buffer, DType dtype, const Affine& address) {
    LLVMValueRef position = varying_part(address);
    LLVMValueRef& pointer = shared_[{buffers_[buffer], position, itemsize(dtype)}];
    if (!pointer)
      pointer = LLVMBuildGEP2(builder_, builder_.element_type(word_dtype(dtype)), buffers_[buffer], &position, 1, "");
    const int64_t step = nest_.vector_loop < 0 ? 0 : address.steps[nest_.vector_loop];
    return {pointer, dtype, number(constant_part(address)), step, {}, lanes_, active_};
  }

  int64_t constant_part(const Affine& address) const {
    return address.offset + (nest_.tile_loop < 0 ? 0 : row_ * address.steps[nest_.tile_loop]) +
           (unrolled_turn_ == 0 ? 0 : unrolled_turn_ * address.steps[nest_.inner.back()]);
  }

  LLVMValueRef varying_part(const Affine& address) {
    LLVMValueRef sum = number(0);
    for (const int64_t loop : joined({nest_.outer, nest_.inner})) {
      if (address.steps[loop] == 0) continue;
      LLVMValueRef& next = shared_[{sum, counters_[loop], address.steps[loop]}];
      sum = next ? next : next = scaled_sum(sum, counters_[loop], address.steps[loop]);
    }
    return sum;
  }

  /// For code in a block of its own, whose values do not outlast it.
  State in_block(FunctionRef<State()> emit_code) {
    auto outside = shared_;
    State state = emit_code();
    shared_ = std::move(outside);
    return state;
  }

  void emit_row(size_t level) {
    for (size_t i = 0; i < levels_.size(); ++i) {
      if (levels_[i] == level && (row_ == 0 || by_row_[i])) values_[row_][i] = emit_instruction(kernel_.body[i]);
    }
  }

  void emit_level(size_t level) {
    for (row_ = 0; row_ < rows_; ++row_) emit_row(level);
  }

  Value emit_instruction(const Instruction& instruction) {
    int lanes = 1;
    for (const size_t operand : instruction.operands) lanes = std::max(lanes, value_of(operand, 1).lanes);
    SmallVector<Value, 3> operands;
    for (const size_t operand : instruction.operands) operands.push_back(value_of(operand, lanes));

    if (instruction.kind == Instruction::constant) return builder_.constant(instruction.value, 1);
    if (instruction.kind == Instruction::compute)
      return emit_elementwise(instruction.primitive, instruction.dtype, operands);

    const bool needs_position = instruction.kind == Instruction::counter || instruction.bound != 0;
    Access place = needs_position ? whole_access(instruction.buffer, instruction.dtype, instruction.address)
                                  : access(instruction.buffer, instruction.dtype, instruction.address);
    if (instruction.kind == Instruction::counter) {
      const Value first = convert(builder_.from_scalar(place.first, int64), instruction.dtype);
      return place.step == 0 ? first
                             : splat(first, place.lanes) + builder_.ramp(instruction.dtype, place.lanes, place.step);
    }
    place.bound = instruction.bound;
    if (!operands.empty()) {
      const Value offsets = convert(operands[0], int64) * instruction.scale;
      if (lanes == 1)
        place.first = scaled_sum(place.first, builder_.to_scalar(offsets), 1);
      else
        place.offsets = offsets;
    }
    return emit_load(builder_, place);
  }

  Builder& builder_;
  const Kernel& kernel_;
  const LoopNest& nest_;
  std::span<const LLVMValueRef> buffers_;
  std::vector<size_t> levels_;
  Mask by_row_;  ///< Which instructions differ between the rows of a tile.
  std::vector<Store> reductions_;

  std::vector<LLVMValueRef> counters_;
  std::vector<std::vector<Value>> values_;  ///< For each row of a tile.
  int rows_;
  int row_ = 0;
  int64_t unrolled_turn_ = 0;  ///< Of the last inner loop, beyond its counter.
  std::map<std::tuple<LLVMValueRef, LLVMValueRef, int64_t>, LLVMValueRef> shared_;
  LLVMValueRef chunk_ = nullptr;
  int lanes_;
  int active_ = 1;  ///< The lanes in use: fewer in the last, partial vector.
};

}  // namespace

void emit_looped(Builder& builder, const Kernel& kernel, const LoopNest& nest, std::span<const LLVMValueRef> buffers,
                 LLVMValueRef begin, LLVMValueRef end) {
  KernelEmitter(builder, kernel, nest, buffers).emit(begin, end);
}

}  // namespace ramie::detail::cpu
