#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

using P = Primitive;

Vars fused(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != P::add && op.primitive != P::subtract) return r.keep(op, operands);
  const DType dtype = r.type(operands[0]).dtype;
  for (const size_t side : {0, 1}) {
    const Node* product = r.made_by(operands[side], P::multiply);
    if (!product || r.old_flow().use_count(r.old_node().inputs[side]) != 1 || (dtype != float32 && dtype != float64))
      continue;
    Vars terms = concat(product->inputs, Vars{operands[1 - side]});
    // Negating a broadcast would take a kernel of its own.
    Var& subtracted = terms[side == 0 ? 2 : r.made_by(terms[0], P::broadcast) ? 1 : 0];
    if (op.primitive == P::subtract) subtracted = r.emit({P::negative}, {subtracted});
    return r.keep({P::multiply_add}, terms);
  }
  return r.keep(op, operands);
}

}  // namespace

ProgramPtr fuse_multiply_adds(const Program& program) {
  return program.uses(P::checkpoint) ? prune(program) : prune(*Rewriter::rewrite(program, fused));
}

}  // namespace ramie::detail
