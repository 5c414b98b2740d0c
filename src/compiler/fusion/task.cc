#include "compiler/fusion/task.h"

namespace ramie::detail {

void note_op(const Node& node, std::vector<Primitive>& ops) {
  const auto note = [&](Primitive primitive) {
    if (std::ranges::find(ops, primitive) == ops.end()) ops.push_back(primitive);
  };
  const Primitive primitive = node.op.primitive;
  if (primitive == Primitive::multiply_add) {
    note(Primitive::add);
    note(Primitive::multiply);
  } else if (primitive != Primitive::materialize) {
    note(primitive == Primitive::reduce && node.inputs.size() == 2 ? Primitive::matmul : primitive);
  }
  for (const ProgramPtr& inner : node.op.programs) {
    for (const Node& part : inner->nodes()) note_op(part, ops);
  }
}

}  // namespace ramie::detail
