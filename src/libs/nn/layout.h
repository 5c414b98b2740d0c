#pragma once

#include "core/tracing/slots.h"
#include "core/transforms/vmap.h"
#include "ramie/nn/filter.h"

// The lifted vmap and scan differ from the plain ones in how they lay out a module's variables.

namespace ramie::detail {

enum class Way : unsigned char { stacked, shared, split, carried };

/// How each slot of a call's arguments is treated.
struct Layout {
  /// The module's slots go by the filters. Those of the next `carries` arguments are carried, and the rest go by
  /// `in_axes`.
  Layout(const Tree& arguments, const nn::Filter& shared, const nn::Filter& split, const nn::Filter& carried,
         size_t carries, const MappedAxes& in_axes);

  std::string path(size_t slot) const { return "argument " + path_of(slots[slot], structure); }
  /// The slots that have a value and go this way.
  Mask going(Way way) const;
  LeafAxes in_axes() const;

  /// An outcome has changes for the variables, and this gives them for the slots.
  Arrays by_slot(const Arrays& changes) const { return spread(changes, variables()); }
  Mask variables() const { return mask_of(slots, std::mem_fn(&Slot::label)); }

  [[noreturn]] void fail_shared(size_t slot, const char* unit, const char* fix) const;

  Structure structure;
  Slots slots;
  std::vector<Way> ways;
  std::vector<int> axes;  ///< Of those that are stacked.

 private:
  void add_module(const Mask& shared, const Mask& split, const Mask& carried);
};

}  // namespace ramie::detail
