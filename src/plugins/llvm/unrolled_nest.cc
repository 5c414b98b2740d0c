#include "plugins/llvm/unrolled_nest.h"

namespace ramie::detail::cpu {
namespace {

class Unroller {
 public:
  Unroller(const Registers& registers, const Kernel& kernel, Operands& operands)
      : registers_(registers), kernel_(kernel), operands_(operands), results_(kernel.body.size()) {
    const std::vector<Mask> dependences = kernel.dependences();
    for (size_t i = 0; i < results_.size(); ++i) {
      Affine own = row_major(kernel.extents);
      for (size_t loop = 0; loop < own.steps.size(); ++loop) own.steps[loop] *= dependences[i][loop];
      results_[i].first_like = at_each_turn(own, kernel.extents);
      results_[i].is_needed.resize(all_.size());
      results_[i].lanes.resize(all_.size());
    }
  }

  void emit() {
    for (const Store& store : kernel_.stores) {
      for (const size_t source : sources_of(store)) need(source, all_);
      if (store.order == Store::scattered) need(store.index, all_);
    }
    for (size_t i = results_.size(); i-- > 0;) need_operands(i);
    for (size_t i = 0; i < results_.size(); ++i) {
      const Turns turns = needed(i);
      const Elements lanes = turns.empty() ? Elements() : evaluate(i, turns);
      for (size_t k = 0; k < turns.size(); ++k) results_[i].lanes[turns[k]] = lanes[k];
    }
    for (const Store& store : kernel_.stores) emit_store(store);
  }

 private:
  using Turns = std::vector<int64_t>;

  /// An instruction's elements, by turn.
  struct Result {
    Turns first_like;  ///< The first turn at which it has the same value. Only those have elements.
    Mask is_needed;
    Elements lanes;
  };

  void need(size_t i, const Turns& turns) {
    for (const int64_t turn : turns) results_[i].is_needed[results_[i].first_like[turn]] = true;
  }

  Turns needed(size_t i) const { return filter(all_, results_[i].is_needed); }

  Elements at(size_t i, const Turns& turns) const {
    Elements found;
    for (const int64_t turn : turns) found.push_back(results_[i].lanes[results_[i].first_like[turn]]);
    return found;
  }

  Turns addresses(const Affine& address, const Turns& turns) const {
    const Turns all = at_each_turn(address, kernel_.extents);
    Turns found;
    for (const int64_t turn : turns) found.push_back(all[turn]);
    return found;
  }

  /// Where a selection at a border takes its first alternative. That is known now, so it only picks lanes.
  std::optional<Mask> sides_of(const Instruction& own, const Turns& turns) const {
    const bool selects = own.kind == Instruction::compute && own.primitive == Primitive::select;
    const Affine* margin = selects ? margin_of(kernel_, kernel_.body[own.operands[0]]) : nullptr;
    if (!margin) return {};
    return mask_of(addresses(*margin, turns), [](int64_t room) { return room >= 0; });
  }

  void need_operands(size_t i) {
    const Instruction& own = kernel_.body[i];
    const Turns turns = needed(i);
    if (const std::optional<Mask> is_first = sides_of(own, turns)) {
      need(own.operands[1], filter(turns, *is_first));
      need(own.operands[2], filter(turns, ~*is_first));
    } else {
      for (const size_t operand : own.operands) need(operand, turns);
    }
  }

  Elements evaluate(size_t i, const Turns& turns) const {
    const Instruction& own = kernel_.body[i];
    if (own.kind == Instruction::constant) return registers_.filled(own.value, 1);
    if (own.kind == Instruction::load) return load(own, turns);
    if (own.kind == Instruction::counter) {
      Elements counts;
      for (const int64_t count : addresses(own.address, turns))
        counts.push_back(registers_.filled(Scalar::of(count).cast(own.dtype), 1)[0]);
      return counts;
    }
    if (const std::optional<Mask> is_first = sides_of(own, turns))
      return spread(at(own.operands[1], filter(turns, *is_first)), *is_first,
                    at(own.operands[2], filter(turns, ~*is_first)));
    std::vector<Elements> operands;
    for (const size_t operand : own.operands) operands.push_back(at(operand, turns));
    return registers_.apply(own.primitive, own.dtype, operands);
  }

  /// Calls `visit(first, count)` for each run of neighbouring places that have one index, if there are any indices.
  static void for_each_run(const Turns& places, const Elements& indices, const auto& visit) {
    const auto goes_on = [&](size_t i) {
      return places[i] == places[i - 1] + 1 && (indices.empty() || indices[i] == indices[i - 1]);
    };
    for (size_t first = 0, end = 1; first < places.size(); first = end++) {
      while (end < places.size() && goes_on(end)) ++end;
      visit(static_cast<int64_t>(first), static_cast<int64_t>(end - first));
    }
  }

  Value index_at(const Elements& indices, int64_t i) const { return convert(registers_.pack({indices[i]})[0], int64); }

  LLVMValueRef pointer(LLVMValueRef memory, DType dtype, Value position) const {
    return registers_.advanced(memory, dtype, position.builder->to_scalar(position));
  }

  Elements load(const Instruction& own, const Turns& turns) const {
    Turns places = addresses(own.address, turns);
    const Elements indices = own.operands.empty() ? Elements() : at(own.operands[0], turns);
    const Elements whole = indices.empty() ? operands_.whole(own.buffer, own.dtype) : Elements();
    Elements found;
    if (!whole.empty()) {
      for (const int64_t place : places) found.push_back(whole.at(place));
      return found;
    }
    LLVMValueRef memory = operands_.memory(own.buffer);
    for_each_run(places, indices, [&](int64_t first, int64_t count) {
      const Value start =
          indices.empty() ? registers_.number(places[first]) : index_at(indices, first) * own.scale + places[first];
      std::ranges::copy(registers_.load(pointer(memory, own.dtype, start), own.dtype, count),
                        std::back_inserter(found));
    });
    return found;
  }

  /// The instruction that is stored or, for a sum of products, the two factors.
  SmallVector<size_t, 3> sources_of(const Store& store) const {
    const Instruction& term = kernel_.body[store.value];
    const bool sums = store.combiner == Primitive::add && store.order == Store::any_order;
    const bool multiplies = term.kind == Instruction::compute && term.primitive == Primitive::multiply;
    return sums && multiplies ? term.operands : SmallVector<size_t, 3>{store.value};
  }

  void emit_store(const Store& store) const {
    const DType dtype = kernel_.body[store.value].dtype;
    if (store.order == Store::scattered) return scatter(store, dtype);
    if (!store.combiner) return write(store, dtype, all_, at(store.value, all_));

    // As a matrix, with a row for each turn of the reduced loops.
    const Shape each_loop = range(0, std::ssize(kernel_.extents));
    const Shape order = joined({filter(each_loop, kernel_.reduced), filter(each_loop, ~kernel_.reduced)});
    const Turns turns =
        at_each_turn({0, pick(row_major_strides(kernel_.extents), order)}, pick(kernel_.extents, order));
    const int64_t columns = product(filter(kernel_.extents, ~kernel_.reduced));
    std::vector<Elements> matrices;
    for (const size_t source : sources_of(store)) matrices.push_back(at(source, turns));
    if (store.order == Store::any_order)
      return write(store, dtype, head(turns, columns), registers_.fold_rows(*store.combiner, matrices, columns));
    Elements& rows = matrices[0];
    for (int64_t i = columns; i < std::ssize(rows); i += columns) {
      const Elements totals =
          registers_.apply(*store.combiner, dtype, {part_of(rows, i - columns, columns), part_of(rows, i, columns)});
      std::ranges::copy(totals, rows.begin() + i);
    }
    write(store, dtype, turns, rows);
  }

  void write(const Store& store, DType dtype, const Turns& turns, const Elements& elements) const {
    const Turns places = addresses(store.address, turns);
    if (Elements* whole = operands_.registers(store.buffer, dtype)) {
      for (size_t i = 0; i < places.size(); ++i) whole->at(places[i]) = elements[i];
      return;
    }
    for_each_run(places, {}, [&](int64_t first, int64_t count) {
      registers_.store(pointer(operands_.memory(store.buffer), dtype, registers_.number(places[first])),
                       part_of(elements, first, count));
    });
  }

  void scatter(const Store& store, DType dtype) const {
    const Turns places = addresses(store.address, all_);
    const Elements indices = at(store.index, all_), updates = at(store.value, all_);
    for_each_run(places, indices, [&](int64_t first, int64_t count) {
      const Value index = index_at(indices, first);
      Builder& builder = *index.builder;
      builder.when(builder.to_scalar(bitcast(index, uint64) < store.index_limit), {}, [&] {
        LLVMValueRef row = pointer(operands_.memory(store.buffer), dtype, index * store.scale + places[first]);
        Elements update = part_of(updates, first, count);
        if (store.combiner != Primitive::select)
          update = registers_.apply(*store.combiner, dtype, {registers_.load(row, dtype, count), update});
        registers_.store(row, update);
        return Builder::State();
      });
    });
  }

  const Registers& registers_;
  const Kernel& kernel_;
  Operands& operands_;
  const Turns all_ = at_each_turn(row_major(kernel_.extents), kernel_.extents);
  std::vector<Result> results_;
};

}  // namespace

void emit_unrolled(const Registers& registers, const Kernel& kernel, Operands& operands) {
  Unroller(registers, kernel, operands).emit();
}

}  // namespace ramie::detail::cpu
