#pragma once

#include "core/tracing/trace.h"
#include "ramie/compiled.h"

namespace ramie::detail {

/// It copies what the closure captured.
Compiled compile_for_real_time(const Closure& closure, const CompileOptions& options);

}  // namespace ramie::detail
