#include "trees.h"

#include "nodes.h"

namespace ramie::python {
namespace {

/// Makes a container that holds itself a RecursionError.
struct Deeper {
  Deeper() {
    if (Py_EnterRecursiveCall(" while flattening a tree") != 0) throw nb::python_error();
  }
  ~Deeper() { Py_LeaveRecursiveCall(); }
};

/// `on_part` gets each leaf and each variable, just after its node is added.
void walk(nb::handle root, nb::handle is_leaf, Structure& structure,
          detail::FunctionRef<void(nb::handle, Kind)> on_part) {
  Dissector dissector;
  const auto descend = [&](const auto& self, nb::handle object) -> void {
    const auto visit = [&](std::optional<Parts> parts) {
      const Kind kind = structure.nodes.emplace_back(parts ? std::move(parts->first) : Node{}).kind;
      if (kind == Kind::leaf || kind == Kind::variable) on_part(object, kind);
      if (!parts) return;
      const Deeper deeper;
      for (const nb::handle child : parts->second) self(self, child);
    };
    !is_leaf.is_none() && nb::bool_(is_leaf(object)) ? visit({}) : dissector.take_apart(object, visit);
  };
  descend(descend, root);
}

class Builder {
 public:
  Builder(const Structure& structure, detail::FunctionRef<nb::object()> next_leaf)
      : next_(structure.nodes.data()), next_leaf_(next_leaf) {}

  nb::object build() {
    const Node& node = *next_;
    const bool opens_module = !variables_ && is_module(node);
    if (opens_module) variables_.emplace();
    const nb::tuple children = build_children();
    if (opens_module) variables_.reset();
    if (node.kind == Kind::leaf) return next_leaf_();
    if (node.kind == Kind::variable && variables_) return variables_->emplace_back(put_together(node, children));
    const auto* alias = node.kind == Kind::fixed ? dynamic_cast<const Alias*>(node.value.get()) : nullptr;
    if (!alias) return put_together(node, children);
    if (!variables_ || alias->owner >= variables_->size())
      throw Error("a shared variable cannot be parted from its owner");
    return (*variables_)[alias->owner];
  }

  nb::tuple build_children() {
    const unsigned count = next_++->children;
    auto children = nb::steal<nb::tuple>(PyTuple_New(count));
    for (unsigned i = 0; i < count; ++i) PyTuple_SetItem(children.ptr(), i, build().release().ptr());
    return children;
  }

 private:
  const Node* next_;
  detail::FunctionRef<nb::object()> next_leaf_;
  std::optional<std::vector<nb::object>> variables_;  ///< Those of the outermost module, while that is being built.
};

template <class Build>
auto build_with_arrays(const Tree& tree, Build how) {
  const Array* leaf = tree.leaves.data();
  return (Builder(tree.structure, [&] { return nb::cast(*leaf++, nb::rv_policy::copy); }).*how)();
}

nb::object unflatten_objects(const Structure& structure, nb::handle leaves) {
  const nb::tuple all(leaves);
  if (all.size() != structure.leaf_count())
    throw Error("the tree has " + std::to_string(structure.leaf_count()) + " leaves, not " +
                std::to_string(all.size()));
  std::size_t used = 0;
  return Builder(structure, [&]() -> nb::object { return all[used++]; }).build();
}

/// Static values may differ, as may whether a variable is frozen or empty.
bool corresponds(const Node& a, const Node& b) {
  return a.label()               ? b.label() && a.label()->role == b.label()->role
         : a.kind == Kind::fixed ? b.kind == a.kind
                                 : a == b;
}

/// The subtrees of `object` that stand where `prefix` has its leaves, with `absent` where `object` has an empty
/// variable.
nb::list flatten_up_to(const Structure& prefix, nb::handle object, nb::handle absent) {
  nb::list subtrees;
  Dissector dissector;
  const Node* next = prefix.nodes.data();
  const auto match = [&](const auto& self, nb::handle subtree) -> void {
    const Node& expected = *next++;
    if (expected.kind == Kind::leaf) return subtrees.append(subtree);
    dissector.take_apart(subtree, [&](std::optional<Parts> parts) {
      if (!parts || !corresponds(expected, parts->first)) {
        const std::string path = prefix.node_paths()[&expected - prefix.nodes.data()];
        throw Error(nb::str("the trees differ in structure{}{}: {!r:.200} does not match {}")
                        .format(path.empty() ? "" : " at ", path, subtree, prefix.to_string())
                        .c_str());
      }
      for (unsigned open = expected.children > parts->first.children; open > 0; open += next++->children - 1) {
        if (next->kind == Kind::leaf) subtrees.append(absent);
      }
      if (expected.children != parts->first.children) return;
      for (const nb::handle child : parts->second) self(self, child);
    });
  };
  match(match, object);
  return subtrees;
}

}  // namespace

void append(Tree& tree, nb::handle object, Buffers buffers) {
  walk(object, nb::none(), tree.structure, [&](nb::handle leaf, Kind kind) {
    if (kind != Kind::leaf) return;
    if (buffers == Buffers::kept && !nb::isinstance<Array>(leaf) && nb::isinstance<Buffer>(leaf))
      tree.structure.nodes.back() = detail::structure_of(*nb::inst_ptr<Buffer>(leaf)).nodes[0];
    else if (std::optional<Array> array = try_array(leaf))
      tree.leaves.push_back(*std::move(array));
    else
      nb::module_::import_("ramie.tree").attr("_refuse_leaf")(object, leaf);
  });
}

Tree flatten(nb::handle object) {
  Tree tree;
  append(tree, object, Buffers::read);
  return tree;
}

nb::list variables_in(nb::handle object) {
  nb::list variables;
  Structure structure;
  walk(object, nb::none(), structure, [&](nb::handle part, Kind kind) {
    if (kind == Kind::variable) variables.append(part);
  });
  return variables;
}

nb::object unflatten(const Tree& tree) { return build_with_arrays(tree, &Builder::build); }
nb::tuple unflatten_children(const Tree& tree) { return build_with_arrays(tree, &Builder::build_children); }

void bind_trees(nb::module_& module) {
  nb::class_<Structure>(module, "PyTreeDef", "The structure of a tree, without its leaves.")
      .def_prop_ro("num_leaves", &Structure::leaf_count)
      .def_prop_ro("num_nodes", [](const Structure& self) { return self.nodes.size(); })
      .def_prop_ro("_description",
                   [](const Structure& self) {
                     const Node& root = self.nodes[0];
                     return root.value && root.children && !root.label() ? nb::borrow(object_of(*root.value))
                                                                         : nb::none();
                   })
      .def_prop_ro("_is_variable", [](const Structure& self) { return self.nodes[0].label() != nullptr; })
      .def("_paths", &Structure::paths)
      .def("children", &Structure::children)
      .def("unflatten", unflatten_objects)
      .def(
          "flatten_up_to", [](const Structure& self, nb::handle tree) { return flatten_up_to(self, tree, nb::none()); },
          nb::arg().none())
      .def("_flatten_up_to", flatten_up_to, nb::arg().none(), nb::arg().none())
      .def(
          "__eq__", [](const Structure& a, const Structure& b) { return a == b; }, nb::is_operator())
      .def("__hash__", [](const Structure& self) { return self.nodes.size() * 31 + self.leaf_count(); })
      .def("__repr__", [](const Structure& self) { return "PyTreeDef(" + self.to_string() + ")"; });
  module.attr("registry") = registry();
  module.def("variables_in", variables_in, nb::arg().none());
  module.def("register_modules", register_modules);
  module.def(
      "flatten",
      [](nb::handle object, nb::handle is_leaf) {
        nb::list leaves;
        Structure structure;
        walk(object, is_leaf, structure, [&](nb::handle part, Kind kind) {
          if (kind == Kind::leaf) leaves.append(part);
        });
        return std::pair{leaves, std::move(structure)};
      },
      nb::arg().none(), nb::arg().none());
}

}  // namespace ramie::python
