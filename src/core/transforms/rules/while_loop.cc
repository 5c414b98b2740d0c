#include "core/ir/prune.h"
#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

/// The parts of a while_loop operation.
struct Loop {
  explicit Loop(const Operation& op)
      : condition(op.program(0)),
        body(op.program(1)),
        constants(op.as<attr::While>().constants),
        carries(body.outputs().size()),
        max_steps(op.as<attr::While>().max_steps) {}

  Arrays bind(size_t new_constants, ProgramPtr new_condition, ProgramPtr new_body, const Arrays& operands) const {
    return bind_all(
        {Primitive::while_loop, attr::While{new_constants, max_steps}, {std::move(new_condition), std::move(new_body)}},
        operands);
  }

  /// `step(operands)` if `live`, and else the carries as they are, followed by `rest`.
  Arrays step_if(const Array& live, const Arrays& operands, FunctionRef<Arrays(const Arrays&)> step,
                 const Arrays& rest = {}) const {
    const ProgramPtr skip =
        trace_program(types_of(operands), [&](const Arrays& inputs) { return concat(tail(inputs, constants), rest); });
    return bind_all({Primitive::cond, {}, {skip, trace_program(types_of(operands), step)}},
                    concat(Arrays{astype(live, int32)}, operands));
  }

  const Program& condition;
  const Program& body;
  size_t constants, carries;
  int64_t max_steps;
};

Duals while_jvp(const Operation& op, const Duals& operands) {
  const Loop loop(op);
  Mask nonzero = operands.nonzero();
  const Derived body =
      settle_carries(loop.body, loop.constants, loop.carries, nonzero,
                     [&](const Mask& inputs, const Mask& forced) { return jvp_program(loop.body, inputs, forced); });
  const ProgramPtr condition = trace_program(body.program->input_types(), [&](const Arrays& inputs) {
    return evaluate(loop.condition, Duals::separate(inputs, nonzero).primals);
  });
  const size_t constants = loop.constants + count(head(nonzero, loop.constants));
  return Duals::separate(loop.bind(constants, condition, body.program, operands.interleaved(nonzero)), body.outputs);
}

Marked while_batched(const Operation& op, const Marked& operands, int64_t size) {
  const Loop loop(op);
  Mask batched = operands.marked;
  const Derived body = settle_carries(
      loop.body, loop.constants, loop.carries, batched,
      [&](const Mask& inputs, const Mask& forced) { return batch_program(loop.body, inputs, size, forced); });
  const Derived condition = batch_program(loop.condition, batched, size, {false});
  if (!condition.outputs[0]) {
    return {loop.bind(loop.constants, condition.program, body.program, batched_values(operands, batched, size)),
            body.outputs};
  }
  // The elements finish at different times. So each has carries of its own, but for those that only pass through.
  const Shape passed = passed_inputs(loop.body);
  const Mask changes = mask_of(range(0, std::ssize(passed)),
                               [&](size_t i) { return passed[i] != static_cast<int64_t>(loop.constants + i); });
  batched = operands.marked | concat(Mask(loop.constants), changes);
  const Mask own = tail(batched, loop.constants);
  if (op.has_effects()) {
    const Arrays results = batch_by_loop(op, operands, size).values;
    return {spread(filter(results, changes), changes, filter(tail(operands.values, loop.constants), ~changes)), own};
  }

  // Go on while any does, and let the others stand still.
  const ProgramPtr guarded = trace_program(loop.body.input_types(), [&](const Arrays& inputs) {
    return loop.step_if(evaluate(loop.condition, inputs)[0], inputs,
                        [&](const Arrays& live) { return evaluate(loop.body, live); });
  });
  const Arrays inputs = batched_values(operands, batched, size);
  const ProgramPtr any_live = trace_program(types_of(inputs), [&](const Arrays& values) -> Arrays {
    return {ramie::any(evaluate_batched(loop.condition, {values, batched}, size).values[0])};
  });
  return {loop.bind(loop.constants, any_live, batch_program(*guarded, batched, size, own).program, inputs), own};
}

/// A bounded loop is a scan whose late steps do nothing, and a scan can be transposed.
Marked split_as_scan(const Loop& loop, const Marked& operands) {
  const Arrays values = concat(operands.values, evaluate(loop.condition, operands.values));
  const auto advance = [&](const Arrays& inputs) {
    const Arrays next = evaluate(loop.body, inputs);
    return concat(next, evaluate(loop.condition, concat(head(inputs, loop.constants), next)));
  };
  const ProgramPtr body = trace_program(types_of(values), [&](const Arrays& inputs) {
    return loop.step_if(inputs.back(), head(inputs, inputs.size() - 1), advance, {false});
  });
  const Operation scan{Primitive::scan, attr::Scan{loop.constants, loop.carries + 1, loop.max_steps, false}, {body}};
  const Marked results = scan_rules().split(scan, {values, concat(operands.marked, Mask{false})});
  return {head(results.values, loop.carries), head(results.marked, loop.carries)};
}

/// With no bound there is nowhere to keep residuals, so the unknown half runs the whole loop again.
Marked while_split(const Operation& op, const Marked& operands) {
  const Loop loop(op);
  Mask unknown = operands.marked;
  const Split halves =
      settle_carries(loop.body, loop.constants, loop.carries, unknown,
                     [&](const Mask& inputs, const Mask& forced) { return split_program(loop.body, inputs, forced); });
  const Split condition = split_program(loop.condition, unknown, {false});
  if (condition.outputs[0]) return {bind_all(op, operands.values), Mask(loop.carries, true)};

  const auto first_outputs = [](const Program& program, size_t outputs) {
    return prune(program, Mask(program.inputs().size(), true),
                 concat(Mask(outputs, true), Mask(program.outputs().size() - outputs)));
  };
  const ProgramPtr known_condition = first_outputs(*condition.known, 1);
  if (loop.max_steps >= 0) {
    // The condition is rebuilt from its known half, so that no unknown operand seems to steer the loop.
    const ProgramPtr steering = trace_program(loop.condition.input_types(), [&](const Arrays& inputs) {
      return evaluate(*known_condition, filter(inputs, ~unknown));
    });
    return split_as_scan(Loop({op.primitive, op.attributes, {steering, op.programs[1]}}), operands);
  }
  const Arrays known =
      loop.bind(count(head(~unknown, loop.constants)), known_condition,
                first_outputs(*halves.known, halves.known_outputs()), filter(operands.values, ~unknown));
  const Arrays again =
      loop.bind(loop.constants, prune(loop.condition, Effects::drop), prune(loop.body, Effects::drop), operands.values);
  return {spread(filter(again, halves.outputs), halves.outputs, known), halves.outputs};
}

Arrays while_transposed(const Operation& /*op*/, const Arrays& /*operands*/, const Arrays& /*cotangents*/) {
  fail("reverse mode needs a bound on the number of steps; give the loop max_steps, or use scan");
}

}  // namespace

Rules while_rules() { return {while_jvp, while_batched, while_transposed, while_split}; }

}  // namespace ramie::detail
