#pragma once

#include "compiler/fusion/dataflow.h"
#include "compiler/fusion/group.h"

namespace ramie::detail {

/// Where the code for one node gets the elements of its operands.
class ElementSource {
 public:
  virtual Group::Term element(Group& group, Var value, Position position) = 0;
  /// The group loads from the value at addresses of its own making.
  virtual void must_be_stored(const Group& reader, Var value) = 0;

 protected:
  ~ElementSource() = default;
};

/// Defines a term, which is an element of a fusible node's result, by instructions on elements of its operands.
void define_element(const Program& program, const Dataflow& flow, const Node& node, Group& group, Group::Term term,
                    ElementSource& source);

}  // namespace ramie::detail
