#pragma once

#include "core/tracing/array_data.h"
#include "ramie/detail/function.h"

namespace ramie::detail {

/// A place in a tree where an array can be: a variable, which may be empty, or a bare leaf.
struct Slot {
  const Label* label;  ///< Null for a bare leaf, which counts as a parameter.
  size_t node;
  Array value;

  nn::Role role() const { return label ? label->role : nn::Role::param; }
  std::string_view collection() const { return label ? std::string_view(label->collection) : "params"; }
  bool trainable() const { return !label || label->trainable(); }
};
using Slots = std::vector<Slot>;

/// The labels point into the tree.
Slots slots_of(const Tree& tree);
std::string path_of(const Slot& slot, const Structure& structure);
std::vector<std::string> paths_of(const Slots& slots, const Structure& structure);

/// The tree whose slots these are, with the values that they have now.
Tree refilled(const Structure& structure, const Slots& slots);

/// The tree with its variables empty, but for the parameters that are not frozen.
Tree trainable_part(const Tree& tree);
/// `part`, whose empty variables take their values from `rest`.
Tree merged(const Tree& part, const Tree& rest);

/// The leaves by their paths. Throws if two have the same.
std::map<std::string, Array> by_path(const Tree& tree);

}  // namespace ramie::detail
