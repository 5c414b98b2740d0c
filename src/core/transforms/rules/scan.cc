#include "core/ir/prune.h"
#include "core/ir/type_rules.h"
#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

/// One item for each operand of a scan, in its three groups.
template <class List>
struct Groups {
  List constants, carries, xs;
};

template <class List>
Groups<List> groups_of(const attr::Scan& loop, const List& all) {
  return {head(all, loop.constants), head(tail(all, loop.constants), loop.carries),
          tail(all, loop.constants + loop.carries)};
}

Groups<Arrays> filter_groups(const attr::Scan& loop, const Arrays& operands, const Mask& mask) {
  const Groups<Arrays> all = groups_of(loop, operands);
  const Groups<Mask> chosen = groups_of(loop, mask);
  return {filter(all.constants, chosen.constants), filter(all.carries, chosen.carries), filter(all.xs, chosen.xs)};
}

/// Binds a scan whose body is `step`.
Arrays bind_scan(int64_t length, bool reverse, const Groups<Arrays>& operands,
                 FunctionRef<Arrays(const Groups<Arrays>&)> step) {
  const attr::Scan loop{operands.constants.size(), operands.carries.size(), length, reverse};
  Types types = types_of(concat(operands.constants, operands.carries));
  for (const Array& x : operands.xs) types.push_back(unstacked(type_of(x)));
  const ProgramPtr body = trace_program(types, [&](const Arrays& inputs) { return step(groups_of(loop, inputs)); });
  return bind_all({Primitive::scan, loop, {body}}, concat(operands.constants, operands.carries, operands.xs));
}

Duals scan_jvp(const Operation& op, const Duals& operands) {
  attr::Scan loop = op.as<attr::Scan>();
  Mask nonzero = operands.nonzero();
  const Derived body =
      settle_carries(op.program(), loop.constants, loop.carries, nonzero,
                     [&](const Mask& inputs, const Mask& forced) { return jvp_program(op.program(), inputs, forced); });
  const Groups<Mask> added = groups_of(loop, nonzero);
  loop.constants += count(added.constants);
  loop.carries += count(added.carries);
  return Duals::separate(bind_all({Primitive::scan, loop, {body.program}}, operands.interleaved(nonzero)),
                         body.outputs);
}

Marked scan_batched(const Operation& op, const Marked& operands, int64_t size) {
  const auto& loop = op.as<attr::Scan>();
  Mask batched = operands.marked;
  const Derived body = settle_carries(
      op.program(), loop.constants, loop.carries, batched,
      [&](const Mask& inputs, const Mask& forced) { return batch_program(op.program(), inputs, size, forced); });
  const auto swap_time_and_batch = [](Arrays values, const Mask& marked, size_t first) {
    for (size_t i = first; i < values.size(); ++i) {
      if (marked[i]) values[i] = swapaxes(values[i], 0, 1);
    }
    return values;
  };
  const Arrays inputs =
      swap_time_and_batch(batched_values(operands, batched, size), batched, loop.constants + loop.carries);
  return {swap_time_and_batch(bind_all({Primitive::scan, loop, {body.program}}, inputs), body.outputs, loop.carries),
          body.outputs};
}

/// Runs the other way, carrying the cotangents of the carries and the running sums of those of the constants.
Arrays scan_transposed(const Operation& op, const Arrays& operands, const Arrays& cotangents) {
  const auto& loop = op.as<attr::Scan>();
  Mask linear = mask_of(operands, is_linear);
  for (size_t i = 0; i < loop.carries; ++i) linear[loop.constants + i] = true;  // One may start from a known zero.
  const Mask nonzero_ys = mask_of(tail(cotangents, loop.carries), std::mem_fn(&Array::defined));
  const ProgramPtr transposed =
      transpose_program(op.program(), linear, concat(Mask(loop.carries, true), nonzero_ys), Mask(count(linear), true))
          .program;

  const Groups<Arrays> fixed = filter_groups(loop, operands, ~linear);
  const Groups<Arrays> varying = filter_groups(loop, operands, linear);
  const size_t sums = varying.constants.size();
  Arrays carries;
  for (const Array& constant : varying.constants) carries.push_back(zeros_of(type_of(constant)));
  for (size_t i = 0; i < loop.carries; ++i) carries.push_back(or_zeros(cotangents[i], varying.carries[i]));
  const Arrays xs = concat(fixed.xs, filter(tail(cotangents, loop.carries), nonzero_ys));

  const auto step = [&](const Groups<Arrays>& in) {
    Arrays out = evaluate(*transposed, concat(in.constants, head(in.xs, fixed.xs.size()), tail(in.carries, sums),
                                              tail(in.xs, fixed.xs.size())));
    for (size_t i = 0; i < sums; ++i) out[i] = in.carries[i] + out[i];
    return out;
  };
  return spread(bind_scan(loop.length, !loop.reverse, {fixed.constants, carries, xs}, step), linear);
}

/// The known scan stacks the residuals of each step, except those that are the same in every step, which are computed
/// once, and those that are slices of its own xs.
Marked scan_split(const Operation& op, const Marked& operands) {
  const auto& loop = op.as<attr::Scan>();
  Mask unknown = operands.marked;
  const Split halves = settle_carries(
      op.program(), loop.constants, loop.carries, unknown,
      [&](const Mask& inputs, const Mask& forced) { return split_program(op.program(), inputs, forced); });
  const Program& forward = *halves.known;
  const Groups<Arrays> known = filter_groups(loop, operands.values, ~unknown);
  const size_t first_x = known.constants.size() + known.carries.size();
  const Vars residuals = tail(forward.outputs(), halves.known_outputs());

  const Mask constant_inputs = concat(Mask(known.constants.size(), true), Mask(known.carries.size() + known.xs.size()));
  const Mask invariant = ~look_up<Mask>(dependents(forward, ~constant_inputs), residuals);
  const Mask sliced =
      mask_of(residuals, [&](Var var) { return input_position(forward, var) >= static_cast<int64_t>(first_x); });
  const Mask stacked = ~(invariant | sliced);

  const Mask results(halves.known_outputs(), true);
  const ProgramPtr hoisted = prune(forward, constant_inputs, concat(~results, invariant), Effects::drop);
  const ProgramPtr body = prune(forward, Mask(constant_inputs.size(), true), concat(results, stacked));
  const attr::Scan known_loop{known.constants.size(), known.carries.size(), loop.length, loop.reverse};
  const Arrays known_results =
      bind_all({Primitive::scan, known_loop, {body}}, concat(known.constants, known.carries, known.xs));

  Arrays slices;
  for (const Var var : filter(residuals, sliced)) slices.push_back(known.xs[input_position(forward, var) - first_x]);
  const Arrays saved = spread(slices, filter(sliced, ~invariant), tail(known_results, results.size()));
  const Arrays fixed = evaluate(*hoisted, known.constants);
  const Groups<Arrays> rest = filter_groups(loop, operands.values, unknown);
  const auto step = [&](const Groups<Arrays>& in) {
    return evaluate(*halves.unknown, concat(spread(head(in.constants, fixed.size()), invariant, in.xs),
                                            tail(in.constants, fixed.size()), in.carries, tail(in.xs, saved.size())));
  };
  const Arrays unknown_results =
      bind_scan(loop.length, loop.reverse, {concat(fixed, rest.constants), rest.carries, concat(saved, rest.xs)}, step);
  return {spread(unknown_results, halves.outputs, known_results), halves.outputs};
}

}  // namespace

Rules scan_rules() { return {scan_jvp, scan_batched, scan_transposed, scan_split}; }

}  // namespace ramie::detail
