#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ramie/detail/function_ref.h"
#include "runtime/executable.h"

// Compiled code sees a handle as the bits of a pointer. What it points to is owned by the call that made it, until the
// plan that made it ends without returning it, and by the memory of each array that holds it.

namespace ramie::detail {

struct Referent;
using Handle = const Referent*;

/// One device's part of a resource.
struct Referent : std::enable_shared_from_this<Referent> {
  /// Runs a call with these resources locked. If it fails, they are as they were before it.
  using Transaction = void (*)(std::span<const Handle> all, bool writes, FunctionRef<void()> call);

  virtual ~Referent() = default;
  /// Null if it never changes. Those with the same one are given to it together.
  virtual Transaction transaction() const { return nullptr; }
};

using Referents = std::vector<std::shared_ptr<const Referent>>;

/// What an `Extension` needs to run, besides its tensors.
struct ExtensionCall {
  DeviceState& place;
  int queue_id;
  Rank* rank;  ///< Null without a mesh.
  Referents& made;
  bool is_last;  ///< Nothing in the whole call can fail after it, so it need not be undone.
};

/// Runs a call within the transactions of the resources among each device's `inputs`.
void in_transaction(const Plan& plan, std::span<void* const* const> inputs, bool writes, FunctionRef<void()> call);

/// Memory for an array of so many handles.
std::shared_ptr<Lease> allocate_handles(size_t count);
/// Makes such memory own what its handles point to.
void own_referents(void* handles);

/// Appends what the handles point to.
void share_referents(std::span<const Handle> handles, Referents& owners);

}  // namespace ramie::detail
