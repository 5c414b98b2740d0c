#include "compiler/fusion/group.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr size_t kMostFactors = 8;
constexpr int64_t kLeastTerms = 4096;
constexpr int64_t kLeastSide = 8;  // Of a matrix product that is worth storing its factors for.

/// A value of the old program that is a factor of every term of a sum, and its address as the sum's loops turn.
struct Factor {
  Var value;
  Shape steps;
  Mask loops;  ///< Those that move it.
};

/// A sum as loops around a product.
struct Sum {
  Shape extents;
  Mask reduced;
  std::vector<Factor> factors;
};

/// Looks through multiplications, and the views that show every element once or repeat it.
Sum analyse(const Program& program, const Dataflow& flow, const Node& reduction) {
  const Shape& shape = program.type(reduction.inputs[0]).shape;
  Group loops(shape, 0);
  const Group::Term whole = loops.ask(loops.cover(shape).value_or(Position()));
  std::vector<std::pair<Var, Group::Term>> found;
  for (const Var operand : reduction.inputs) found.emplace_back(operand, whole);
  for (size_t i = 0; i < found.size();) {
    const auto [value, term] = found[i];
    const Node* node = flow.producer(value);
    const Primitive primitive = node ? node->op.primitive : P::constant;
    std::optional<Position> shown;
    if (primitive == P::broadcast || primitive == P::reshape || primitive == P::transpose)
      shown = loops.through_view(term, node->op, program.type(node->inputs[0]).shape, program.type(value).shape);
    if (shown) {
      found[i] = {node->inputs[0], loops.ask(*shown)};
    } else if (primitive == P::multiply && found.size() < kMostFactors) {
      found[i].first = node->inputs[0];
      found.emplace_back(node->inputs[1], term);
    } else {
      ++i;
    }
  }

  Sum sum{loops.extents(), loops.loops_moving(loops.position(whole), reduction.op.as<attr::Reduce>().axes), {}};
  for (const auto& [value, term] : found) {
    const Shape steps = address_of(loops.position(term), program.type(value).shape, sum.extents.size()).steps;
    sum.factors.push_back({value, steps, mask_of(steps, [](int64_t step) { return step != 0; })});
  }
  return sum;
}

Shape listed(const Mask& loops) { return filter(range(0, std::ssize(loops)), loops); }
bool is_within(const Mask& part, const Mask& whole) { return !any(part & ~whole); }

Var converted(Rewriter& r, Var x, DType dtype) {
  return r.type(x).dtype == dtype ? x : r.emit({P::convert, attr::Cast{dtype}}, {x});
}

/// The product of some factors, with an axis for each of `loops`, in that order.
Var product_along(Rewriter& r, const Sum& sum, const std::vector<Factor>& factors, const Shape& loops, DType dtype) {
  Var total = kNoVar;
  for (const Factor& factor : factors) {
    Shape as_stored = loops;
    std::ranges::sort(as_stored, {}, [&](int64_t loop) { return std::pair{-factor.steps[loop], loop}; });
    Shape sizes;
    Shape axes;
    for (const int64_t loop : as_stored) sizes.push_back(factor.loops[loop] ? sum.extents[loop] : 1);
    for (const int64_t loop : loops) axes.push_back(std::ranges::find(as_stored, loop) - as_stored.begin());
    const Var x = r.broadcast(r.transpose(r.reshape(converted(r, r.renamed(factor.value), dtype), sizes), axes),
                              pick(sum.extents, loops));
    total = total == kNoVar ? x : r.emit({P::multiply}, {total, x});
  }
  return total;
}

Vars factored(bool may_widen, Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != P::reduce || op.as<attr::Reduce>().combiner != P::add || r.type(operands[0]).size() < kLeastTerms)
    return r.keep(op, operands);
  const Sum sum = analyse(r.old_program(), r.old_flow(), r.old_node());
  const auto turns = [&](const Mask& loops) { return product(filter(sum.extents, loops)); };

  // The factors must fall on two sides, each no larger than its largest factor.
  const auto by_size = [&](const Factor& factor) { return turns(factor.loops); };
  std::vector<Factor> left = sum.factors;
  const Mask a = std::ranges::max(left, {}, by_size).loops;
  const Mask is_right = mask_of(left, [&](const Factor& factor) { return !is_within(factor.loops, a); });
  if (!any(is_right)) return r.keep(op, operands);
  const std::vector<Factor> right = filter(left, is_right);
  left = filter(left, ~is_right);
  const Mask b = std::ranges::max(right, {}, by_size).loops;
  if (any(~(a | b)) || !std::ranges::all_of(right, [&](const Factor& factor) { return is_within(factor.loops, b); }))
    return r.keep(op, operands);

  const Mask batch = a & b & ~sum.reduced;
  const Mask inner = a & b & sum.reduced;
  const Mask rows = ~b & ~sum.reduced;
  const Mask columns = ~a & ~sum.reduced;
  const bool has_own_sums = any(sum.reduced & ~inner);
  if (!has_own_sums && std::min({turns(rows), turns(inner), turns(columns)}) < kLeastSide) return r.keep(op, operands);

  // Regrouped, the factors of one side can leave the range though no term does. Those of float32 cannot leave
  // float64's.
  const DType given = r.type(operands[0]).dtype;
  const bool regroups = is_floating(given) && (has_own_sums || sum.factors.size() > 2);
  if (regroups && (given == float64 || !may_widen)) return r.keep(op, operands);
  const DType dtype = regroups ? float64 : given;

  const auto matrices = [&](const std::vector<Factor>& factors, const Mask& own, const Mask& first,
                            const Mask& second) {
    const Shape kept = joined({listed(batch), listed(first), listed(second)});
    const Shape all = joined({kept, listed(own & sum.reduced & ~inner)});
    Var x = product_along(r, sum, factors, all, dtype);
    if (all != kept) x = r.keep({P::reduce, attr::Reduce{P::add, range(std::ssize(kept), std::ssize(all))}}, {x})[0];
    return r.reshape(x, {turns(batch), turns(first), turns(second)});
  };
  const Var result =
      converted(r, r.emit({P::matmul}, {matrices(left, a, rows, inner), matrices(right, b, inner, columns)}), given);
  const Shape order = joined({listed(batch), listed(rows), listed(columns)});

  return {r.reshape(r.transpose(r.reshape(result, pick(sum.extents, order)), sorting_order(order)),
                    r.old_program().type(r.old_node().outputs[0]).shape)};
}

}  // namespace

ProgramPtr factor_sums(const Program& program, const Target& target) {
  return Rewriter::rewrite(program, std::bind_front(factored, !target.accelerator));  // It may lack float64.
}

}  // namespace ramie::detail
