#include "nodes.h"

#include <ramie/detail/variable.h>

#include <bit>

namespace ramie::python {
namespace {

/// A subclass may have an `==` of its own.
bool compares_as(nb::handle x, PyTypeObject& type) {
  return PyObject_TypeCheck(x.ptr(), &type) &&
         PyType_GetSlot(Py_TYPE(x.ptr()), Py_tp_richcompare) == PyType_GetSlot(&type, Py_tp_richcompare);
}

/// As `==`, but 1, 1.0 and True differ, as do the two zeros, and NaN equals itself.
bool identical(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.type().is(b.type())) return false;
  if (compares_as(a, PyFloat_Type))
    return std::bit_cast<std::uint64_t>(PyFloat_AsDouble(a.ptr())) ==
           std::bit_cast<std::uint64_t>(PyFloat_AsDouble(b.ptr()));
  static const nb::handle kNumPyFloat = nb::object(nb::module_::import_("numpy").attr("floating")).release();
  if (nb::isinstance(a, kNumPyFloat)) return identical(nb::float_(a), nb::float_(b));
  if (!compares_as(a, PyTuple_Type)) return a.equal(b);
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
  explicit PythonValue(nb::object held, bool by_identity = false)
      : is_float_(PyFloat_Check(held.ptr())), by_identity_(by_identity), object_(share(std::move(held))) {}

  nb::handle object() const { return *object_; }
  bool is_float() const override { return is_float_; }

  bool equals(const StaticValue& other) const override {
    const auto* same = dynamic_cast<const PythonValue*>(&other);
    const Gil gil;
    return same && (by_identity_ ? object().is(same->object()) : identical(object(), same->object()));
  }
  std::string to_string() const override {
    const Gil gil;
    return nb::repr(object()).c_str();
  }
  std::string key(std::size_t child) const override {
    const Gil gil;
    const nb::object names = object()[1];
    return names.is_none() ? std::to_string(child) : nb::str(nb::object(names[child])).c_str();
  }

 private:
  bool is_float_, by_identity_;
  std::shared_ptr<const nb::object> object_;
};

const Node& list_node() {
  static const auto* const node = new Node{
      Kind::sequence, 0, nullptr,
      static_value(nb::make_tuple(nb::handle(reinterpret_cast<PyObject*>(&PyList_Type)), nb::none(), nb::none()))};
  return *node;
}

/// What `ramie.nn` says of itself when it is imported.
struct ModuleSupport {
  nb::handle module, variable;
  nb::handle classes;   ///< Of variables, by role.
  nb::handle classify;  ///< For a field that is no container: a dict of attributes, True for a leaf, or False.
  nb::handle label = nb::str("_label").release(), value = nb::str("_value").release();
  nb::handle born = nb::str("_born").release(), made = nb::str("_made").release();
};

ModuleSupport& support() {
  static ModuleSupport one;
  return one;
}

bool is_a(nb::handle object, nb::handle type) {
  return type.is_valid() && PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
}

Parts container(Node node, nb::object children) {
  node.children = nb::len(children);
  return {std::move(node), std::move(children)};
}

Node described(nb::handle object, Kind kind, nb::handle names, nb::handle rest) {
  return {kind, 0, nullptr, static_value(nb::make_tuple(object.type(), names, rest))};
}

/// Nothing for a leaf. In a module a dict keeps its order, since a call may go through it in turn.
std::optional<Parts> container_parts(nb::handle object, bool in_module) {
  PyObject* raw = object.ptr();
  if (object.is_none()) return container({Kind::optional}, nb::tuple());
  if (PyTuple_CheckExact(raw)) return container({Kind::sequence}, nb::borrow(object));
  if (PyList_CheckExact(raw)) return container(list_node(), nb::borrow(object));
  if (PyDict_CheckExact(raw)) {
    nb::list keys = nb::borrow<nb::dict>(object).keys();
    if (!in_module) keys.sort();
    nb::list values;
    for (const nb::handle key : keys) values.append(object[key]);
    return container(described(object, Kind::mapping, nb::tuple(keys), nb::none()), values);
  }
  if (PyObject* functions = PyDict_GetItem(registry().ptr(), object.type().ptr())) {
    const nb::object parts = nb::handle(functions)[0](object);
    return container(described(object, Kind::mapping, nb::object(parts[1]), nb::object(parts[2])),
                     nb::tuple(nb::object(parts[0])));
  }
  if (PyTuple_Check(raw) && nb::hasattr(object, "_fields"))
    return container(described(object, Kind::sequence, object.attr("_fields"), nb::none()), nb::borrow(object));
  return {};
}

Parts attribute_parts(nb::handle object, nb::handle attributes) {
  const auto dict = nb::borrow<nb::dict>(attributes);
  return container(described(object, Kind::mapping, nb::tuple(dict.keys()), nb::none()), dict.values());
}

/// An instance with these attributes, whose `__init__` and `__setattr__` are not run.
nb::object instance_with(nb::handle type, nb::handle names, nb::handle values) {
  const nb::object made = nb::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type)).attr("__new__")(type);
  for (Py_ssize_t i = 0; i < PyTuple_Size(names.ptr()); ++i) {
    if (PyObject_GenericSetAttr(made.ptr(), PyTuple_GetItem(names.ptr(), i), PyTuple_GetItem(values.ptr(), i)) != 0)
      throw nb::python_error();
  }
  return made;
}

nb::object make_variable(const Node& node, const nb::tuple& children) {
  const ModuleSupport& nn = support();
  return instance_with(nb::object(nn.classes[static_cast<int>(node.label()->role)]),
                       nb::make_tuple(nn.label, nn.value, nn.born, nn.made),
                       nb::make_tuple(HeldLabel{std::static_pointer_cast<const detail::Label>(node.value)},
                                      node.children ? nb::borrow(children[0]) : nb::none(), detail::current_call(), 0));
}

std::optional<Parts> field_parts(nb::handle object) {
  PyObject* raw = object.ptr();
  if (!PyLong_Check(raw) && !PyFloat_Check(raw) && !PyUnicode_Check(raw)) {
    const nb::object kind = support().classify(object);
    if (PyDict_Check(kind.ptr())) return attribute_parts(object, kind);
    if (kind.ptr() == Py_True) return {};
  }
  return container({Kind::fixed, 0, nullptr, std::make_shared<PythonValue>(nb::borrow(object), PyCallable_Check(raw))},
                   nb::tuple());
}

}  // namespace

std::shared_ptr<const detail::StaticValue> static_value(nb::object object) {
  return std::make_shared<PythonValue>(std::move(object));
}
nb::handle object_of(const detail::StaticValue& value) { return static_cast<const PythonValue&>(value).object(); }

nb::handle registry() {
  static const nb::handle classes = nb::dict().release();
  return classes;
}

void register_modules(nb::object module, nb::object variable, nb::object classes, nb::object classify) {
  ModuleSupport& nn = support();
  std::tie(nn.module, nn.variable, nn.classes, nn.classify) =
      std::tuple{module.release(), variable.release(), classes.release(), classify.release()};
}

void Dissector::take_apart(nb::handle object, detail::FunctionRef<void(std::optional<Parts>)> visit) {
  if (nb::isinstance<Array>(object)) return visit({});
  const bool is_variable = is_a(object, support().variable);
  if (!is_variable && !is_a(object, support().module)) {
    std::optional<Parts> parts = container_parts(object, in_module_);
    return visit(parts || !in_module_ ? std::move(parts) : field_parts(object));
  }
  std::optional<Parts> parts = is_variable ? variable_parts(object) : attribute_parts(object, object.attr("__dict__"));
  const bool was_in_module = std::exchange(in_module_, !is_variable);
  visit(std::move(parts));
  in_module_ = was_in_module;
  if (!in_module_) numbers_.clear();
}

Parts Dissector::variable_parts(nb::handle variable) {
  if (const auto [known, is_new] = numbers_.try_emplace(variable.ptr(), numbers_.size()); !is_new)
    return container({Kind::fixed, 0, nullptr, std::make_shared<Alias>(known->second)}, nb::tuple());
  const nb::object value = variable.attr(support().value);
  return container({Kind::variable, 0, nullptr, nb::cast<const HeldLabel&>(variable.attr(support().label)).label},
                   value.is_none() ? nb::tuple() : nb::make_tuple(value));
}

bool is_module(const Node& node) {
  return node.kind == Kind::mapping && support().module.is_valid() &&
         PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(PyTuple_GetItem(object_of(*node.value).ptr(), 0)),
                          reinterpret_cast<PyTypeObject*>(support().module.ptr()));
}

nb::object put_together(const Node& node, const nb::tuple& children) {
  if (node.kind == Kind::optional) return node.children ? nb::borrow(children[0]) : nb::none();
  if (node.kind == Kind::variable) return make_variable(node, children);
  if (!node.value) return children;
  if (node.value == list_node().value) return nb::list(children);
  if (const auto* buffer = dynamic_cast<const detail::Fixed<Buffer>*>(node.value.get()))
    return nb::cast(Buffer(buffer->value));
  const nb::handle description = object_of(*node.value);
  if (node.kind == Kind::fixed) return nb::borrow(description);
  const nb::object type = description[0];
  const nb::object names = description[1];
  if (node.kind == Kind::sequence) return type(*children);
  if (PyObject* functions = PyDict_GetItem(registry().ptr(), type.ptr()))
    return nb::handle(functions)[1](children, names, description[2]);
  if (type.ptr() != reinterpret_cast<PyObject*>(&PyDict_Type)) return instance_with(type, names, children);
  nb::dict dict;
  for (std::size_t i = 0; i < children.size(); ++i) dict[nb::object(names[i])] = children[i];
  return dict;
}

}  // namespace ramie::python
