#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/memory.h"

// Compiled code sees a handle as the bits of a pointer. What it points to is owned by the call that made it, until the
// plan that made it ends without returning it, and by the memory of each array that holds it.

namespace ramie::detail {

/// Embedding tables on one device, or the part of a gradient that is there.
struct Referent : std::enable_shared_from_this<Referent> {
  virtual ~Referent() = default;
};
using Handle = const Referent*;
using Referents = std::vector<std::shared_ptr<const Referent>>;

/// Memory for an array of so many handles.
std::shared_ptr<Lease> allocate_handles(size_t count);
/// Makes such memory own what its handles point to.
void own_referents(void* handles);

/// Appends what the handles point to.
void share_referents(std::span<const Handle> handles, Referents& owners);

}  // namespace ramie::detail
