#pragma once

#include "array/slots.h"
#include "ramie/nn/filter.h"

namespace ramie::detail {

/// Which of a module's slots the filter chooses.
inline Mask choose(const Slots& slots, const Structure& structure, const nn::Filter& filter) {
  const std::vector<std::string> paths = structure.node_paths();
  return mask_of(slots,
                 [&](const Slot& slot) { return filter.matches(slot.role(), slot.collection(), paths[slot.node]); });
}

/// Whether a slot is the key of a stream, which its count follows.
inline bool is_stream_key(const Slot& slot, const Structure& structure) {
  return slot.role() == nn::Role::rng && structure.nodes[slot.node - 1].children == 2;
}

}  // namespace ramie::detail
