#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {

ProgramPtr inline_calls(const Program& program) {
  return Rewriter::rewrite(program, [](Rewriter& r, const Operation& op, const Vars& operands) {
    const bool stays = op.primitive == Primitive::compute_on ? op.as<attr::Place>().place == MemoryKind::host
                                                             : !is_call(op.primitive) && !runs_first(op.primitive);
    if (stays) return r.keep(op, operands);
    const bool recomputes = op.primitive == Primitive::checkpoint && op.as<attr::Checkpoint>().recomputes;
    return r.splice(op.program(), recomputes ? r.keep(barrier_for(op.program().input_types()), operands) : operands);
  });
}

ProgramPtr remove_barriers(const Program& program) {
  ProgramBuilder builder;  // A rewriter would merge what the barriers kept apart.
  std::vector<Var> renamed = builder.inputs_like(program);
  for (Node node : program.nodes()) {
    if (node.op.primitive == Primitive::checkpoint) {
      for (size_t i = 0; i < node.outputs.size(); ++i)
        renamed[node.outputs[i]] =
            renamed[node.inputs[input_position(node.op.program(), node.op.program().outputs()[i])]];
      continue;
    }
    for (ProgramPtr& inner : node.op.programs) {
      if (inner->uses(Primitive::checkpoint)) inner = remove_barriers(*inner);
    }
    builder.copy(node, renamed);
  }
  return builder.finish(look_up(renamed, program.outputs()));
}

}  // namespace ramie::detail
