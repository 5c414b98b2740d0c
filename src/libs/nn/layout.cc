#include "libs/nn/layout.h"

#include "core/tracing/trees.h"
#include "libs/nn/choose.h"

namespace ramie::detail {

Layout::Layout(const Tree& arguments, const nn::Filter& shared, const nn::Filter& split, const nn::Filter& carried,
               size_t carries, const MappedAxes& in_axes)
    : structure(arguments.structure), slots(slots_of(arguments)) {
  const std::vector<Tree> parts = arguments.children();
  if (parts.size() <= carries) fail("the call needs a module{}", carries > 0 ? " and then a carry" : "");
  const auto chosen = [&](const nn::Filter& filter) { return choose(slots_of(parts[0]), parts[0].structure, filter); };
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

void Layout::add_module(const Mask& shared, const Mask& split, const Mask& carried) {
  for (size_t i = 0; i < shared.size(); ++i) {
    if (shared[i] + split[i] + carried[i] > 1) fail("more than one of the filters chooses {}", path(i));
    if (split[i] && slots[i].role() != nn::Role::rng) fail("only streams can be split, and {} is not one", path(i));
    ways.push_back(shared[i] ? Way::shared : split[i] ? Way::split : carried[i] ? Way::carried : Way::stacked);
  }
}

Mask Layout::going(Way way) const {
  Mask mask;
  for (size_t i = 0; i < slots.size(); ++i) mask.push_back(ways[i] == way && slots[i].value.defined());
  return mask;
}

LeafAxes Layout::in_axes() const {
  LeafAxes each;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].value.defined()) each.push_back(ways[i] == Way::stacked ? std::optional(axes[i]) : std::nullopt);
  }
  return each;
}

void Layout::fail_shared(size_t slot, const char* unit, const char* fix) const {
  fail(R"({} is shared, but is given a value that differs for each {}; {} "{}")", path(slot), unit, fix,
       slots[slot].collection());
}

}  // namespace ramie::detail
