#include "core/tracing/slots.h"

namespace ramie::detail {

using Kind = Structure::Kind;

Slots slots_of(const Tree& tree) {
  const auto& nodes = tree.structure.nodes;
  const Array* leaf = tree.leaves.begin();
  Slots slots;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].kind != Kind::leaf && nodes[i].kind != Kind::variable) continue;
    slots.push_back({nodes[i].label(), i, {}});
    i += nodes[i].children;
    if (nodes[i].kind == Kind::leaf)
      slots.back().value = *leaf++;
    else if (i > slots.back().node)
      fail("the variable {} holds something other than an array", path_of(slots.back(), tree.structure));
  }
  return slots;
}

std::string path_of(const Slot& slot, const Structure& structure) { return structure.node_paths()[slot.node]; }

std::vector<std::string> paths_of(const Slots& slots, const Structure& structure) {
  std::vector<std::string> all = structure.node_paths();
  std::vector<std::string> paths;
  for (const Slot& slot : slots) paths.push_back(std::move(all[slot.node]));
  return paths;
}

Tree refilled(const Structure& structure, const Slots& slots) {
  Tree tree;
  auto slot = slots.begin();
  for (size_t i = 0; i < structure.nodes.size(); ++i) {
    Structure::Node& node = tree.structure.nodes.emplace_back(structure.nodes[i]);
    if (node.kind != Kind::leaf && node.kind != Kind::variable) continue;
    const Array& value = slot++->value;
    if (value.defined()) tree.leaves.push_back(value);
    if (node.kind == Kind::leaf) continue;
    i += std::exchange(node.children, value.defined());
    if (value.defined()) tree.structure.nodes.emplace_back();
  }
  return tree;
}

Tree trainable_part(const Tree& tree) {
  Slots slots = slots_of(tree);
  for (Slot& slot : slots) {
    if (!slot.trainable()) slot.value = {};
  }
  return refilled(tree.structure, slots);
}

Tree merged(const Tree& part, const Tree& rest) {
  match_leaves(part.structure, rest.structure);
  Slots slots = slots_of(part);
  const Slots others = slots_of(rest);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].value.defined()) slots[i].value = others[i].value;
  }
  return refilled(part.structure, slots);
}

std::map<std::string, Array> by_path(const Tree& tree) {
  std::map<std::string, Array> named;
  for (const std::string& path : tree.structure.paths()) {
    if (!named.emplace(path, tree.leaves[named.size()]).second)
      fail("two arrays have the path \"{}\"; rename a key that has a dot in it", path);
  }
  return named;
}

}  // namespace ramie::detail
