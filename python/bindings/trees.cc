#include "trees.h"

#include <bit>

namespace ramie::python {
namespace {

using Node = Structure::Node;
using Kind = Structure::Kind;

/// As `==`, but 1, 1.0 and True differ, as do the two zeros, and NaN equals itself.
bool identical(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.type().is(b.type())) return false;
  if (PyFloat_Check(a.ptr()))
    return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(a.ptr())) ==
           std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(b.ptr()));
  if (!PyTuple_CheckExact(a.ptr())) return a.equal(b);
  const auto left = nb::borrow<nb::tuple>(a);
  const auto right = nb::borrow<nb::tuple>(b);
  for (std::size_t i = 0; i < left.size() && i < right.size(); ++i) {
    if (!identical(left[i], right[i])) return false;
  }
  return left.size() == right.size();
}

/// A container's description is (its type, the names of its children or None, anything else that rebuilding it needs).
class PythonValue final : public detail::StaticValue {
 public:
  explicit PythonValue(nb::object held) : is_float_(PyFloat_Check(held.ptr())), object_(share(std::move(held))) {}

  nb::handle object() const { return *object_; }
  bool is_float() const override { return is_float_; }

  bool equals(const StaticValue& other) const override {
    const auto* same = dynamic_cast<const PythonValue*>(&other);
    const nb::gil_scoped_acquire gil;
    return same && identical(object(), same->object());
  }
  std::string to_string() const override {
    const nb::gil_scoped_acquire gil;
    return nb::repr(object()).c_str();
  }
  std::string key(std::size_t child) const override {
    const nb::gil_scoped_acquire gil;
    const nb::object names = object()[1];
    return names.is_none() ? std::to_string(child) : nb::str(nb::object(names[child])).c_str();
  }

 private:
  bool is_float_;
  std::shared_ptr<const nb::object> object_;
};

/// For each registered class, the functions that take one apart into (children, names, the rest) and put it together.
nb::handle registry() {
  static const nb::handle classes = nb::dict().release();
  return classes;
}

const Node& list_node() {
  static const auto* const node = new Node{
      Kind::sequence, 0, nullptr,
      static_value(nb::make_tuple(nb::handle(reinterpret_cast<PyObject*>(&PyList_Type)), nb::none(), nb::none()))};
  return *node;
}

/// A container's node and its children, as a tuple or a list. Nothing for a leaf.
std::optional<std::pair<Node, nb::object>> take_apart(nb::handle object) {
  const auto container = [&](Node node, nb::object children) {
    node.children = nb::len(children);
    return std::pair{std::move(node), std::move(children)};
  };
  const auto described = [&](Kind kind, nb::handle names, nb::handle rest) {
    return Node{kind, 0, nullptr, static_value(nb::make_tuple(object.type(), names, rest))};
  };
  PyObject* raw = object.ptr();
  if (nb::isinstance<Array>(object)) return {};
  if (object.is_none()) return container({Kind::optional}, nb::tuple());
  if (PyTuple_CheckExact(raw)) return container({Kind::sequence}, nb::borrow(object));
  if (PyList_CheckExact(raw)) return container(list_node(), nb::borrow(object));
  if (PyDict_CheckExact(raw)) {
    nb::list keys = nb::borrow<nb::dict>(object).keys();
    keys.sort();
    nb::list values;
    for (const nb::handle key : keys) values.append(object[key]);
    return container(described(Kind::mapping, nb::tuple(keys), nb::none()), values);
  }
  if (PyObject* functions = PyDict_GetItem(registry().ptr(), object.type().ptr())) {
    const nb::object parts = nb::handle(functions)[0](object);
    return container(described(Kind::mapping, nb::object(parts[1]), nb::object(parts[2])),
                     nb::tuple(nb::object(parts[0])));
  }
  if (PyTuple_Check(raw) && nb::hasattr(object, "_fields"))
    return container(described(Kind::sequence, object.attr("_fields"), nb::none()), nb::borrow(object));
  return {};
}

nb::object put_together(const Node& node, const nb::tuple& children) {
  if (node.kind == Kind::optional) return nb::none();
  if (!node.value) return children;
  if (node.value == list_node().value) return nb::list(children);
  if (const auto* buffer = dynamic_cast<const detail::Fixed<Buffer>*>(node.value.get()))
    return nb::cast(Buffer(buffer->value));
  const nb::handle description = object_of(*node.value);
  if (node.kind == Kind::fixed) return nb::borrow(description);
  const nb::object type = description[0];
  const nb::object names = description[1];
  if (node.kind == Kind::sequence) return type(*children);
  if (type.ptr() != reinterpret_cast<PyObject*>(&PyDict_Type))
    return registry()[type][1](children, names, description[2]);
  nb::dict dict;
  for (std::size_t i = 0; i < children.size(); ++i) dict[nb::object(names[i])] = children[i];
  return dict;
}

/// Makes a container that holds itself a RecursionError.
struct Deeper {
  Deeper() {
    if (Py_EnterRecursiveCall(" while flattening a tree") != 0) throw nb::python_error();
  }
  ~Deeper() { Py_LeaveRecursiveCall(); }
};

void walk(nb::handle object, nb::handle is_leaf, Structure& structure, detail::FunctionRef<void(nb::handle)> on_leaf) {
  auto parts = !is_leaf.is_none() && nb::bool_(is_leaf(object)) ? std::nullopt : take_apart(object);
  structure.nodes.push_back(parts ? std::move(parts->first) : Node{});
  if (!parts) return on_leaf(object);
  const Deeper deeper;
  for (const nb::handle child : parts->second) walk(child, is_leaf, structure, on_leaf);
}

using NextLeaf = detail::FunctionRef<nb::object()>;
nb::tuple build_children(const Node*& next, NextLeaf next_leaf);

nb::object build(const Node*& next, NextLeaf next_leaf) {
  const Node& node = *next;
  const nb::tuple children = build_children(next, next_leaf);
  return node.kind == Kind::leaf ? next_leaf() : put_together(node, children);
}

nb::tuple build_children(const Node*& next, NextLeaf next_leaf) {
  const unsigned count = next++->children;
  auto children = nb::steal<nb::tuple>(PyTuple_New(count));
  for (unsigned i = 0; i < count; ++i) PyTuple_SET_ITEM(children.ptr(), i, build(next, next_leaf).release().ptr());
  return children;
}

template <class Build>
auto build_with_arrays(const Tree& tree, Build how) {
  const Node* next = tree.structure.nodes.data();
  const Array* leaf = tree.leaves.data();
  return how(next, [&] { return nb::cast(*leaf++, nb::rv_policy::copy); });
}

nb::object unflatten_objects(const Structure& structure, nb::handle leaves) {
  const nb::tuple all(leaves);
  if (all.size() != structure.leaf_count())
    throw Error("the tree has " + std::to_string(structure.leaf_count()) + " leaves, not " +
                std::to_string(all.size()));
  const Node* next = structure.nodes.data();
  std::size_t used = 0;
  return build(next, [&]() -> nb::object { return all[used++]; });
}

/// The subtrees of `object` that stand where `prefix` has its leaves.
nb::list flatten_up_to(const Structure& prefix, nb::handle object) {
  nb::list subtrees;
  const Node* next = prefix.nodes.data();
  const auto match = [&](const auto& self, nb::handle subtree) -> void {
    const Node& expected = *next++;
    if (expected.kind == Kind::leaf) return subtrees.append(subtree);
    const auto parts = take_apart(subtree);
    if (!parts || parts->first != expected) {
      const std::string path = prefix.node_paths()[&expected - prefix.nodes.data()];
      throw Error(nb::str("the trees differ in structure{}{}: {!r:.200} does not match {}")
                      .format(path.empty() ? "" : " at ", path, subtree, prefix.to_string())
                      .c_str());
    }
    for (const nb::handle child : parts->second) self(self, child);
  };
  match(match, object);
  return subtrees;
}

}  // namespace

std::shared_ptr<const detail::StaticValue> static_value(nb::object object) {
  return std::make_shared<PythonValue>(std::move(object));
}
nb::handle object_of(const detail::StaticValue& value) { return static_cast<const PythonValue&>(value).object(); }

void append(Tree& tree, nb::handle object, Buffers buffers) {
  walk(object, nb::none(), tree.structure, [&](nb::handle leaf) {
    if (buffers == Buffers::kept && !nb::isinstance<Array>(leaf) && nb::isinstance<Buffer>(leaf))
      tree.structure.nodes.back() = detail::structure_of(*nb::inst_ptr<Buffer>(leaf)).nodes[0];
    else
      tree.leaves.push_back(to_array(leaf));
  });
}

Tree flatten(nb::handle object) {
  Tree tree;
  append(tree, object, Buffers::read);
  return tree;
}

nb::object unflatten(const Tree& tree) { return build_with_arrays(tree, build); }
nb::tuple unflatten_children(const Tree& tree) { return build_with_arrays(tree, build_children); }

void bind_trees(nb::module_& module) {
  nb::class_<Structure>(module, "PyTreeDef", "The structure of a tree, without its leaves.")
      .def_prop_ro("num_leaves", &Structure::leaf_count)
      .def_prop_ro("num_nodes", [](const Structure& self) { return self.nodes.size(); })
      .def_prop_ro("_description",
                   [](const Structure& self) {
                     return self.nodes[0].value ? nb::borrow(object_of(*self.nodes[0].value)) : nb::none();
                   })
      .def("children", &Structure::children)
      .def("unflatten", unflatten_objects)
      .def("flatten_up_to", flatten_up_to, nb::arg().none())
      .def(
          "__eq__", [](const Structure& a, const Structure& b) { return a == b; }, nb::is_operator())
      .def("__hash__", [](const Structure& self) { return self.nodes.size() * 31 + self.leaf_count(); })
      .def("__repr__", [](const Structure& self) { return "PyTreeDef(" + self.to_string() + ")"; });
  module.attr("registry") = registry();
  module.def(
      "flatten",
      [](nb::handle object, nb::handle is_leaf) {
        nb::list leaves;
        Structure structure;
        walk(object, is_leaf, structure, [&](nb::handle leaf) { leaves.append(leaf); });
        return std::pair{leaves, std::move(structure)};
      },
      nb::arg().none(), nb::arg().none());
}

}  // namespace ramie::python
