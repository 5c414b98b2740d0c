#include "compiler/fusion/dataflow.h"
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

/// The product of two matrices that a term is, or is the transpose of, if its factors are worth keeping instead.
const Node* product_in(const Dataflow& flow, Var term, int64_t steps) {
  const Node* node = flow.producer(term);
  if (!node || flow.use_count(term) != 1 || flow.program().type(term).rank() != 2) return nullptr;
  if (node->op == transposition() && flow.use_count(node->inputs[0]) == 1) node = flow.producer(node->inputs[0]);
  if (!node || node->op.primitive != P::matmul) return nullptr;
  const size_t step_bytes = flow.program().type(node->inputs[0]).bytes() + flow.program().type(node->inputs[1]).bytes();
  return static_cast<double>(step_bytes) * static_cast<double>(steps) <= kMostStackedBytes ? node : nullptr;
}

Vars gathered(Rewriter& r, const Operation& op, const Vars& operands) {
  // Keeping the factors would take the memory that a checkpoint is there to save.
  if (op.primitive != P::scan || op.program().uses(P::checkpoint)) return r.keep(op, operands);
  const Program& body = op.program();
  const auto& loop = op.as<attr::Scan>();
  const Dataflow flow(body);

  ProgramBuilder inner;
  std::vector<Var> inside = inner.inputs_like(body);
  for (const Node& node : body.nodes()) inner.copy(node, inside);

  // Both factors are stacked with the summed axis first, so that it can be joined with the axis of the steps.
  Vars outputs = look_up(inside, body.outputs());
  std::vector<size_t> carries;  // For each product that is taken out.
  for (size_t carry = 0; carry < loop.carries; ++carry) {
    const Var before = body.inputs()[loop.constants + carry];
    const Vars terms = flow.terms_of(body.outputs()[carry]);
    const auto product_of = [&](Var term) { return product_in(flow, term, loop.length); };
    if (flow.use_count(before) != 1 || std::ranges::count(terms, before) != 1 ||
        std::ranges::none_of(terms, product_of))
      continue;
    outputs[carry] = inside[before];
    for (const Var term : terms) {
      if (const Node* product = product_of(term)) {
        const Vars factors = {inner.add(transposition(), {inside[product->inputs[0]]}, product->where)[0],
                              inside[product->inputs[1]]};
        outputs.append(product == flow.producer(term) ? factors : Vars{factors[1], factors[0]});
        carries.push_back(carry);
      } else if (term != before) {
        outputs[carry] = inner.add({P::add}, {outputs[carry], inside[term]}, r.old_node().where)[0];
      }
    }
  }
  Vars results = r.keep({P::scan, loop, {inner.finish(outputs)}}, operands);

  const Var* factors = results.begin() + body.outputs().size();
  const auto next_rows = [&] {
    const Shape shape = r.type(*factors).shape;
    return r.reshape(*factors++, {shape[0] * shape[1], shape[2]});
  };
  for (const size_t carry : carries) {
    const Var left = r.emit(transposition(), {next_rows()});
    results[carry] = r.emit({P::add}, {results[carry], r.emit({P::matmul}, {left, next_rows()})});
  }
  return head(results, body.outputs().size());
}

}  // namespace

ProgramPtr gather_products(const Program& program) { return Rewriter::rewrite(program, gathered); }

}  // namespace ramie::detail
