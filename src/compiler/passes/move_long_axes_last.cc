#include "compiler/passes/layouts.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

// A node that moves is computed on transposed operands, and its result is transposed back. Those are only views, and
// `simplify` cancels them between neighbours.

namespace ramie::detail {
namespace {

using P = Primitive;
/// For each of a program's inputs or outputs. An empty one changes nothing.
using Orders = std::vector<Shape>;

Var in_order(Rewriter& r, Var x, const Shape& order) { return order.empty() ? x : r.transpose(x, order); }
Var from_order(Rewriter& r, Var x, const Shape& order) { return in_order(r, x, inverse_permutation(order)); }
Shape order_or_none(const Shape& shape) { return better_order(shape).value_or(Shape()); }

/// The same order, for a stack of such values.
Shape for_stack(Shape order) {
  for (int64_t& axis : order) ++axis;
  return order.empty() ? order : with_inserted(order, 0, 0);
}

/// A program that takes and gives its values in those orders. `visit` writes each of its nodes.
ProgramPtr with_orders(const Program& program, const Orders& inputs, const Orders& outputs,
                       FunctionRef<Vars(Rewriter&, const Node&, const Vars&)> visit) {
  Types types = program.input_types();
  for (size_t i = 0; i < inputs.size(); ++i)
    types[i].shape = inputs[i].empty() ? types[i].shape : pick(types[i].shape, inputs[i]);
  return Rewriter::build(types, [&](Rewriter& r, Vars given) {
    for (size_t i = 0; i < inputs.size(); ++i) given[i] = from_order(r, given[i], inputs[i]);
    std::vector<Var> renamed(program.var_count(), kNoVar);
    enter(renamed, program.inputs(), given);
    for (const Node& node : program.nodes()) {
      r.blame(node.where);
      enter(renamed, node.outputs, visit(r, node, look_up(renamed, node.inputs)));
    }
    Vars results = look_up(renamed, program.outputs());
    for (size_t i = 0; i < outputs.size(); ++i) results[i] = in_order(r, results[i], outputs[i]);
    return results;
  });
}

/// An operand of a node that moves. One that lies the other way is copied, without its repeats.
Var moved_operand(Rewriter& r, Layouts& layouts, Var old, Var x, const Shape& order) {
  const StridedView view = layouts.view_of(old);
  if (layouts.is_laid_out(view.source) || std::abs(view.strides[order.back()]) <= 1) return r.transpose(x, order);
  const Shape shape = r.type(x).shape;
  attr::Slice distinct{Shape(shape.size(), 0), shape, Shape(shape.size(), 1)};
  for (size_t axis = 0; axis < shape.size(); ++axis) distinct.shape[axis] = view.strides[axis] == 0 ? 1 : shape[axis];
  const Var copy = r.emit({P::materialize}, {r.transpose(r.emit({P::slice, distinct}, {x}), order)});
  return r.broadcast(copy, pick(shape, order));
}

Var moved_node(Rewriter& r, Layouts& layouts, const Node& node, Vars operands, Shape order) {
  Operation op = node.op;
  if (op.primitive == P::gather)  // Its loads go a lane at a time anyway, so it makes the copy itself.
    return from_order(r, r.emit({P::materialize}, {r.transpose(r.emit(op, operands), order)}), order);
  for (size_t i = 0; i < operands.size(); ++i) {
    const int64_t rank = r.type(operands[i]).rank();
    if (op.primitive == P::scatter && i == 1) continue;
    const Shape own = with_inserted(other_axes(rank, Shape{order.back()}), rank - 1, order.back());
    operands[i] = moved_operand(r, layouts, node.inputs[i], operands[i], own);
  }
  const Shape places = inverse_permutation(order);
  if (auto* pad = std::get_if<attr::Pad>(&op.attributes)) *pad = {pick(pad->low, order), pick(pad->high, order)};
  if (auto* join = std::get_if<attr::Concatenate>(&op.attributes)) join->axis = places[join->axis];
  if (auto* running = std::get_if<attr::Cumulative>(&op.attributes)) running->axis = places[running->axis];
  if (auto* scatter = std::get_if<attr::Scatter>(&op.attributes)) scatter->axis = places[scatter->axis];
  if (auto* reduce = std::get_if<attr::Reduce>(&op.attributes)) {
    const Mask reduced = mask_of(order, [&](int64_t axis) { return contains(reduce->axes, axis); });
    reduce->axes = filter(range(0, std::ssize(order)), reduced);
    order = inverse_permutation(sorting_order(filter(order, ~reduced)));
  }
  return from_order(r, r.emit(op, operands), order);
}

class AxisMover {
 public:
  struct Moved {
    ProgramPtr program;
    Orders inputs, outputs;
  };

  explicit AxisMover(int64_t lanes) : lanes_(lanes) {}

  /// The inputs that have a `given` order come in that one.
  Moved run(const Program& whole, const LoopBorder& border = {}, Orders given = {}) const {
    // Loops choose first, and their choices show as views around them.
    std::vector<int64_t> scans_over(whole.var_count());
    for (const Node& node : whole.nodes()) {
      const auto* scan = std::get_if<attr::Scan>(&node.op.attributes);
      if (!scan || scan->runs > 0) continue;
      for (const Var stack : tail(node.inputs, scan->constants + scan->carries)) ++scans_over[stack];
    }
    const Dataflow flow(whole);
    const ProgramPtr program = with_orders(whole, given, {}, [&](Rewriter& r, const Node& node, const Vars& operands) {
      const auto is_only_scanned = [&](Var value) { return std::cmp_equal(scans_over[value], flow.use_count(value)); };
      return with_programs_moved(r, node.op, operands, mask_of(node.outputs, is_only_scanned));
    });

    Layouts layouts(*program, border, lanes_);
    Orders inputs(program->inputs().size()), outputs(program->outputs().size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Var output = program->outputs()[i];
      const Shape order = order_or_none(program->type(output).shape);
      if (i < border.carries && layouts.moves(program->inputs()[border.constants + i]))
        inputs[border.constants + i] = outputs[i] = order;
      else if (i >= border.carries && i < border.free_outputs.size() && border.free_outputs[i] &&
               layouts.moves(layouts.view_of(output).source))
        outputs[i] = order;
    }
    const auto move = [&](Rewriter& r, const Node& node, const Vars& operands) -> Vars {
      if (node.outputs.size() != 1 || !layouts.moves(node.outputs[0])) return r.keep(node.op, operands);
      return {moved_node(r, layouts, node, operands, order_or_none(working_shape(*program, node)))};
    };
    given.resize(inputs.size());
    for (size_t i = border.constants; i < border.constants + border.carries; ++i) given[i] = inputs[i];
    return {with_orders(*program, inputs, outputs, move), given, outputs};
  }

 private:
  /// A stack changes its order only between two scans, since a copy of it would take too much memory.
  Vars with_programs_moved(Rewriter& r, Operation op, Vars operands, const Mask& is_only_scanned) const {
    const auto* scan = std::get_if<attr::Scan>(&op.attributes);
    const auto* loop = std::get_if<attr::While>(&op.attributes);
    if (!loop && (!scan || scan->runs > 0)) {
      for (ProgramPtr& inner : op.programs) inner = run(*inner, {scan ? scan->constants : 0}).program;
      return r.keep(op, operands);
    }
    const Program& body = *op.programs.back();
    const LoopBorder border = scan ? LoopBorder{scan->constants, scan->carries, is_only_scanned}
                                   : LoopBorder{loop->constants, body.outputs().size()};
    const size_t first_stack = border.constants + border.carries;
    Orders given(operands.size());
    for (size_t i = first_stack; i < operands.size(); ++i) {
      const Shape order = order_or_none(body.type(body.inputs()[i]).shape);
      const Node* view = r.made_by(operands[i], P::transpose);
      if (view && view->op.as<attr::Axes>().axes == inverse_permutation(for_stack(order))) given[i] = order;
    }
    const auto [moved, inputs, outputs] = run(body, border, given);
    if (loop) op.programs[0] = run(op.program(), {}, inputs).program;
    op.programs.back() = moved;
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i] = in_order(r, operands[i], i < first_stack ? inputs[i] : for_stack(inputs[i]));
    Vars results = r.keep(op, operands);
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = from_order(r, results[i], i < border.carries ? outputs[i] : for_stack(outputs[i]));
    return results;
  }

  int64_t lanes_;
};

}  // namespace

ProgramPtr move_long_axes_last(const Program& program, const Target& target) {
  return AxisMover(target.vector_bytes / static_cast<int64_t>(sizeof(float))).run(program).program;
}

}  // namespace ramie::detail
