#pragma once

#include "convert.h"

// Python's containers as the nodes of a `Structure`. A tuple is a bare sequence; any other container keeps what
// rebuilds it as the node's static value.

namespace ramie::python {

using detail::Structure;
using detail::Tree;

/// A static value that Python compares: a static argument, or the description of a container.
std::shared_ptr<const detail::StaticValue> static_value(nb::object object);
nb::handle object_of(const detail::StaticValue& value);

/// Whether a buffer in a tree becomes an array, or a static value.
enum class Buffers : bool { read, kept };

/// Adds a subtree whose leaves must be arrays, buffers or numbers.
void append(Tree& tree, nb::handle object, Buffers buffers);
Tree flatten(nb::handle object);

/// A variable's label, as Python holds it.
struct HeldLabel {
  detail::LabelPtr label;
};
/// The variables of a tree, in order.
nb::list variables_in(nb::handle object);

nb::object unflatten(const Tree& tree);
/// The children of the root, whatever its kind.
nb::tuple unflatten_children(const Tree& tree);

}  // namespace ramie::python
