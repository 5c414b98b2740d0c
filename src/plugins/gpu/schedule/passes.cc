#include "compiler/passes/rewriter.h"
#include "core/ir/prune.h"
#include "plugins/gpu/schedule/scheduler.h"

// Rewrites that give a GPU independent items where the program has none.

namespace ramie::detail::gpu {
namespace {

using P = Primitive;

constexpr int64_t kSmallScatter = 1 << 14, kLargestDenseScatter = 1 << 25, kMostDenseRows = 128;
constexpr int64_t kCumulativeBlock = 32;
constexpr int64_t kLeastDelayedRows = 8, kLeastDelayedTerms = 256, kMostDelayedBytes = 32 << 20;

Var sliced(Rewriter& r, Var x, int64_t axis, int64_t start, int64_t size) {
  const Shape shape = r.type(x).shape;
  const attr::Slice window{with_entry(Shape(shape.size(), 0), axis, start), with_entry(shape, axis, size),
                           Shape(shape.size(), 1)};
  return r.emit({P::slice, window}, {x});
}

/// The half-precision value that x shows as float32, if there is one.
std::optional<Var> unwidened(Rewriter& r, Var x) {
  if (const Node* cast = r.made_by(x, P::convert); cast && is_half(r.type(cast->inputs[0]).dtype))
    return cast->inputs[0];
  for (const P primitive : {P::broadcast, P::reshape, P::transpose, P::slice}) {
    if (!r.made_by(x, primitive)) continue;
    const Node view = *r.made_by(x, primitive);
    if (const std::optional<Var> half = unwidened(r, view.inputs[0])) return r.emit(view.op, {*half});
  }
  return {};
}

///   matmul(convert(a), convert(b))   becomes   matmul{f32}(a, b)
/// which tensor cores take.
Vars product_of_halves(Rewriter& r, const Operation& op, const Vars& operands) {
  const std::optional<Var> a = unwidened(r, operands[0]), b = unwidened(r, operands[1]);
  if (!a || !b || r.type(*a).dtype != r.type(*b).dtype || r.type(operands[0]).dtype != float32)
    return r.keep(op, operands);
  return r.keep({P::matmul, attr::Cast{float32}}, {*a, *b});
}

/// Has each place look for its updates, where they are few, since that fuses:
///   scatter_add(x, i, u)   becomes   x + reduce(select(iota == i, u, 0))
Vars dense_scatter(Rewriter& r, const Operation& op, const Vars& operands) {
  const auto& how = op.as<attr::Scatter>();
  const Type table = r.type(operands[0]), index = r.type(operands[1]);
  if (table.size() == 0 || index.size() == 0) return r.keep(op, operands);
  const int64_t batches = product(part(table.shape, 0, how.batch)), rows = table.shape[how.axis],
                picks = index.size() / batches;
  const Shape all = {batches, product(part(table.shape, how.batch, how.axis)), rows, picks,
                     product(part(table.shape, how.axis + 1))};
  // What is computed here must be written whole anyway. Anything else might be updated in place.
  const Node* source = r.old_flow().producer(r.old_flow().unreshaped(r.old_node().inputs[0]));
  const double work = static_cast<double>(table.size()) * static_cast<double>(picks);
  const bool pays = work <= kSmallScatter || (source && is_fusible(*source) &&
                                              (picks == 1 || (work <= kLargestDenseScatter && rows <= kMostDenseRows)));
  if (!pays || (picks > 1 && (how.combiner == P::select || is_half(table.dtype) || table.dtype == bool_)))
    return r.keep(op, operands);

  const DType dtype = itemsize(index.dtype) < 4 ? int32 : index.dtype;
  const auto repeated = [&](Var x, const Shape& own) { return r.broadcast(r.reshape(x, own), all); };
  const Var is_meant =
      r.emit({P::equal}, {repeated(r.emit({P::convert, attr::Cast{dtype}}, {operands[1]}), {batches, 1, 1, picks, 1}),
                          repeated(r.emit({P::iota, attr::Iota{dtype, rows}}, {}), {rows, 1, 1})});
  const Var updates = repeated(operands[2], with_entry(all, 2, 1));
  if (picks == 1) {
    const Var old = r.reshape(operands[0], all);
    const Var updated = how.combiner == P::select ? updates : r.emit({how.combiner}, {old, updates});
    return {r.reshape(r.emit({P::select}, {is_meant, updated, old}), table.shape)};
  }
  const Var terms = r.emit({P::select}, {is_meant, updates, r.filled(identity_of(how.combiner, table.dtype), all)});
  return {r.emit({how.combiner},
                 {operands[0], r.reshape(r.emit({P::reduce, attr::Reduce{how.combiner, {3}}}, {terms}), table.shape)})};
}

///   cumsum(x[1024])   becomes   y = cumsum(x as [32,32]); y + the cumsum of the last column of y, shifted down
Vars blocked_cumulative(Rewriter& r, const Operation& op, const Vars& operands) {
  const auto [combiner, axis, reverse] = op.as<attr::Cumulative>();
  const Type type = r.type(operands[0]);
  const int64_t steps = type.shape[axis];
  if (steps <= 2 * kCumulativeBlock || type.size() == 0 || (steps <= 1024 && type.size() / steps >= 1 << 14))
    return r.keep(op, operands);
  if (reverse) {
    const Operation flip{P::reverse, attr::Axes{{axis}}};
    return {r.emit(flip, {r.emit({P::cumulative, attr::Cumulative{combiner, axis}}, {r.emit(flip, operands)})})};
  }
  const int64_t blocks = ceil_div(steps, kCumulativeBlock);
  const Shape none(type.rank(), 0), padded = with_entry(type.shape, axis, blocks * kCumulativeBlock);
  const Shape cut = with_inserted(with_entry(type.shape, axis, kCumulativeBlock), axis, blocks);
  const Var x =
      r.reshape(r.emit({P::pad, attr::Pad{none, with_entry(none, axis, padded[axis] - steps)}}, operands), cut);
  const Var within = r.emit({P::cumulative, attr::Cumulative{combiner, axis + 1}}, {x});
  const Var totals = sliced(r, sliced(r, within, axis + 1, kCumulativeBlock - 1, 1), axis, 0, blocks - 1);
  const Var start = r.filled(identity_of(combiner, type.dtype), with_entry(r.type(totals).shape, axis, 1));
  const Var before = r.emit({P::concatenate, attr::Concatenate{axis}},
                            {start, r.emit({P::cumulative, attr::Cumulative{combiner, axis}}, {totals})});
  return {sliced(r, r.reshape(r.emit({combiner}, {r.broadcast(before, cut), within}), padded), axis, 0, steps)};
}

/// Leaves the sums over a batch until a scan has ended, so that its rows need not meet in every step:
///   scan { total += reduce(x[n]) }   becomes   scan { totals[n] += x }; total += reduce(totals)
Vars scan_with_sums_after(Rewriter& r, const Operation& op, const Vars& operands) {
  const Program& body = op.program();
  if (body.uses(P::checkpoint) || body.has_places()) return r.keep(op, operands);
  attr::Scan loop = op.as<attr::Scan>();
  const Dataflow flow(body);
  ProgramBuilder inner;
  std::vector<Var> inside = inner.inputs_like(body);
  for (const Node& node : body.nodes()) inner.copy(node, inside);
  const auto add = [&](const Operation& what, const Vars& x) { return inner.add(what, x, r.old_node().where)[0]; };

  /// The sum for each row, of which `copies` are to be kept, if the value is a sum over rows.
  const auto for_each_row = [&](Var value, int64_t copies) -> std::optional<Var> {
    const Node* node = flow.producer(flow.unreshaped(value));
    const bool is_negated = node && node->op.primitive == P::negative;
    if (is_negated) node = flow.producer(flow.unreshaped(node->inputs[0]));
    const auto* sum = node ? std::get_if<attr::Reduce>(&node->op.attributes) : nullptr;
    if (!sum || sum->combiner != P::add || sum->axes.empty() || sum->axes[0] != 0 || body.type(value).varying())
      return {};
    const Type& terms = body.type(node->inputs[0]);
    const Type rows = body.type(value).with_shape(with_inserted(body.type(value).shape, 0, terms.shape[0]));
    if (terms.shape[0] < kLeastDelayedRows || terms.size() < kLeastDelayedTerms ||
        static_cast<int64_t>(rows.bytes()) > kMostDelayedBytes / std::max<int64_t>(copies, 1))
      return {};
    Var x = node->inputs.size() == 2 ? add({P::multiply}, look_up(inside, node->inputs)) : inside[node->inputs[0]];
    if (sum->axes.size() > 1) x = add({P::reduce, attr::Reduce{P::add, part(sum->axes, 1)}}, {x});
    return add({P::reshape, attr::NewShape{rows.shape}}, {is_negated ? add({P::negative}, {x}) : x});
  };

  Vars outputs = look_up(inside, body.outputs());
  Vars new_inputs, new_outputs, zeros;
  std::vector<size_t> totals;  // For each new carry, the old one that it is part of.
  for (size_t carry = 0; carry < loop.carries; ++carry) {
    const Var before = body.inputs()[loop.constants + carry];
    const Vars terms = flow.terms_of(body.outputs()[carry]);
    if (flow.use_count(before) != 1 || std::ranges::count(terms, before) != 1) continue;
    Var rest = inside[before];
    for (const Var term : terms) {
      if (const std::optional<Var> rows = for_each_row(term, 1)) {
        new_inputs.push_back(inner.input(Type(inner.type(*rows))));
        new_outputs.push_back(add({P::add}, {new_inputs.back(), *rows}));
        zeros.push_back(r.filled(Scalar::of(0).cast(inner.type(*rows).dtype), inner.type(*rows).shape));
        totals.push_back(carry);
      } else if (term != before) {
        rest = add({P::add}, {rest, inside[term]});
      }
    }
    if (!totals.empty() && totals.back() == carry) outputs[carry] = rest;
  }
  Mask is_by_row(outputs.size());
  for (size_t i = loop.carries; i < outputs.size(); ++i) {
    if (const std::optional<Var> rows = for_each_row(body.outputs()[i], loop.length))
      outputs[i] = *rows, is_by_row[i] = true;
  }

  const size_t first = loop.constants, count = totals.size();
  const auto with_new = [&](const Vars& old, const Vars& added) {
    return concat(head(old, first), added, tail(old, first));
  };
  loop.carries += count;
  const Vars all =
      r.keep({P::scan,
              loop,
              {inner.finish(with_new(look_up(inside, body.inputs()), new_inputs), concat(new_outputs, outputs))}},
             with_new(operands, zeros));
  Vars results = tail(all, count);
  const auto summed = [&](Var x, int64_t axis) { return r.emit({P::reduce, attr::Reduce{P::add, {axis}}}, {x}); };
  for (size_t i = 0; i < count; ++i) results[totals[i]] = r.emit({P::add}, {results[totals[i]], summed(all[i], 0)});
  for (size_t i = 0; i < results.size(); ++i) results[i] = is_by_row[i] ? summed(results[i], 1) : results[i];
  return results;
}

Vars prepared(Rewriter& r, const Operation& op, const Vars& operands) {
  switch (op.primitive) {
    case P::compute_on: return r.keep(r.old_node().op, operands);
    case P::matmul: return product_of_halves(r, op, operands);
    case P::scatter: return dense_scatter(r, op, operands);
    case P::cumulative: return blocked_cumulative(r, op, operands);
    case P::scan: return scan_with_sums_after(r, op, operands);
    default: return r.keep(op, operands);
  }
}

}  // namespace

ProgramPtr GpuScheduler::prepare(const Program& program) const { return prune(*Rewriter::rewrite(program, prepared)); }

}  // namespace ramie::detail::gpu
