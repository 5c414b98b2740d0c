#include "core/ir/prune.h"
#include "core/tracing/places.h"
#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

Arrays bind_cond(std::vector<ProgramPtr> branches, const Array& index, const Arrays& operands) {
  return bind_all({Primitive::cond, {}, std::move(branches)}, concat(Arrays{index}, operands));
}

/// Transforms every branch by `derive(branch, forced)`, so that an output that any of them marks is marked in all.
template <class Derive>
auto derive_branches(const Operation& op, size_t outputs, const Derive& derive) {
  Mask joint(outputs);
  for (const ProgramPtr& branch : op.programs) joint = joint | derive(*branch, Mask(outputs)).outputs;
  std::vector<decltype(derive(op.program(), joint))> derived;
  for (const ProgramPtr& branch : op.programs) derived.push_back(derive(*branch, joint));
  return derived;
}

template <class Derive>
Marked bind_derived(const Operation& op, size_t outputs, const Array& index, const Arrays& operands,
                    const Derive& derive) {
  const std::vector<Derived> derived = derive_branches(op, outputs, derive);
  std::vector<ProgramPtr> branches;
  std::ranges::transform(derived, std::back_inserter(branches), &Derived::program);
  return {bind_cond(std::move(branches), index, operands), derived[0].outputs};
}

Duals cond_jvp(const Operation& op, const Duals& operands) {
  const Mask nonzero = operands.nonzero();
  const auto [results, marked] = bind_derived(
      op, op.program().outputs().size(), operands.primals[0], tail(operands.interleaved(nonzero), 1),
      [&](const Program& branch, const Mask& forced) { return jvp_program(branch, tail(nonzero, 1), forced); });
  return Duals::separate(results, marked);
}

Arrays cond_transposed(const Operation& op, const Arrays& operands, const Arrays& cotangents) {
  const Mask linear = mask_of(operands, is_linear);
  if (linear[0]) fail_not_linear();
  const Mask nonzero = mask_of(cotangents, std::mem_fn(&Array::defined));
  const auto [results, marked] = bind_derived(op, count(linear), operands[0],
                                              concat(tail(filter(operands, ~linear), 1), filter(cotangents, nonzero)),
                                              [&](const Program& branch, const Mask& forced) {
                                                return transpose_program(branch, tail(linear, 1), nonzero, forced);
                                              });
  return spread(spread(results, marked), linear);
}

/// Runs every branch on the whole batch, and picks. For the elements that do not take a branch its operands are made
/// constant, so that a NaN from there is dropped by a select in the derivative too, and not multiplied by zero.
Marked select_branches(const Operation& op, const Marked& operands, int64_t size) {
  const Array index = clip(operands.values[0], 0, op.programs.size() - 1);
  const Mask batched =
      tail(operands.marked | mask_of(operands.values, [](const Array& x) { return is_inexact(x.dtype()); }), 1);
  const Arrays shared = tail(batched_values(operands, concat(Mask{false}, batched), size), 1);
  const Mask all(op.program().outputs().size(), true);
  Arrays results;
  for (size_t branch = 0; branch < op.programs.size(); ++branch) {
    const auto taken = [&](const Array& x) {
      return moved(expand_dims(index == branch, range(1, x.ndim())), type_of(x).placement.memory);
    };
    Arrays inputs = shared;
    const Mask is_read = needed_inputs(op.program(branch), all, Effects::keep);
    for (const int64_t i : filter(range(0, std::ssize(inputs)), is_read)) {
      if (is_inexact(inputs[i].dtype())) inputs[i] = where(taken(inputs[i]), inputs[i], stop_gradient(inputs[i]));
    }
    Arrays outputs = batched_values(evaluate_batched(op.program(branch), {inputs, batched}, size), all, size);
    for (size_t i = 0; i < results.size(); ++i) outputs[i] = where(taken(outputs[i]), outputs[i], results[i]);
    results = std::move(outputs);
  }
  return {results, all};
}

/// For each result, the operand after the index that every branch gives for it, or -1.
Shape passed_by_all(const Operation& op) {
  Shape passed = passed_inputs(op.program());
  for (const ProgramPtr& branch : op.programs)
    std::ranges::transform(passed, passed_inputs(*branch), passed.begin(),
                           [](int64_t a, int64_t b) { return a == b ? a : -1; });
  return passed;
}

Marked cond_batched(const Operation& op, const Marked& operands, int64_t size) {
  if (!operands.marked[0]) {
    return bind_derived(op, op.program().outputs().size(), operands.values[0], tail(operands.values, 1),
                        [&](const Program& branch, const Mask& forced) {
                          return batch_program(branch, tail(operands.marked, 1), size, forced);
                        });
  }
  // What only passes through is not copied for each element.
  const Shape passed = passed_by_all(op);
  if (const Mask computed = mask_of(passed, [](int64_t source) { return source < 0; }); any(~computed)) {
    Operation rest = op;
    for (ProgramPtr& branch : rest.programs) branch = prune(*branch, Mask(branch->inputs().size(), true), computed);
    const Marked others = cond_batched(rest, operands, size);
    Marked results{spread(others.values, computed), spread(others.marked, computed)};
    for (const int64_t i : filter(range(0, std::ssize(passed)), ~computed)) {
      results.values[i] = operands.values[passed[i] + 1];
      results.marked[i] = operands.marked[passed[i] + 1];
    }
    return results;
  }
  // A branch that is not taken must not print, fail, or loop for ever.
  const auto loops = [](const ProgramPtr& branch) { return branch->uses(Primitive::while_loop); };
  return op.has_effects() || op.uses(Primitive::extension) || std::ranges::any_of(op.programs, loops)
             ? batch_by_loop(op, operands, size)
             : select_branches(op, operands, size);
}

/// The known cond gives the residuals of all the branches, with zeros for those not taken. The unknown one takes them
/// after all the operands, so that a residual that is just an operand need not pass through the first.
Marked cond_split(const Operation& op, const Marked& operands) {
  if (operands.marked[0]) return {bind_all(op, operands.values), Mask(op.program().outputs().size(), true)};
  const Mask unknown = tail(operands.marked, 1);
  const Arrays values = tail(operands.values, 1);
  const std::vector<Split> halves = derive_branches(
      op, op.program().outputs().size(),
      [&](const Program& branch, const Mask& forced) { return split_program(branch, unknown, forced); });
  const size_t known_outputs = halves[0].known_outputs();

  std::vector<Shape> sources;  // For each branch's residuals, the position among the operands and the saved values.
  Types saved;
  const Shape known_positions = filter(range(0, std::ssize(values)), ~unknown);
  for (const Split& half : halves) {
    sources.emplace_back();
    for (const Var residual : tail(half.known->outputs(), known_outputs)) {
      const int64_t input = input_position(*half.known, residual);
      sources.back().push_back(input >= 0 ? known_positions[input] : std::ssize(values) + std::ssize(saved));
      if (input < 0) saved.push_back(half.known->type(residual));
    }
  }

  std::vector<ProgramPtr> known_branches;
  std::vector<ProgramPtr> unknown_branches;
  for (size_t branch = 0; branch < halves.size(); ++branch) {
    const Split& half = halves[branch];
    known_branches.push_back(trace_program(half.known->input_types(), [&](const Arrays& inputs) {
      const Arrays outputs = evaluate(*half.known, inputs);
      Arrays all = values;
      std::ranges::transform(saved, std::back_inserter(all), zeros_of);
      for (size_t i = 0; i < sources[branch].size(); ++i) all[sources[branch][i]] = outputs[known_outputs + i];
      return concat(head(outputs, known_outputs), tail(all, values.size()));
    }));
    unknown_branches.push_back(trace_program(concat(types_of(values), saved), [&](const Arrays& inputs) {
      Arrays residuals;
      for (const int64_t source : sources[branch]) residuals.push_back(inputs[source]);
      return evaluate(*half.unknown, concat(residuals, filter(inputs, unknown)));
    }));
  }
  const Arrays known = bind_cond(std::move(known_branches), operands.values[0], filter(values, ~unknown));
  const Arrays rest =
      bind_cond(std::move(unknown_branches), operands.values[0], concat(values, tail(known, known_outputs)));
  return {spread(rest, halves[0].outputs, known), halves[0].outputs};
}

}  // namespace

Rules cond_rules() { return {cond_jvp, cond_batched, cond_transposed, cond_split}; }

}  // namespace ramie::detail
