#pragma once

#include "core/tracing/array_data.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// An executable that does not pack the arrays that earlier calls have had too, and their packed forms, which are its
/// last inputs. It gives the very bits of the plain one.
struct PackedCall {
  std::shared_ptr<const Executable> executable;
  Arrays packed = {};
};

/// A packed form lasts as long as its array. Together they take at most a quarter of the memory.
PackedCall with_packed_weights(const std::shared_ptr<const Executable>& plain, const Arrays& captured,
                               const Arrays& arguments);

}  // namespace ramie::detail
