#include "compiler/fusion/group.h"

namespace ramie::detail {
namespace {

/// Whether the store can go to the buffer's memory: all loads from it are of the element about to be written.
bool can_overwrite(const Kernel& kernel, size_t buffer, const Store& store) {
  return !store.combiner && std::ranges::all_of(kernel.body, [&](const Instruction& load) {
    return load.kind != Instruction::load || load.buffer != buffer ||
           (load.operands.empty() && load.address == store.address &&
            itemsize(load.dtype) == itemsize(kernel.body[store.value].dtype));
  });
}

}  // namespace

Group::Group(const Shape& shape, size_t order) : order_(order) {
  std::ranges::copy_if(shape, std::back_inserter(extents_), [](int64_t size) { return size != 1; });
  reduced_.resize(extents_.size());
}

template <class Attempt>
std::optional<Position> Group::splitting_as_needed(const Attempt& attempt) {
  while (true) {
    Mapping mapping = attempt();
    if (auto* position = std::get_if<Position>(&mapping)) return std::move(*position);
    if (!std::holds_alternative<LoopSplit>(mapping)) return {};
    split(std::get<LoopSplit>(mapping));
  }
}

void Group::split(LoopSplit how) {
  const auto widen = [&](Affine& affine) {
    if (!affine.steps.empty()) affine.steps.insert(affine.steps.begin() + how.loop, affine.steps[how.loop] * how.inner);
  };
  for (Entry& term : terms_) {
    std::ranges::for_each(term.position, widen);
    widen(term.instruction.address);
  }
  extents_.insert(extents_.begin() + how.loop, extents_[how.loop] / how.inner);
  extents_[how.loop + 1] = how.inner;
  reduced_.insert(reduced_.begin() + static_cast<int64_t>(how.loop), static_cast<bool>(reduced_[how.loop]));
}

std::optional<Position> Group::cover(const Shape& shape) {
  if (product(shape) != product(extents_)) return {};
  return splitting_as_needed([&] { return position_at(row_major(extents_), shape, extents_); });
}

bool Group::is_covered(Term term, const Shape& shape) const {
  if (product(shape) != product(extents_)) return false;
  const Mapping covering = position_at(row_major(extents_), shape, extents_);
  return std::holds_alternative<Position>(covering) && std::get<Position>(covering) == position(term);
}

int64_t Group::turns_within(Term term, const Shape& shape) const {
  int64_t turns = product(extents_);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t span = position(term)[axis].greatest(extents_) - position(term)[axis].least(extents_) + 1;
    if (span > shape[axis]) turns = ceil_div(turns, span) * shape[axis];
  }
  return turns;
}

std::optional<Position> Group::through_view(Term term, const Operation& view, const Shape& operand,
                                            const Shape& result) {
  return splitting_as_needed([&] { return detail::through_view(view, operand, result, position(term), extents_); });
}

Group::Term Group::ask(Position position) {
  terms_.push_back({std::move(position)});
  return terms_.size() - 1;
}

Group::Term Group::add(Instruction instruction) {
  terms_.push_back({{}, std::move(instruction)});
  return terms_.size() - 1;
}

Instruction Group::load(Var value, const Type& type, const Affine& address, std::optional<Term> index,
                        int64_t index_limit, int64_t scale) const {
  Instruction load{.kind = Instruction::load, .dtype = type.dtype, .address = address, .buffer = value, .scale = scale};
  if (index) load.operands = {*index};
  load.index_limit = index_limit;
  const int64_t reach = index ? (index_limit - 1) * scale : 0;
  if (address.least(extents_) + std::min<int64_t>(reach, 0) < 0 ||
      address.greatest(extents_) + std::max<int64_t>(reach, 0) >= type.size()) {
    load.bound = type.size();
  }
  return load;
}

void Group::note(const Node& node) {
  note_op(node, ops_);
  if (!main_node_ || (is_fusible(*main_node_) && cost_of(node.op.primitive) > cost_of(main_node_->op.primitive)))
    main_node_ = &node;
}

void Group::store(Var value, Term term) { results_.push_back({value, term, {}}); }

Mask Group::loops_moving(const Position& position, const Shape& axes) const {
  Mask loops(extents_.size());
  for (const int64_t axis : axes) loops = loops | mask_of(position[axis].steps, [](int64_t step) { return step != 0; });
  return loops;
}

bool Group::can_reduce(const Position& position, const Shape& axes) const {
  const bool reduces = std::ranges::any_of(results_, [](const Result& result) { return result.combiner.has_value(); });
  return !reduces || reduced_ == loops_moving(position, axes);
}

void Group::store_reduced(Var value, Term term, const attr::Reduce& how) {
  reduced_ = loops_moving(position(term), how.axes);
  results_.push_back({value, term, how.combiner});
}

void Group::store_running(Var value, const Shape& shape, Term term, const attr::Cumulative& how) {
  store_reduced(value, term, {how.combiner, {how.axis}});
  ordered_ = {{.order = Store::running}, term, shape};
}

void Group::store_scattered(Var value, Var initial, const Shape& shape, Term update, Term index,
                            const attr::Scatter& how) {
  const Position at = position(update);
  const int64_t after_picks = how.axis + std::ssize(at) - std::ssize(shape) + 1;
  store_reduced(value, update, {how.combiner, range(how.axis, after_picks)});
  const Store store{.order = Store::scattered,
                    .index = index,
                    .scale = row_major_strides(shape)[how.axis],
                    .index_limit = shape[how.axis]};
  ordered_ = {store, ask(concat(head(at, how.axis), Position{zero()}, tail(at, after_picks))), shape, initial};
}

void Group::finish_ordered(Task& task, Store& store, size_t index) const {
  const Ordered& how = ordered_.value();
  store.address = address_of(position(how.place), how.shape, extents_.size());
  store.order = how.store.order;
  if (store.order != Store::scattered) return;
  store.index = index;
  store.scale = how.store.scale;
  store.index_limit = how.store.index_limit;
  if (std::ranges::count(task.reads, how.initial) == 0) task.in_place.emplace_back(how.initial, task.writes[0]);
  task.reads.push_back(how.initial);
  task.updates = true;
}

Task Group::finish() const {
  Task task{.ops = {ops_.rbegin(), ops_.rend()}};
  if (main_node_) task.where = main_node_->where;
  Kernel kernel{extents_, reduced_};
  constexpr size_t kUnplaced = SIZE_MAX;
  std::vector<size_t> placed(terms_.size(), kUnplaced);
  const auto place = [&](const auto& self, Term term) -> size_t {
    while (const std::optional<Term> same = terms_[term].same_as) term = *same;
    if (placed[term] != kUnplaced) return placed[term];
    Instruction instruction = terms_[term].instruction;
    for (size_t& operand : instruction.operands) operand = self(self, operand);
    if (instruction.kind == Instruction::load) {
      const auto value = static_cast<Var>(instruction.buffer);
      instruction.buffer = std::ranges::find(task.reads, value) - task.reads.begin();
      if (instruction.buffer == task.reads.size()) task.reads.push_back(value);
    }
    kernel.body.push_back(std::move(instruction));
    return placed[term] = kernel.body.size() - 1;
  };
  const bool scatters = ordered_ && ordered_->store.order == Store::scattered;
  const size_t index = scatters ? place(place, ordered_->store.index) : 0;
  for (const Result& result : results_) place(place, result.term);
  for (const Result& result : results_) {
    kernel.stores.push_back({task.reads.size() + task.writes.size(), place(place, result.term),
                             row_major(extents_, result.combiner ? ~reduced_ : Mask()), result.combiner});
    task.writes.push_back(result.value);
  }
  for (size_t write = 0; write < task.writes.size(); ++write) {
    for (size_t read = 0; read < task.reads.size(); ++read) {
      if (can_overwrite(kernel, read, kernel.stores[write]))
        task.in_place.emplace_back(task.reads[read], task.writes[write]);
    }
  }
  if (ordered_) finish_ordered(task, kernel.stores[0], index);
  kernel.merge_loops();
  task.kernel = std::move(kernel);
  return task;
}

}  // namespace ramie::detail
