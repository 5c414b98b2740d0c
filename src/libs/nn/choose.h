#pragma once

#include "core/tracing/slots.h"
#include "ramie/nn/filter.h"

namespace ramie::detail {

/// Which of a module's slots the filter chooses.
inline Mask choose(const Slots& slots, const Structure& structure, const nn::Filter& filter) {
  const std::vector<std::string> paths = structure.node_paths();
  return mask_of(slots,
                 [&](const Slot& slot) { return filter.matches(slot.role(), slot.collection(), paths[slot.node]); });
}

/// `chosen`, unless that is nothing.
inline Mask require_chosen(Mask chosen, const nn::Filter& filter) {
  if (!any(chosen)) fail("{} chooses no variable; nn::summary lists them", filter.to_string());
  return chosen;
}

/// Which slots are keys. A stream has two slots: its key, and then its count.
inline Mask stream_keys(const Slots& slots) {
  Mask keys;
  for (bool is_key = false; const Slot& slot : slots) {
    is_key = slot.role() == nn::Role::rng && !is_key;
    keys.push_back(is_key);
  }
  return keys;
}

}  // namespace ramie::detail
