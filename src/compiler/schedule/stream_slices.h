#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

/// A scan's body without the moves that the runtime can make beside it: those of a slice from the host that it first of
/// all moves, and of a slice to the host that it moves last.
struct StreamedBody {
  ProgramPtr program;
  std::vector<size_t> arguments;  ///< Those slices, among its inputs and then its outputs.
};
StreamedBody stream_slices(const Operation& scan);

}  // namespace ramie::detail
