#include <cmath>
#include <map>

#include "compiler/budget/budget.h"
#include "compiler/fusion/dataflow.h"
#include "compiler/passes/passes.h"
#include "core/base/error.h"
#include "core/ir/prune.h"
#include "core/ir/type_rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// A scan's operands, in their three groups.
struct Operands {
  Operands(const attr::Scan& loop, const Vars& all)
      : constants(head(all, loop.constants)),
        carries(head(tail(all, loop.constants), loop.carries)),
        xs(tail(all, loop.constants + loop.carries)) {}

  Vars constants, carries, xs;
};

Operation with_length(Operation scan, int64_t length) {
  std::get<attr::Scan>(scan.attributes).length = length;
  return scan;
}

/// Adds a scan or, if it has one step, its body, in which there may be more scans to cut.
Vars add_scan(ProgramBuilder& out, const Operation& scan, Vars operands, SourceLocation where) {
  const auto& loop = scan.as<attr::Scan>();
  if (loop.length != 1) return out.add(scan, operands, where);
  const auto retype = [&](Vars values, size_t first, const auto& change) {
    for (size_t i = first; i < values.size(); ++i)
      values[i] = out.add({P::reshape, attr::NewShape{change(out.type(values[i])).shape}}, {values[i]}, where)[0];
    return values;
  };
  std::vector<Var> renamed(scan.program().var_count(), kNoVar);
  enter(renamed, scan.program().inputs(), retype(std::move(operands), loop.constants + loop.carries, unstacked));
  for (const Node& node : scan.program().nodes()) out.copy(node, renamed);
  return retype(look_up(renamed, scan.program().outputs()), loop.carries,
                [](const Type& type) { return stacked(type, 1); });
}

/// A length near the ideal one, which leaves no steps over if any does.
int64_t segment_length(int64_t steps, double ideal) {
  const int64_t wanted = std::clamp<int64_t>(std::llround(ideal), 1, steps);
  for (int64_t off = 0; off <= wanted / 2; ++off) {
    for (const int64_t length : {wanted - off, wanted + off}) {
      if (steps % length == 0) return length;
    }
  }
  return wanted;
}

/// A scan and the one that runs back over its stacks. The steps that the first takes first are cut into segments, and
/// the rest stay as they were.
class Pair {
 public:
  static std::optional<Pair> ending_at(const Dataflow& flow, const Node& backward, int depth, size_t& room) {
    const auto* loop = std::get_if<attr::Scan>(&backward.op.attributes);
    if (!loop || backward.op.program().has_places()) return {};
    for (const Var x : Operands(*loop, backward.inputs).xs) {
      const Node* forward = flow.producer(x);
      const auto* other = forward ? std::get_if<attr::Scan>(&forward->op.attributes) : nullptr;
      if (!other || other->length != loop->length || other->reverse == loop->reverse ||
          forward->op.program().has_places())
        continue;
      Pair pair(*forward, backward, depth);
      if (pair.choose_segments(room)) return pair;
    }
    return {};
  }

  const Node& forward() const { return *forward_; }

  Vars add_forward(ProgramBuilder& out, const Vars& operands) {
    const attr::Scan& loop = first();
    const Operands given(loop, operands);
    ProgramBuilder body;
    const Vars constants = inputs_for(body, out, given.constants, false);
    const Vars carries = inputs_for(body, out, given.carries, false);
    constants_ = given.constants;
    blocks_ = in_segments(out, given.xs);
    const Vars inner = body.add(with_length(forward_->op, length_),
                                concat(constants, carries, inputs_for(body, out, blocks_, true)), where());
    const Operation outer{
        P::scan, attr::Scan{loop.constants, loop.carries, count_, loop.reverse}, {body.finish(concat(inner, carries))}};
    const Vars segments = out.add(outer, concat(constants_, given.carries, blocks_), where());
    starts_ = tail(segments, inner.size());
    last_ = add_rest(out, forward_->op, constants_, head(segments, loop.carries), rest_of(out, given.xs));
    return concat(head(last_, loop.carries),
                  joined_up(out, tail(head(segments, inner.size()), loop.carries), tail(last_, loop.carries)));
  }

  Vars add_backward(ProgramBuilder& out, const Vars& operands) const {
    const auto& loop = backward_->op.as<attr::Scan>();
    const Operands given(loop, operands);
    const Vars others = filter(given.xs, ~is_stack_);
    const Vars last = add_rest(out, backward_->op, given.constants, given.carries,
                               spread(look_up(last_, stacks_), is_stack_, rest_of(out, others)));

    ProgramBuilder body;
    const Vars forward_constants = inputs_for(body, out, constants_, false);
    const Vars constants = inputs_for(body, out, given.constants, false);
    const Vars carries = inputs_for(body, out, given.carries, false);
    const Vars starts_and_blocks = inputs_for(body, out, concat(starts_, blocks_), true);
    const Vars other_blocks = in_segments(out, others);
    const Vars own = inputs_for(body, out, other_blocks, true);
    Operation again = with_length(forward_->op, length_);
    again.programs = {prune(again.program(), Effects::drop)};
    const Vars stacks = look_up(add_scan(body, again, concat(forward_constants, starts_and_blocks), where()), stacks_);
    ProgramPtr both = body.finish(add_scan(body, with_length(backward_->op, length_),
                                           concat(constants, carries, spread(stacks, is_stack_, own)), where()));
    if (size_t no_room = 0; depth_ > 1) both = segment_scans(*prune(*simplify(*both)), depth_ - 1, no_room);

    const Operation outer{
        P::scan, attr::Scan{constants_.size() + loop.constants, loop.carries, count_, loop.reverse}, {both}};
    const Vars segments = out.add(
        outer, concat(constants_, given.constants, head(last, loop.carries), starts_, blocks_, other_blocks), where());
    return concat(head(segments, loop.carries), joined_up(out, tail(segments, loop.carries), tail(last, loop.carries)));
  }

 private:
  Pair(const Node& forward, const Node& backward, int depth) : forward_(&forward), backward_(&backward), depth_(depth) {
    for (const Var x : Operands(backward.op.as<attr::Scan>(), backward.inputs).xs) {
      const Var* found = std::find(forward.outputs.begin() + first().carries, forward.outputs.end(), x);
      is_stack_.push_back(found != forward.outputs.end());
      if (is_stack_.back()) stacks_.push_back(static_cast<Var>(found - forward.outputs.begin()));
    }
  }

  const attr::Scan& first() const { return forward_->op.as<attr::Scan>(); }
  SourceLocation where() const { return forward_->where; }
  int64_t rest() const { return first().length - count_ * length_; }

  /// False if there is nothing to gain.
  bool choose_segments(size_t& room) {
    const Program& body = forward_->op.program();
    const auto bytes_of = [&](const Vars& vars) {
      size_t total = 0;
      for (const Var var : vars) total += body.type(var).bytes();
      return std::max<size_t>(total, 1);
    };
    const size_t stacked = bytes_of(look_up(body.outputs(), stacks_));
    const size_t carried = bytes_of(head(body.outputs(), first().carries));
    const int64_t plain = std::min<int64_t>(first().length, static_cast<int64_t>(room / stacked));
    room -= plain * stacked;
    const int64_t steps = first().length - plain;
    if (steps < 2) return false;
    // Memory is least where the starts of the segments take as much as one segment does.
    const double ratio = static_cast<double>(stacked) / static_cast<double>(carried);
    length_ = segment_length(
        steps, static_cast<double>(steps) / std::pow(static_cast<double>(steps) * ratio, 1.0 / (depth_ + 1)));
    count_ = steps / length_;
    return count_ * carried + length_ * stacked < count_ * length_ * stacked;
  }

  static Vars inputs_for(ProgramBuilder& body, const ProgramBuilder& out, const Vars& vars, bool are_sliced) {
    Vars inputs;
    for (const Var var : vars) inputs.push_back(body.input(are_sliced ? unstacked(out.type(var)) : out.type(var)));
    return inputs;
  }

  Var window(ProgramBuilder& out, Var x, int64_t start, int64_t steps) const {
    const Shape shape = out.type(x).shape;
    const attr::Slice slice{with_entry(Shape(shape.size(), 0), 0, start), with_entry(shape, 0, steps),
                            Shape(shape.size(), 1)};
    return out.add({P::slice, slice}, {x}, where())[0];
  }

  Vars in_segments(ProgramBuilder& out, Vars xs) const {
    for (Var& x : xs) {
      const Shape shape = with_inserted(with_entry(out.type(x).shape, 0, length_), 0, count_);
      x = out.add({P::reshape, attr::NewShape{shape}}, {window(out, x, first().reverse ? rest() : 0, count_ * length_)},
                  where())[0];
    }
    return xs;
  }

  Vars rest_of(ProgramBuilder& out, Vars xs) const {
    for (Var& x : xs) x = window(out, x, first().reverse ? 0 : count_ * length_, rest());
    return xs;
  }

  /// With no steps left, the carries go straight on, so that the scan is dead.
  Vars add_rest(ProgramBuilder& out, const Operation& scan, const Vars& constants, const Vars& carries,
                const Vars& xs) const {
    Operation op = with_length(scan, rest());
    if (rest() == 0) op.programs = {prune(op.program(), Effects::drop)};
    const Vars results = out.add(op, concat(constants, carries, xs), where());
    return rest() == 0 ? concat(carries, tail(results, carries.size())) : results;
  }

  Vars joined_up(ProgramBuilder& out, Vars segments, const Vars& last) const {
    for (size_t i = 0; i < segments.size(); ++i) {
      const Shape shape = with_entry(out.type(last[i]).shape, 0, count_ * length_);
      const Var most = out.add({P::reshape, attr::NewShape{shape}}, {segments[i]}, where())[0];
      const Vars parts = first().reverse ? Vars{last[i], most} : Vars{most, last[i]};
      segments[i] = out.add({P::concatenate, attr::Concatenate{0}}, parts, where())[0];
    }
    return segments;
  }

  const Node* forward_;
  const Node* backward_;
  int depth_;
  Mask is_stack_;  ///< Which of the second's xs the first stacks,
  Vars stacks_;    ///< and as which of its results.
  int64_t count_ = 0;
  int64_t length_ = 0;
  Vars constants_, blocks_, starts_, last_;  ///< Of the first, in the new program.
};

}  // namespace

ProgramPtr segment_scans(const Program& program, int depth, size_t& room) {
  const Dataflow flow(program);
  std::map<const Node*, std::shared_ptr<Pair>> pairs;
  for (const Node& node : program.nodes()) {
    const std::optional<Pair> pair = Pair::ending_at(flow, node, depth, room);
    if (pair && !pairs.contains(&pair->forward()))
      pairs[&node] = pairs[&pair->forward()] = std::make_shared<Pair>(*pair);
  }

  ProgramBuilder out;
  std::vector<Var> renamed = out.inputs_like(program);
  for (const Node& node : program.nodes()) {
    const auto found = pairs.find(&node);
    if (found == pairs.end()) {
      Node same = node;
      for (ProgramPtr& inner : same.op.programs) {
        if (inner->uses(P::scan) && node.op.primitive != P::compute_on) inner = segment_scans(*inner, depth, room);
      }
      out.copy(same, renamed);
      continue;
    }
    Pair& pair = *found->second;
    const Vars operands = look_up(renamed, node.inputs);
    enter(renamed, node.outputs,
          &node == &pair.forward() ? pair.add_forward(out, operands) : pair.add_backward(out, operands));
  }
  return prune(*out.finish(look_up(renamed, program.outputs())));
}

}  // namespace ramie::detail
