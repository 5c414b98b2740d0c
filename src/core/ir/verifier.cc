#include "core/base/error.h"
#include "core/ir/program.h"
#include "core/ir/type_rules.h"

namespace ramie::detail {

void verify(const Program& program) {
  Mask defined(program.var_count());
  const auto define = [&](const Vars& vars) {
    for (const Var var : vars) {
      if (var >= defined.size() || defined[var]) internal_error(fmt::format("%{} is defined twice", var));
      defined[var] = true;
    }
  };
  const auto use = [&](const Vars& vars) {
    OperandTypes types;
    for (const Var var : vars) {
      if (var >= defined.size() || !defined[var]) internal_error(fmt::format("%{} is used before it is defined", var));
      types.push_back(&program.type(var));
    }
    return types;
  };

  define(program.inputs());
  for (const Node& node : program.nodes()) {
    const OperandTypes operands = use(node.inputs);
    define(node.outputs);
    const Types results = program.types(node.outputs);
    try {
      ensure(infer_types(node.op, operands) == results, "a node's results have the wrong types");
    } catch (const Error& error) {
      internal_error(fmt::format("a {} node is ill typed: {}", node.op.name(), error.what()));
    }
    if (is_elementwise(node.op.primitive)) {
      for (const Type* operand : operands) ensure(operand->shape == results[0].shape, "a broadcast is implicit");
    }
    for (const ProgramPtr& inner : node.op.programs) verify(*inner);
  }
  use(program.outputs());
}

}  // namespace ramie::detail
