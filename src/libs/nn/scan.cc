#include "core/ir/prune.h"
#include "core/ops/promotion.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "libs/nn/layout.h"
#include "libs/nn/outcome.h"
#include "ramie/control_flow.h"
#include "ramie/nn/transforms.h"

namespace ramie::detail {
namespace {

Arrays values_of(const Slots& slots) {
  Arrays values;
  for (const Slot& slot : slots) values.push_back(slot.value);
  return values;
}

Tree tuple_of(const Arrays& arrays) { return flatten(std::vector(arrays.begin(), arrays.end())); }

/// One step of a scan, which also checks that what it writes to a shared variable is the same at every step.
Outcome checked_step(Function f, const Layout& layout, const Tree& arguments) {
  const auto [closure, returned] = trace_function(f, arguments.structure, types_of(arguments.leaves));
  const Outcome outcome =
      Outcome::of({returned, evaluate(*closure.program, concat(closure.captured, arguments.leaves))});
  const Mask varies =
      ~filter(layout.going(Way::shared), mask_of(values_of(layout.slots), std::mem_fn(&Array::defined)));
  const Arrays changes = layout.by_slot(outcome.changes);
  for (size_t i = 0, output = outcome.result.leaves.size(); i < changes.size(); output += changes[i++].defined()) {
    if (layout.ways[i] != Way::shared || !changes[i].defined()) continue;
    Mask wanted(closure.program->outputs().size());
    wanted[output] = true;
    if (any(tail(needed_inputs(*closure.program, wanted, Effects::drop), closure.captured.size()) & varies))
      layout.fail_shared(i, "step", "stack or carry");
  }
  return outcome;
}

}  // namespace

Tree lifted_scan(const nn::ScanOptions& options, Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("nn::scan", where);
  const Layout layout(arguments, options.shared, options.split, options.carried, 1, options.in_axes);
  const int64_t length = mapped_size(arguments, layout.in_axes(), options.length, "length");
  const Tree first_carry = arguments.children()[1];
  const size_t module_slots = slots_of(arguments.children()[0]).size();

  // The loop's carry is the call's, and then the module's carried variables. A stream that is split is carried too.
  Mask is_kept = layout.going(Way::carried) | layout.going(Way::split);
  const Mask is_carry = concat(Mask(module_slots), tail(is_kept, module_slots));
  is_kept = is_kept & ~is_carry;
  const Mask is_stacked = layout.going(Way::stacked);
  Arrays xs;
  for (size_t i = 0; i < is_stacked.size(); ++i) {
    if (is_stacked[i]) xs.push_back(moveaxis(layout.slots[i].value, layout.axes[i], 0));
  }

  Mask is_changed;
  bool has_ys = false;
  const auto step = [&](const Tree& both) {
    const std::vector<Tree> parts = both.children();
    const std::vector<Tree> carry = parts[0].children();
    Slots slots = layout.slots;
    for (const auto& [mask, tree] :
         {std::pair{&is_carry, &carry[0]}, {&is_kept, &carry[1]}, {&is_stacked, &parts[1]}}) {
      const Array* next = tree->leaves.begin();
      for (size_t i = 0; i < slots.size(); ++i) slots[i].value = (*mask)[i] ? *next++ : slots[i].value;
    }
    const Outcome outcome = checked_step(f, layout, refilled(layout.structure, slots));

    Arrays changes = layout.by_slot(outcome.changes);
    is_changed = mask_of(changes, std::mem_fn(&Array::defined));
    for (size_t i = 0; i < slots.size(); ++i) {
      if (is_changed[i] && !slots[i].value.defined() && layout.ways[i] == Way::carried)
        fail("{} is empty, so it cannot be carried", layout.path(i));
      if (!is_changed[i]) changes[i] = slots[i].value;
    }
    has_ys = outcome.result.structure != first_carry.structure;
    if (has_ys) split_pair(outcome.result.structure, "the carry and an output, or the carry alone");
    const std::vector<Tree> result =
        has_ys ? outcome.result.children() : std::vector{outcome.result, Tree::sequence({})};
    return Tree::sequence({Tree::sequence({result[0], tuple_of(filter(changes, is_kept))}),
                           Tree::sequence({result[1], tuple_of(filter(changes, is_changed & ~is_kept & ~is_carry))})});
  };
  const Tree init = Tree::sequence({first_carry, tuple_of(filter(values_of(layout.slots), is_kept))});
  const std::vector<Tree> done =
      scan(Function(step), Tree::sequence({init, tuple_of(xs)}), {length, options.reverse}, where).children();
  const std::vector<Tree> last = done[0].children();
  std::vector<Tree> ys = done[1].children();

  const Arrays carried = spread(concat(last[1].leaves, last[0].leaves), is_kept | is_carry);
  Arrays changes = spread(ys[1].leaves, is_changed & ~is_kept & ~is_carry);
  for (size_t i = 0; i < changes.size(); ++i) {
    if (!is_changed[i]) continue;
    if (carried[i].defined())
      changes[i] = carried[i];
    else if (layout.ways[i] == Way::stacked)
      changes[i] = moveaxis(changes[i], 0, layout.axes[i]);
    else
      changes[i] = length > 0 ? changes[i][0] : Array();
  }
  for (Array& y : ys[0].leaves) y = moveaxis(y, 0, options.out_axes);
  return Outcome{has_ys ? Tree::sequence({last[0], ys[0]}) : last[0], filter(changes, layout.variables())}.to_tree();
}

}  // namespace ramie::detail
