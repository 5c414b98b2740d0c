#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {

ProgramPtr widen_scatters(const Program& program, const Target& target) {
  if (!program.uses(Primitive::scatter)) return program.shared_from_this();
  return Rewriter::rewrite(program, [&](Rewriter& r, const Operation& op, const Vars& operands) -> Vars {
    if (op.primitive != Primitive::scatter) return r.keep(op, operands);
    const auto& how = op.as<attr::Scatter>();
    const Type array = r.type(operands[0]);
    const int64_t picks = product(part(r.type(operands[1]).shape, how.batch));
    if (array.dtype != float32 || how.combiner != Primitive::add || picks <= kLongestPlainSum ||
        (array.shape[how.axis] > picks && target.has_libraries))
      return r.keep(op, operands);
    const auto as = [&](DType dtype, Var x) { return r.emit({Primitive::convert, attr::Cast{dtype}}, {x}); };
    return {as(float32, r.emit(op, {as(float64, operands[0]), operands[1], as(float64, operands[2])}))};
  });
}

}  // namespace ramie::detail
