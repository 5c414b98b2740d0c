#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLeastPairedSide = 32;  // Of a product that repays the pairing.

bool was_bfloat16(const Dataflow& flow, Var old) {
  const Node* node = flow.producer(old);
  while (node && is_view(node->op.primitive)) node = flow.producer(node->inputs[0]);
  return node && node->op.primitive == P::convert && flow.program().type(node->inputs[0]).dtype == bfloat16;
}

/// Any pairs will do if both factors have the same, so the two halves of the axis are paired, which needs no strides.
Var paired(Rewriter& r, Var x, int64_t axis) {
  const Shape whole = r.type(x).shape;
  const Shape none(whole.size(), 0);
  const Shape half = with_entry(whole, axis, ceil_div(whole[axis], 2));
  if (whole[axis] % 2 == 1) x = r.emit({P::pad, attr::Pad{none, with_entry(none, axis, 1)}}, {x});
  const auto bits_from = [&](int64_t first) {
    const attr::Slice window{with_entry(none, axis, first), half, Shape(whole.size(), 1)};
    return r.emit({P::bitcast, attr::Cast{uint32}}, {r.emit({P::slice, window}, {x})});
  };
  const Var low = r.emit({P::right_shift}, {bits_from(0), r.filled(Scalar::of(16U), half)});
  return r.emit({P::bitcast, attr::Cast{float32}}, {r.emit({P::bitwise_or}, {low, bits_from(half[axis])})});
}

Vars in_pairs(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != P::matmul || r.type(operands[0]).dtype != float32) return r.keep(op, operands);
  const Shape left = r.type(operands[0]).shape;
  const int64_t last = std::ssize(left) - 1;
  if (std::min({left[last - 1], left[last], r.type(operands[1]).shape[last]}) < kLeastPairedSide ||
      !std::ranges::all_of(r.old_node().inputs, [&](Var old) { return was_bfloat16(r.old_flow(), old); }))
    return r.keep(op, operands);
  return r.keep({P::matmul, attr::Pairs{}}, {paired(r, operands[0], last), paired(r, operands[1], last - 1)});
}

}  // namespace

ProgramPtr pair_halves(const Program& program, const Target& target) {
  return Rewriter::rewrite(program, target.multiplies_pairs ? Rewriter::Rule(in_pairs) : &Rewriter::keep);
}

}  // namespace ramie::detail
