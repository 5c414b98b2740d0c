#include <optional>

#include "compiler/dataflow.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr double kMostStackedBytes = 32 << 20;

const Operation& transposition() {
  static const Operation op{P::transpose, attr::Axes{{1, 0}}};
  return op;
}

/// The product of two matrices that each step adds to a carry, if that is all that the body does with either.
const Node* summed_product(const Program& body, const Dataflow& flow, const attr::Scan& loop, size_t carry) {
  const Var before = body.inputs()[loop.constants + carry];
  const Node* sum = flow.producer(body.outputs()[carry]);
  if (!sum || sum->op.primitive != P::add || std::ranges::count(sum->inputs, before) != 1) return nullptr;
  const Var term = sum->inputs[sum->inputs[0] == before ? 1 : 0];
  const Node* product = flow.producer(term);
  if (!product || product->op.primitive != P::matmul || body.type(term).rank() != 2) return nullptr;
  if (flow.use_count(before) != 1 || flow.use_count(term) != 1 || flow.use_count(sum->outputs[0]) != 1) return nullptr;
  const size_t step_bytes = body.type(product->inputs[0]).bytes() + body.type(product->inputs[1]).bytes();
  return static_cast<double>(step_bytes) * static_cast<double>(loop.length) <= kMostStackedBytes ? product : nullptr;
}

Vars gathered(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != P::scan) return r.keep(op, operands);
  const Program& body = op.program();
  const auto& loop = op.as<attr::Scan>();
  const Dataflow flow(body);

  ProgramBuilder inner;
  std::vector<Var> inside(body.var_count(), kNoVar);
  for (const Var input : body.inputs()) inside[input] = inner.input(body.type(input));
  for (const Node& node : body.nodes()) inner.copy(node, inside);

  // Both factors are stacked with the summed axis first, so that it can be joined with the axis of the steps.
  Vars outputs = look_up(inside, body.outputs());
  std::vector<size_t> sums;
  for (size_t carry = 0; carry < loop.carries; ++carry) {
    const Node* product = summed_product(body, flow, loop, carry);
    if (!product) continue;
    sums.push_back(carry);
    outputs.append(inner.add(transposition(), {inside[product->inputs[0]]}, product->where));
    outputs.push_back(inside[product->inputs[1]]);
  }
  Vars results = r.keep({P::scan, loop, {inner.finish(outputs)}}, operands);

  const Var* factors = results.begin() + body.outputs().size();
  const auto next_rows = [&] {
    const Shape shape = r.type(*factors).shape;
    return r.reshape(*factors++, {shape[0] * shape[1], shape[2]});
  };
  for (const size_t carry : sums) {
    const Var left = r.emit(transposition(), {next_rows()});
    results[carry] = r.emit({P::add}, {operands[loop.constants + carry], r.emit({P::matmul}, {left, next_rows()})});
  }
  return head(results, body.outputs().size());
}

}  // namespace

ProgramPtr gather_products(const Program& program) { return Rewriter::rewrite(program, gathered); }

}  // namespace ramie::detail
