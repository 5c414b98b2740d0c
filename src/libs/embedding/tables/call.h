#pragma once

#include "libs/embedding/tables/operation.h"
#include "runtime/collectives/transport.h"
#include "runtime/handles.h"

namespace ramie::detail {

/// What an operation on tables needs besides its tensors.
struct TableCall {
  DeviceState& place;
  int queue_id;
  int64_t device;  ///< Its position in the tables' mesh.
  /// A collective among all the devices of that mesh, if there are several. The request names its place.
  FunctionRef<void(Request)> carry;
  Referents& made;
  bool is_last;  ///< Nothing in the whole call can fail after it, so it need not be undone.

  TableCall on_host() const { return {place.place(MemoryKind::host), queue_id, device, carry, made, is_last}; }
};

}  // namespace ramie::detail
