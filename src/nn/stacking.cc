#include "array/trace.h"
#include "array/trees.h"
#include "ir/prune.h"
#include "nn/choose.h"
#include "nn/outcome.h"
#include "ops/promotion.h"
#include "ramie/control_flow.h"
#include "ramie/nn/transforms.h"
#include "ramie/random.h"
#include "transforms/vmap.h"

// The lifted vmap and scan, which differ from the plain ones in how they lay out a module's variables.

namespace ramie::detail {
namespace {

enum class Way : unsigned char { stacked, shared, split, carried };

/// How each slot of a call's arguments is treated.
struct Layout {
  Structure structure;
  Slots slots;
  std::vector<Way> ways;
  std::vector<int> axes;  ///< Of those that are stacked.

  /// The module's slots go by the filters. Those of the next `carries` arguments are carried, and the rest go by
  /// `in_axes`.
  Layout(const Tree& arguments, const nn::Filter& shared, const nn::Filter& split, const nn::Filter& carried,
         size_t carries, const MappedAxes& in_axes)
      : structure(arguments.structure), slots(slots_of(arguments)) {
    const std::vector<Tree> parts = arguments.children();
    if (parts.size() <= carries) fail("the call needs a module{}", carries > 0 ? " and then a carry" : "");
    const auto chosen = [&](const nn::Filter& filter) {
      return choose(slots_of(parts[0]), parts[0].structure, filter);
    };
    add_module(chosen(shared), chosen(split), chosen(carried));
    for (size_t i = 1; i <= carries; ++i) ways.resize(ways.size() + slots_of(parts[i]).size(), Way::carried);
    axes.resize(ways.size());

    const Tree rest = Tree::sequence(tail(parts, 1 + carries));
    const LeafAxes given = leaf_axes(in_axes, rest.structure, "in_axes");
    for (auto axis = given.begin(); const Slot& slot : slots_of(rest)) {
      const std::optional<int> own = slot.value.defined() ? *axis++ : 0;
      ways.push_back(own ? Way::stacked : Way::shared);
      axes.push_back(own.value_or(0));
    }
  }

  void add_module(const Mask& shared, const Mask& split, const Mask& carried) {
    for (size_t i = 0; i < shared.size(); ++i) {
      if (shared[i] + split[i] + carried[i] > 1) fail("more than one of the filters chooses {}", path(i));
      if (split[i] && slots[i].role() != nn::Role::rng) fail("only streams can be split, and {} is not one", path(i));
      ways.push_back(shared[i] ? Way::shared : split[i] ? Way::split : carried[i] ? Way::carried : Way::stacked);
    }
  }

  std::string path(size_t slot) const { return "argument " + path_of(slots[slot], structure); }

  /// The slots that have a value and go this way.
  Mask going(Way way) const {
    Mask mask;
    for (size_t i = 0; i < slots.size(); ++i) mask.push_back(ways[i] == way && slots[i].value.defined());
    return mask;
  }

  LeafAxes in_axes() const {
    LeafAxes each;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].value.defined()) each.push_back(ways[i] == Way::stacked ? std::optional(axes[i]) : std::nullopt);
    }
    return each;
  }

  /// An outcome has changes for the variables, and this gives them for the slots.
  Arrays by_slot(const Arrays& changes) const { return spread(changes, variables()); }
  Mask variables() const { return mask_of(slots, std::mem_fn(&Slot::label)); }

  [[noreturn]] void fail_shared(size_t slot, const char* unit, const char* fix) const {
    fail(R"({} is shared, but is given a value that differs for each {}; {} "{}")", path(slot), unit, fix,
         slots[slot].collection());
  }
};

Arrays values_of(const Slots& slots) {
  Arrays values;
  for (const Slot& slot : slots) values.push_back(slot.value);
  return values;
}

Tree tuple_of(const Arrays& arrays) { return flatten(std::vector(arrays.begin(), arrays.end())); }

/// For a stream, or a stack of them, `count` streams each along a new first axis.
Array split_keys(const Array& key, const Array& drawn, int64_t count) {
  if (drawn.ndim() == 0) return random::split(drawn_key(key, drawn), count);
  return ramie::vmap([&](const Array& k, const Array& d) { return split_keys(k, d, count); }, {.out_axes = 1})(key,
                                                                                                               drawn);
}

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

Tree lifted_vmap(const nn::VmapOptions& options, Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("nn::vmap", where);
  const Layout given(arguments, options.shared, options.split, {}, 0, options.in_axes);
  const int64_t size = mapped_size(arguments, given.in_axes(), options.axis_size, "axis_size");

  // A split stream gives one key, from which each element gets a stream of its own.
  const Mask is_split = given.going(Way::split);
  Layout layout = given;
  for (size_t i = 0; i < is_split.size(); ++i) {
    if (!is_split[i]) continue;
    const Array& value = given.slots[i].value;
    layout.ways[i] = Way::stacked;
    layout.slots[i].value = is_stream_key(given.slots[i], given.structure)
                                ? split_keys(value, given.slots[i + 1].value, size)
                                : zeros(with_inserted(value.shape(), 0, size), value.dtype());
  }

  std::vector<size_t> slot_of_output;
  const auto out_axes = [&](const Structure& returned) {
    const std::vector<Structure> parts = returned.children();
    const std::vector<Structure> changes = parts[1].children();
    LeafAxes axes = leaf_axes(options.out_axes, parts[0], "out_axes");
    for (size_t i = 0, variable = 0; i < layout.slots.size(); ++i) {
      if (!layout.slots[i].label || changes[variable++].leaf_count() == 0) continue;
      axes.push_back(layout.ways[i] == Way::stacked ? std::optional(layout.axes[i]) : std::nullopt);
      slot_of_output.push_back(i);
    }
    return axes;
  };
  const auto on_varying = [&](const Structure& returned, size_t leaf) {
    const Structure result = returned.children()[0];
    if (leaf < result.leaf_count()) fail_unmapped_result(result, leaf);
    layout.fail_shared(slot_of_output[leaf - result.leaf_count()], "element", "stack");
  };
  Outcome outcome = Outcome::of(vmap_leaves(f, refilled(layout.structure, layout.slots), layout.in_axes(), size,
                                            options.axis_name, out_axes, on_varying));

  Arrays changes = layout.by_slot(outcome.changes);
  for (size_t i = 0; i < changes.size(); ++i) {
    if (is_split[i] && changes[i].defined()) changes[i] = given.slots[i].value + 1;
  }
  outcome.changes = filter(changes, layout.variables());
  return outcome.to_tree();
}

Tree lifted_scan(const nn::ScanOptions& options, Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("nn::scan", where);
  const Layout layout(arguments, options.shared, options.split, options.carried, 1, options.in_axes);
  const int64_t length = mapped_size(arguments, layout.in_axes(), options.length, "length");
  const Tree first_carry = arguments.children()[1];
  const size_t module_slots = slots_of(arguments.children()[0]).size();

  // The loop's carry is the call's, and then the module's carried variables. A stream that is carried is split.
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
  for (Array& y : ys[0].leaves) y = moveaxis(y, 0, options.out_axis);
  return Outcome{has_ys ? Tree::sequence({last[0], ys[0]}) : last[0], filter(changes, layout.variables())}.to_tree();
}

}  // namespace ramie::detail
