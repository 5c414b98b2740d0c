#include "compiler/loops/kernel.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLeastBatchedSteps = 8, kMostBatchedSteps = 1024;
constexpr int64_t kMostStepsUncut = 1 << 16;  // Where the length has no divisor to cut it by.
constexpr int64_t kLargestBatched = 48;       // Elements. More fill the vectors within a step.
constexpr int64_t kWorthALoad = 16;           // Operations.

/// The same operation on operands with one more axis in front, unless it has no such form.
std::optional<Operation> for_each_step(Operation op, int64_t steps) {
  const auto shift = [](Shape& axes) { std::ranges::for_each(axes, [](int64_t& axis) { ++axis; }); };
  const auto prepend = [](Shape& list, int64_t first) { list.insert(list.begin(), first); };
  if (is_elementwise(op.primitive)) return op.primitive == P::budget ? std::nullopt : std::optional(op);
  if (auto* view = std::get_if<attr::NewShape>(&op.attributes)) {
    prepend(view->shape, steps);
  } else if (auto* order = std::get_if<attr::Axes>(&op.attributes)) {
    shift(order->axes);
    if (op.primitive == P::transpose) prepend(order->axes, 0);
  } else if (auto* slice = std::get_if<attr::Slice>(&op.attributes)) {
    prepend(slice->start, 0), prepend(slice->shape, steps), prepend(slice->step, 1);
  } else if (auto* pad = std::get_if<attr::Pad>(&op.attributes)) {
    prepend(pad->low, 0), prepend(pad->high, 0);
  } else if (auto* reduce = std::get_if<attr::Reduce>(&op.attributes)) {
    shift(reduce->axes);
  } else if (auto* join = std::get_if<attr::Concatenate>(&op.attributes)) {
    ++join->axis;
  } else {
    return {};
  }
  return op;
}

/// Finds what a scan's body computes without its state. A carry such as a counter or a key, which needs no other
/// kind, is no state: a small loop can run ahead and list its values.
class StepBatcher {
 public:
  explicit StepBatcher(const Operation& scan)
      : body_(scan.program()), loop_(scan.as<attr::Scan>()), runs_ahead_(loop_.carries) {
    for (size_t i = 0; i < loop_.carries; ++i)
      runs_ahead_[i] = is_integer(body_.type(carry(i)).dtype) && body_.type(carry(i)).size() <= kLargestBatched;
    for (Mask before; before != runs_ahead_ || kinds_.empty();) {
      classify();
      before = runs_ahead_;
      for (size_t i = 0; i < loop_.carries; ++i) runs_ahead_[i] = before[i] && kinds_[body_.outputs()[i]] != stateful;
    }
  }

  /// Whether there is hard work beyond what those carries need, which stays sequential.
  bool pays() const {
    Mask is_sequential(body_.var_count());
    for (const Var next : filter(head(body_.outputs(), loop_.carries), runs_ahead_)) is_sequential[next] = true;
    for (size_t i = body_.nodes().size(); i-- > 0;) {
      const Node& node = body_.nodes()[i];
      if (node.outputs.size() != 1 || kinds_[node.outputs[0]] != batched) continue;
      if (!is_sequential[node.outputs[0]] && cost_of(node.op.primitive) >= kWorthALoad) return true;
      for (const Var input : node.inputs) is_sequential[input] = is_sequential[input] || is_sequential[node.outputs[0]];
    }
    return false;
  }

  /// The results of so many steps.
  Vars write(Rewriter& r, const Vars& operands, int64_t steps) const {
    attr::Scan loop = loop_;
    loop.length = steps;
    std::vector<Var> outside(body_.var_count(), kNoVar);
    enter(outside, body_.inputs(), operands);
    Vars lifted = filter(head(tail(body_.inputs(), loop.constants), loop.carries), runs_ahead_);
    Vars ahead;
    if (!lifted.empty()) ahead = r.keep({P::scan, loop, {body_ahead(lifted)}}, operands);
    enter(outside, lifted, tail(ahead, ahead.size() - lifted.size()));

    std::vector<int64_t> costs(body_.var_count());
    for (const Node& node : body_.nodes()) {
      if (node.outputs.size() != 1 || kinds_[node.outputs[0]] == stateful) continue;
      const Var value = node.outputs[0];
      r.blame(node.where);
      outside[value] = compute_outside(r, node, outside, steps);
      if (kinds_[value] == invariant) continue;
      for (const Var input : node.inputs) costs[value] = std::max(costs[value], costs[input]);
      if (is_view(node.op.primitive)) continue;
      costs[value] += cost_of(node.op.primitive);
      if (costs[value] >= kWorthALoad) lifted.push_back(value);
    }
    r.blame(r.old_node().where);
    Vars results = r.keep({P::scan, loop, {body_behind(lifted)}}, concat(operands, look_up(outside, lifted)));
    for (size_t i = 0; i < loop.carries; ++i) results[i] = runs_ahead_[i] ? ahead[i] : results[i];
    return results;
  }

 private:
  enum Kind : unsigned char { invariant, batched, stateful };

  Var carry(size_t i) const { return body_.inputs()[loop_.constants + i]; }

  void classify() {
    kinds_.assign(body_.var_count(), batched);
    for (const Var constant : head(body_.inputs(), loop_.constants)) kinds_[constant] = invariant;
    for (size_t i = 0; i < loop_.carries; ++i) kinds_[carry(i)] = runs_ahead_[i] ? batched : stateful;
    const auto is_large = [&](Var value) { return body_.type(value).size() > kLargestBatched; };
    for (const Var input : tail(body_.inputs(), loop_.constants)) {
      if (is_large(input) || body_.type(input).on_host()) kinds_[input] = stateful;
    }
    for (const Node& node : body_.nodes()) {
      const bool is_source = node.op.primitive == P::constant || node.op.primitive == P::iota;
      Kind kind = is_source || for_each_step(node.op, 1) ? invariant : stateful;
      for (const Var input : node.inputs) kind = std::max(kind, kinds_[input]);
      for (const Var value : node.outputs) kinds_[value] = kind == batched && is_large(value) ? stateful : kind;
    }
  }

  Var compute_outside(Rewriter& r, const Node& node, const std::vector<Var>& outside, int64_t steps) const {
    Vars operands = look_up(outside, node.inputs);
    if (kinds_[node.outputs[0]] == invariant) return r.keep(node.op, operands)[0];
    for (size_t i = 0; i < operands.size(); ++i) {
      const Shape& shape = body_.type(node.inputs[i]).shape;
      if (kinds_[node.inputs[i]] == invariant) operands[i] = r.broadcast(operands[i], with_inserted(shape, 0, steps));
      if (node.op.primitive != P::broadcast) continue;
      const Shape ones(body_.type(node.outputs[0]).rank() - shape.size(), 1);
      operands[i] = r.reshape(operands[i], joined({Shape{steps}, ones, shape}));
    }
    return r.keep(for_each_step(node.op, steps).value_or(node.op), operands)[0];
  }

  /// It steps only the carries that run ahead, and stacks them.
  ProgramPtr body_ahead(const Vars& stacked) const {
    ProgramBuilder builder;
    std::vector<Var> inside = builder.inputs_like(body_);
    for (const Node& node : body_.nodes()) {
      if (node.outputs.size() == 1 && kinds_[node.outputs[0]] != stateful) builder.copy(node, inside);
    }
    Vars outputs;
    for (size_t i = 0; i < loop_.carries; ++i) outputs.push_back(runs_ahead_[i] ? body_.outputs()[i] : carry(i));
    return builder.finish(look_up(inside, concat(outputs, stacked)));
  }

  /// It takes the lifted values as more slices. Those that it then does not use are left for `prune`.
  ProgramPtr body_behind(const Vars& lifted) const {
    ProgramBuilder builder;
    std::vector<Var> inside = builder.inputs_like(body_);
    const Vars carries = look_up(inside, tail(body_.inputs(), loop_.constants));
    for (const Var value : lifted) inside[value] = builder.input(body_.type(value));
    for (const Node& node : body_.nodes()) {
      if (node.outputs.size() != 1 || inside[node.outputs[0]] == kNoVar) builder.copy(node, inside);
    }
    Vars outputs = look_up(inside, body_.outputs());
    for (size_t i = 0; i < loop_.carries; ++i) outputs[i] = runs_ahead_[i] ? carries[i] : outputs[i];
    return builder.finish(outputs);
  }

  const Program& body_;
  const attr::Scan& loop_;
  Mask runs_ahead_;
  std::vector<Kind> kinds_;
};

Vars with_steps_batched(Rewriter& r, const Operation& op, const Vars& operands) {
  const auto* loop = std::get_if<attr::Scan>(&op.attributes);
  if (!loop || loop->length < kLeastBatchedSteps || op.program().has_places() || op.uses(P::extension))
    return r.keep(op, operands);
  const StepBatcher batcher(op);
  if (!batcher.pays()) return r.keep(op, operands);

  // A long loop goes a batch at a time, so that it takes no more memory.
  int64_t steps = std::min(loop->length, kMostBatchedSteps);
  while (loop->length % steps != 0) --steps;
  if (steps == loop->length || steps < kLeastBatchedSteps)
    return loop->length > kMostStepsUncut ? r.keep(op, operands) : batcher.write(r, operands, loop->length);
  attr::Scan outer = *loop;
  outer.length /= steps;
  Vars cut = operands;
  Types types = op.program().input_types();
  for (size_t i = loop->constants + loop->carries; i < cut.size(); ++i) {
    types[i].shape = with_inserted(types[i].shape, 0, steps);
    cut[i] = r.reshape(cut[i], with_inserted(types[i].shape, 0, outer.length));
  }
  const ProgramPtr batch =
      r.subprogram(types, [&](Rewriter& inner, const Vars& inputs) { return batcher.write(inner, inputs, steps); });
  Vars results = r.keep({P::scan, outer, {batch}}, cut);
  for (size_t i = loop->carries; i < results.size(); ++i)
    results[i] = r.reshape(results[i], with_entry(part(r.type(results[i]).shape, 1), 0, loop->length));
  return results;
}

}  // namespace

ProgramPtr batch_steps(const Program& program, const Target& /*target*/) {
  return program.uses(P::scan) ? Rewriter::rewrite(program, with_steps_batched) : program.shared_from_this();
}

}  // namespace ramie::detail
