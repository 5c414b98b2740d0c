#pragma once

#include "core/ir/relayout.h"

// From a program on whole arrays, to the one that each device of a mesh runs on its blocks.
//
//   (w: f32[8] split over x) { s = reduce(w * w); return w / s }
// becomes
//   (w: f32[2]) { s = all_reduce(reduce(w * w)); return w / s }   with a result split over x
//
// A layout passes from an operand to the result wherever the operation allows, and otherwise the operand is gathered.
// The body of a shard_map is on blocks already: its to_local and to_global only say which layout a value has.

namespace ramie::detail {

struct Partitioned {
  ProgramPtr program;  ///< Nothing in it varies, or is a cast.
  Layouts outputs;
};

/// The layouts of the results are on the devices of `mesh`, as those of the inputs must be.
Partitioned partition(const Program& program, const Layouts& inputs, const MeshData& mesh);

}  // namespace ramie::detail
