#include "ramie/nn/transforms.h"

#include "core/ops/promotion.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "libs/nn/outcome.h"
#include "ramie/control_flow.h"

namespace ramie::detail {

Tree lifted_value_and_grad(const DiffOptions& options, Function f, const Tree& arguments, SourceLocation where) {
  const auto with_loss_first = [&](const Tree& point) {
    const Tree outcome = f(point);
    Tree value = outcome.children()[0];
    if (options.has_aux) split_pair(value.structure, "a result and auxiliary data");
    return Tree::sequence({options.has_aux ? value.children()[0] : value, outcome});
  };
  const auto [value, gradients] =
      value_and_grad(with_loss_first, arguments, {options.argnums, true}, "nn::grad", where);
  const std::vector<Tree> outcome = value.children()[1].children();
  return Tree::sequence({Tree::sequence({outcome[0], gradients}), outcome[1]});
}

Tree lifted_cond(const Operand& predicate, Function on_true, Function on_false, const Tree& arguments) {
  const Scope scope("nn::cond", predicate.where);
  // The traces are cached, so a first look at what each branch changes costs little.
  Mask changed(variables_of(arguments).size());
  for (const Function branch : {on_true, on_false}) {
    const Trace discarded;
    changed = changed | mask_of(Outcome::of(call_user(branch, arguments)).changes, std::mem_fn(&Array::defined));
  }
  const auto completed = [&](Function branch, const Tree& operands) {
    Outcome outcome = Outcome::of(branch(operands));
    const Slots variables = variables_of(operands);
    for (size_t i = 0; i < changed.size(); ++i) {
      if (!changed[i] || outcome.changes[i].defined()) continue;
      if (!variables[i].value.defined())
        fail("only one branch fills the empty argument {}", path_of(variables[i], operands.structure));
      outcome.changes[i] = variables[i].value;
    }
    return outcome.to_tree();
  };
  return cond(predicate, Function(std::bind_front(completed, on_true)), Function(std::bind_front(completed, on_false)),
              arguments);
}

Tree lifted_precision(const DType& dtype, Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("nn::mixed_precision", where);
  if (!is_floating(dtype)) fail("needs a floating-point dtype, not {}", name_of(dtype));
  const auto cast = [](const Tree& tree, auto applies, DType target) {
    Slots slots = slots_of(tree);
    for (Slot& slot : slots) {
      if (slot.role() == nn::Role::param && slot.value.defined() && !slot.value.weak() && !is_handle(slot.value) &&
          applies(slot.value.dtype()))
        slot.value = astype(slot.value, target);
    }
    return refilled(tree.structure, slots);
  };
  Outcome outcome = Outcome::of(call_user(f, cast(arguments, is_floating, dtype)));
  outcome.result = cast(outcome.result, [&](DType own) { return own == dtype; }, promote_types(dtype, float32));
  const Slots variables = variables_of(arguments);
  for (size_t i = 0; i < variables.size(); ++i) {
    if (outcome.changes[i].defined() && variables[i].value.defined())
      outcome.changes[i] = astype(outcome.changes[i], variables[i].value.dtype());
  }
  return outcome.to_tree();
}

}  // namespace ramie::detail
