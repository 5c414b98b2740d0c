#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

enum SolveProgram : size_t { kSolve, kProduct, kTransposedSolve };

Arrays with_side(Arrays operands, Array side) {
  operands.back() = std::move(side);
  return operands;
}

// A x = b, so A dx = db - dA x. The solver itself is never differentiated.
Duals linear_solve_jvp(const Operation& op, const Duals& operands) {
  const Arrays results = bind_all(op, operands.primals);
  const Array moved =
      evaluate_jvp(op.program(kProduct), {with_side(operands.primals, results[0]), with_side(operands.tangents, {})})
          .tangents[0];
  const Array side = add_tangents(operands.tangents.back(), moved.defined() ? -moved : moved);
  Duals duals{results, Arrays(results.size())};
  if (side.defined()) duals.tangents[0] = bind_all(op, with_side(operands.primals, side))[0];
  return duals;
}

Arrays linear_solve_transposed(const Operation& op, const Arrays& operands, const Arrays& cotangents) {
  const size_t captured = operands.size() - 1;
  if (std::ranges::any_of(head(operands, captured), is_linear)) fail_not_linear();
  const Program& product = op.program(kProduct);
  const Mask solution = concat(Mask{true}, Mask(cotangents.size() - 1));
  const ProgramPtr backward = transpose_program(product, concat(Mask(captured), Mask{true}), solution, {true}).program;
  const ProgramPtr transposed = trace_program(product.input_types(), [&](const Arrays& inputs) {
    Arrays results = evaluate(*backward, inputs);
    for (const Type& type : tail(product.output_types(), 1)) results.push_back(zeros_of(type));
    return results;
  });
  const Operation other{op.primitive, {}, {op.programs[kTransposedSolve], transposed, op.programs[kSolve]}};
  return concat(Arrays(captured), head(bind_all(other, with_side(operands, cotangents[0])), 1));
}

Marked linear_solve_batched(const Operation& op, const Marked& operands, int64_t size) {
  Mask inputs = operands.marked;
  inputs.back() = true;
  const Mask outputs(op.program().outputs().size(), true);
  Operation batched = op;
  for (ProgramPtr& program : batched.programs) program = batch_program(*program, inputs, size, outputs).program;
  return {bind_all(batched, batched_values(operands, inputs, size)), outputs};
}

}  // namespace

Rules linear_solve_rules() { return {linear_solve_jvp, linear_solve_batched, linear_solve_transposed}; }

}  // namespace ramie::detail
