#pragma once

#include <unordered_map>

#include "trees.h"

// One Python object as one node of a `Structure`, and back.

namespace ramie::python {

using Node = Structure::Node;
using Kind = Structure::Kind;
/// A node and its children, as a tuple or a list.
using Parts = std::pair<Node, nb::object>;

/// A variable that an earlier field of the same module holds too, by its number among the module's variables.
struct Alias final : detail::StaticValue {
  explicit Alias(std::size_t number) : owner(number) {}

  bool equals(const StaticValue& other) const override {
    const auto* same = dynamic_cast<const Alias*>(&other);
    return same && owner == same->owner;
  }
  std::string to_string() const override { return "the module's variable " + std::to_string(owner); }

  std::size_t owner;
};

/// Takes the parts of one tree apart. In a module, what is not an array is static, and a variable is there only once.
class Dissector {
 public:
  /// Calls `visit(parts)`, which is to go on to the children. It gets nothing for a leaf.
  void take_apart(nb::handle object, detail::FunctionRef<void(std::optional<Parts>)> visit);

 private:
  Parts variable_parts(nb::handle variable);

  bool in_module_ = false;
  std::unordered_map<PyObject*, std::size_t> numbers_;
};

bool is_module(const Node& node);
/// For any node but a leaf or an `Alias`.
nb::object put_together(const Node& node, const nb::tuple& children);

/// For each registered class, the functions that take one apart into (children, names, the rest) and put it together.
nb::handle registry();
void register_modules(nb::object module, nb::object variable, nb::object classes, nb::object classify);

}  // namespace ramie::python
