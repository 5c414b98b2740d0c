#include "compiler/passes/passes.h"

namespace ramie::detail {
namespace {

/// Even stages hold what can run after so many rounds of scatters, and odd ones those rounds.
std::vector<const Node*> in_stages(const Program& body) {
  std::vector<int64_t> ready(body.var_count());
  std::vector<std::pair<int64_t, const Node*>> staged;
  int64_t last_ordered = 0;
  for (const Node& node : body.nodes()) {
    int64_t stage = node.op.is_ordered() ? last_ordered : 0;
    for (const Var input : node.inputs) stage = std::max(stage, ready[input]);
    if (node.op.is_ordered()) last_ordered = stage;
    const bool updates = node.op.primitive == Primitive::scatter;
    for (const Var output : node.outputs) ready[output] = updates ? stage + 2 : stage;
    staged.emplace_back(updates ? stage + 1 : stage, &node);
  }
  std::ranges::sort(staged);
  std::vector<const Node*> order;
  std::ranges::transform(staged, std::back_inserter(order), [](const auto& entry) { return entry.second; });
  return order;
}

ProgramPtr delayed(const Program& program, bool is_in_loop) {
  ProgramBuilder builder;
  std::vector<Var> renamed = builder.inputs_like(program);
  const auto copy = [&](Node node) {
    for (ProgramPtr& inner : node.op.programs) {
      if (inner->uses(Primitive::scatter)) inner = delayed(*inner, is_in_loop || node.op.primitive != Primitive::cond);
    }
    builder.copy(node, renamed);
  };
  if (is_in_loop)
    for (const Node* node : in_stages(program)) copy(*node);
  else
    std::ranges::for_each(program.nodes(), copy);
  return builder.finish(look_up(renamed, program.outputs()));
}

}  // namespace

ProgramPtr delay_updates(const Program& program) { return delayed(program, false); }

}  // namespace ramie::detail
