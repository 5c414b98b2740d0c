#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {

ProgramPtr inline_calls(const Program& program) {
  return Rewriter::rewrite(program, [](Rewriter& rewriter, const Operation& op, const Vars& operands) {
    const bool is_call = op.primitive == Primitive::call || op.primitive == Primitive::custom_jvp;
    return is_call ? rewriter.splice(op.program(), operands) : rewriter.keep(op, operands);
  });
}

}  // namespace ramie::detail
