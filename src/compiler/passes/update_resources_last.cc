#include "compiler/passes/passes.h"

namespace ramie::detail {
namespace {

Node with_inner_updates_last(Node node) {
  for (ProgramPtr& inner : node.op.programs) {
    if (inner->updates_resources()) inner = update_resources_last(*inner);
  }
  return node;
}

}  // namespace

ProgramPtr update_resources_last(const Program& program) {
  ProgramBuilder builder;
  std::vector<Var> renamed = builder.inputs_like(program);
  std::vector<const Node*> held;
  const auto release = [&] {
    for (const Node* update : std::exchange(held, {})) builder.copy(*update, renamed);
  };
  for (const Node& node : program.nodes()) {
    const bool is_needed = std::ranges::any_of(
        held, [&](const Node* update) { return std::ranges::count(node.inputs, update->outputs[0]) > 0; });
    if (is_needed) release();
    if (node.op.extension() && node.op.updates_resources())
      held.push_back(&node);
    else
      builder.copy(with_inner_updates_last(node), renamed);
  }
  release();
  return builder.finish(look_up(renamed, program.outputs()));
}

}  // namespace ramie::detail
