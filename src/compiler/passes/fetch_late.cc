#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// Whether a scan stacks that result on the device, from slices in host memory and without its carries.
bool is_fetched(const Node& scan, size_t result) {
  const Program& body = scan.op.program();
  const auto& loop = scan.op.as<attr::Scan>();
  if (result < loop.carries || !body.uses(P::move) || body.type(body.outputs()[result]).on_host()) return false;
  Mask wanted(body.outputs().size());
  wanted[result] = true;
  const Mask needed = tail(needed_inputs(body, wanted, Effects::drop), loop.constants);
  return !any(head(needed, loop.carries)) &&
         std::ranges::any_of(filter(tail(body.input_types(), loop.constants), needed), &Type::on_host);
}

Vars fetched_late(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != P::scan) return r.keep(op, operands);
  attr::Scan loop = op.as<attr::Scan>();
  for (const Var x : tail(operands, loop.constants + loop.carries)) {
    const Node* found = r.made_by(x, P::scan);
    if (!found || !is_fetched(*found, std::ranges::find(found->outputs, x) - found->outputs.begin())) continue;

    const Node first = *found;
    const Vars xs = tail(operands, loop.constants + loop.carries);
    Mask results;
    for (const Var y : first.outputs)
      results.push_back(std::ranges::count(xs, y) > 0 && is_fetched(first, results.size()));
    const Mask needed = needed_inputs(first.op.program(), results, Effects::drop);
    const ProgramPtr part = prune(first.op.program(), needed, results, Effects::drop);
    const size_t constants = count(head(needed, first.op.as<attr::Scan>().constants));

    ProgramBuilder body;
    std::vector<Var> early = body.inputs_like(*part);
    for (const Node& node : part->nodes()) body.copy(node, early);
    std::vector<Var> late = body.inputs_like(op.program());
    const Vars own_inputs = look_up(late, op.program().inputs());
    const Vars stacks = filter(first.outputs, results);
    for (size_t i = loop.constants + loop.carries; i < operands.size(); ++i) {
      const Var* stack = std::ranges::find(stacks, operands[i]);
      if (stack != stacks.end()) late[op.program().inputs()[i]] = early[part->outputs()[stack - stacks.begin()]];
    }
    for (const Node& node : op.program().nodes()) body.copy(node, late);

    const auto around = [&](const Vars& own, const Vars& more) {
      return concat(head(more, constants), own, tail(more, constants));
    };
    const ProgramPtr both =
        body.finish(around(own_inputs, look_up(early, part->inputs())), look_up(late, op.program().outputs()));
    loop.constants += constants;
    return r.keep({P::scan, loop, {both}}, around(operands, filter(first.inputs, needed)));
  }
  return r.keep(op, operands);
}

}  // namespace

ProgramPtr fetch_late(const Program& program) { return prune(*Rewriter::rewrite(program, fetched_late)); }

}  // namespace ramie::detail
