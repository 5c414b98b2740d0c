#pragma once

#include "compiler/fusion/task.h"

namespace ramie::detail {

/// Starts an accelerator's work before the host's, wherever it does not depend on that, so that the two overlap:
///   y = sin x; a = to_host(w); b = region(a); c = to_device(b); z = cos y; r = c * z
/// becomes
///   a = to_host(w); y = sin x; z = cos y; b = region(a); c = to_device(b); r = c * z
/// The device's own tasks keep their order, so it needs no more memory.
void overlap_regions(const Program& program, Schedule& schedule);

}  // namespace ramie::detail
