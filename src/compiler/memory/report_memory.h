#pragma once

#include "compiler/memory/memory_planner.h"

namespace ramie::detail {

/// For the outermost program, whose tasks and memory have been planned.
MemoryReport report_memory(const Program& program, const Schedule& schedule, const MemoryPlanner& memory);

}  // namespace ramie::detail
