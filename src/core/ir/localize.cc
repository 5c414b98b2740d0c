#include "core/ir/localize.h"

#include "core/base/error.h"

namespace ramie::detail {
namespace {

Vars copy_without_places(const Program& program, const Vars& inputs, ProgramBuilder& builder) {
  std::vector<Var> renamed(program.var_count(), kNoVar);
  enter(renamed, program.inputs(), inputs);
  for (Node node : program.nodes()) {
    if (node.op.primitive == Primitive::move) {
      renamed[node.outputs[0]] = renamed[node.inputs[0]];
    } else if (node.op.primitive != Primitive::compute_on) {
      for (ProgramPtr& inner : node.op.programs) inner = localized(inner);
      builder.copy(node, renamed);
    } else if (node.op.as<attr::Place>().place == MemoryKind::host) {
      enter(renamed, node.outputs, copy_without_places(node.op.program(), look_up(renamed, node.inputs), builder));
    } else {
      fail("the device region at {} is inside a host region, where all work runs on the host", to_string(node.where));
    }
  }
  return look_up(renamed, program.outputs());
}

}  // namespace

ProgramPtr localized(const ProgramPtr& program) {
  if (!program->has_places()) return program;
  return program->derived("localized", [&] {
    ProgramBuilder builder;
    Vars inputs;
    for (const Type& type : all_in(MemoryKind::device, program->input_types())) inputs.push_back(builder.input(type));
    return builder.finish(copy_without_places(*program, inputs, builder));
  });
}

}  // namespace ramie::detail
