#pragma once

#include "core/tracing/slots.h"

namespace ramie::detail {

/// The result of a lifted call, and the new value, if any, of each variable of its arguments.
struct Outcome {
  Tree result;
  Arrays changes;

  static Outcome of(const Tree& pair);
  Tree to_tree() const;
};

inline Slots variables_of(const Tree& tree) {
  Slots slots = slots_of(tree);
  std::erase_if(slots, [](const Slot& slot) { return !slot.label; });
  return slots;
}

}  // namespace ramie::detail
