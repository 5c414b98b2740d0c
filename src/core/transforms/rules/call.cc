#include "core/ir/prune.h"
#include "core/tracing/places.h"
#include "core/transforms/rules.h"

// A transformed call is a call of the transformed program, so the result of a transform of `jit` is compiled too.
// Likewise, all that is derived from a placed region is one, and from a checkpoint too.

namespace ramie::detail {
namespace {

Mask no_outputs(const Operation& op) { return Mask(op.program().outputs().size()); }

Duals call_jvp(const Operation& op, const Duals& operands) {
  const Derived derived = jvp_program(op.program(), operands.nonzero(), no_outputs(op));
  return Duals::separate(rebind(op, derived.program, operands.interleaved(operands.nonzero())), derived.outputs);
}

Marked call_batched(const Operation& op, const Marked& operands, int64_t size) {
  const Derived derived = batch_program(op.program(), operands.marked, size, no_outputs(op));
  return {rebind(op, derived.program, operands.values), derived.outputs};
}

Arrays call_transposed(const Operation& op, const Arrays& operands, const Arrays& cotangents) {
  const Mask linear = mask_of(operands, is_linear);
  const Mask nonzero = mask_of(cotangents, std::mem_fn(&Array::defined));
  const Derived derived = transpose_program(op.program(), linear, nonzero, Mask(count(linear)));
  return spread(spread(rebind(op, derived.program, concat(filter(operands, ~linear), filter(cotangents, nonzero))),
                       derived.outputs),
                linear);
}

Marked call_split(const Operation& op, const Marked& operands) {
  const Split halves = split_program(op.program(), operands.marked, no_outputs(op));
  const Arrays given = filter(operands.values, ~operands.marked);
  Arrays known = rebind(op, halves.known, given);
  for (size_t i = halves.known_outputs(); i < known.size(); ++i) {
    if (const int64_t input = input_position(*halves.known, halves.known->outputs()[i]); input >= 0)
      known[i] = given[input];
  }
  const Arrays unknown =
      rebind(op, halves.unknown, concat(tail(known, halves.known_outputs()), filter(operands.values, operands.marked)));
  return {spread(unknown, halves.outputs, known), halves.outputs};
}

Duals custom_jvp_jvp(const Operation& op, const Duals& operands) {
  const size_t captured = op.as<attr::CustomJvp>().captured;
  const size_t results = op.program().outputs().size();
  const Mask perturbed = operands.nonzero();
  if (any(head(perturbed & needed_inputs(op.program(), Mask(results, true), Effects::drop), captured))) {
    fail("a function with a custom derivative captures a value that is being differentiated; pass it as an argument");
  }
  if (!any(tail(perturbed, captured))) return {bind_all(op, operands.primals), Arrays(results)};
  if (op.programs.size() < 2) {
    fail(
        "this custom derivative was recorded before it was known to be needed; call vjp or linearize inside the "
        "transform");
  }
  Arrays inputs = operands.primals;
  for (size_t i = captured; i < perturbed.size(); ++i)
    inputs.push_back(or_zeros(operands.tangents[i], operands.primals[i]));
  const Arrays outputs = evaluate(op.program(1), inputs);
  Duals duals{head(outputs, results), tail(outputs, results)};
  for (Array& tangent : duals.tangents) {
    if (!is_inexact(tangent.dtype())) tangent = {};
  }
  return duals;
}

Marked custom_jvp_batched(const Operation& op, const Marked& operands, int64_t size) {
  Mask outputs = batch_program(op.program(), operands.marked, size, no_outputs(op)).outputs;
  Operation batched = op;
  if (op.programs.size() > 1) {
    const Mask inputs = concat(operands.marked, tail(operands.marked, op.as<attr::CustomJvp>().captured));
    const Mask by_rule = batch_program(op.program(1), inputs, size, concat(outputs, outputs)).outputs;
    outputs = head(by_rule, outputs.size()) | tail(by_rule, outputs.size());
    batched.programs[1] = batch_program(op.program(1), inputs, size, concat(outputs, outputs)).program;
  }
  batched.programs[0] = batch_program(op.program(), operands.marked, size, outputs).program;
  return {bind_all(batched, operands.values), outputs};
}

Arrays custom_linear_transposed(const Operation& op, const Arrays& operands, const Arrays& cotangents) {
  const size_t residuals = op.as<attr::CustomLinear>().residuals;
  Arrays inputs = head(operands, residuals);
  if (std::ranges::any_of(inputs, is_linear)) fail_not_linear();
  for (const Array& ct : cotangents) {
    inputs.push_back(ct.defined() ? ct : zeros_of(op.program().type(op.program().inputs()[inputs.size()])));
  }
  return concat(Arrays(residuals), evaluate(op.program(), inputs));
}

Marked custom_linear_batched(const Operation& op, const Marked& operands, int64_t size) {
  const size_t residuals = op.as<attr::CustomLinear>().residuals;
  const Mask results(op.program().inputs().size() - residuals, true);
  const Mask tangents = tail(operands.marked, residuals);
  const ProgramPtr each =
      batch_program(op.program(), concat(head(operands.marked, residuals), results), size, Mask(tangents.size(), true))
          .program;
  const ProgramPtr backward = trace_program(each->input_types(), [&](const Arrays& inputs) {
    Arrays cotangents = evaluate(*each, inputs);
    for (size_t i = 0; i < tangents.size(); ++i) {
      if (!tangents[i]) cotangents[i] = promote_to(sum(cotangents[i], {0}), weak_dtype(cotangents[i]));
    }
    return cotangents;
  });
  return {bind_all({op.primitive, op.attributes, {backward}}, operands.values), results};
}

}  // namespace

Arrays rebind(const Operation& op, const ProgramPtr& program, const Arrays& operands) {
  if (runs_first(op.primitive)) return bind_all({Primitive::call, {}, {program}}, operands);
  if (op.primitive == Primitive::compute_on && op.as<attr::Place>().place == MemoryKind::host)
    return bind_on_host(program, operands);
  return bind_all({op.primitive, op.attributes, {program}}, operands);
}

Rules call_rules() { return {call_jvp, call_batched, call_transposed, call_split}; }

// Applied to tangents, inside a rule, a function is just its body.
Rules custom_jvp_rules() { return {custom_jvp_jvp, custom_jvp_batched, nullptr, call_split}; }

Rules custom_linear_rules() {
  return {[](const Operation&, const Duals&) -> Duals { fail_forward_mode_of_custom_vjp(); }, custom_linear_batched,
          custom_linear_transposed};
}

}  // namespace ramie::detail
