#include "compiler/fusion/dataflow.h"
#include "compiler/passes/passes.h"
#include "core/base/error.h"

namespace ramie::detail {

ProgramPtr separate_results(const Program& program, size_t count) {
  const Dataflow flow(program);
  ProgramBuilder builder;
  std::vector<Var> renamed = builder.inputs_like(program);
  for (const Node& node : program.nodes()) builder.copy(node, renamed);

  Vars outputs = look_up(renamed, program.outputs());
  Mask taken(program.var_count());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Var stored = flow.unreshaped(program.outputs()[i]);
    const Node* node = flow.producer(stored);
    // Where it costs nothing, others are marked too, since fusion puts marked results into one kernel.
    const bool is_marked = !node || taken[stored] || (is_fusible(*node) && flow.use_count(stored) == 1);
    if (is_marked && i + count >= outputs.size())
      outputs[i] = builder.add({Primitive::materialize}, {outputs[i]}, node ? node->where : kNowhere)[0];
    taken[stored] = true;
  }
  return builder.finish(outputs);
}

}  // namespace ramie::detail
