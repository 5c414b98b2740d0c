#include "core/ops/promotion.h"
#include "libs/nn/choose.h"
#include "libs/nn/layout.h"
#include "libs/nn/outcome.h"
#include "ramie/nn/transforms.h"
#include "ramie/random.h"

namespace ramie::detail {
namespace {

/// For a stream, or a stack of them, `count` streams each along a new first axis.
Array split_keys(const Array& key, const Array& drawn, int64_t count) {
  if (drawn.ndim() == 0) return random::key_data(random::split(drawn_key(key, drawn), count));
  return ramie::vmap([&](const Array& k, const Array& d) { return split_keys(k, d, count); }, {.out_axes = 1})(key,
                                                                                                               drawn);
}

}  // namespace

Tree lifted_vmap(const nn::VmapOptions& options, Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("nn::vmap", where);
  const Layout given(arguments, options.shared, options.split, {}, 0, options.in_axes);
  const int64_t size = mapped_size(arguments, given.in_axes(), options.axis_size, "axis_size");

  // A split stream gives one key, from which each element gets a stream of its own.
  const Mask is_split = given.going(Way::split);
  const Mask is_key = stream_keys(given.slots);
  Layout layout = given;
  for (size_t i = 0; i < is_split.size(); ++i) {
    if (!is_split[i]) continue;
    const Array& value = given.slots[i].value;
    layout.ways[i] = Way::stacked;
    layout.slots[i].value = is_key[i] ? split_keys(value, given.slots[i + 1].value, size)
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

}  // namespace ramie::detail
