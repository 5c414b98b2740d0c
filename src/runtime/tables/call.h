#pragma once

#include "runtime/tables/handles.h"
#include "runtime/team/transport.h"

namespace ramie::detail {

/// What an operation on tables needs besides its tensors.
struct TableCall {
  DeviceState& place;
  int64_t device;  ///< Its position in the tables' mesh.
  /// A collective among all the devices of that mesh, if there are several.
  FunctionRef<void(Request)> carry;
  Referents& made;
  bool is_last;  ///< Nothing in the whole call can fail after it, so it need not be undone.
};

}  // namespace ramie::detail
