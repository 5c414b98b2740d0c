#pragma once

#include "compiler/task.h"

namespace ramie::detail {

/// Cuts a simplified program into tasks. Elementwise work, views, pads and gathers go into the loops of whatever
/// uses them, reductions included; a value is stored only if a library needs it or repeating it would cost more.
///
///   e = exp x; s = reduce e; y = e / broadcast(s)
///
/// becomes one kernel that stores e while it adds it up, and one that divides.
Schedule fuse(const Program& program, std::optional<size_t> most_buffers = {});

}  // namespace ramie::detail
