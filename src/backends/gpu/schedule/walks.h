#pragma once

#include "backends/gpu/loop_ir.h"
#include "compiler/task.h"

// The primitives whose elements are not independent. Each gives the same bits in every run.

namespace ramie::detail::gpu {

/// The result already holds a copy of the first operand.
Block scatter(const Task& task, Values& values);
Block cumulative(const Task& task, const Values& values);
Block argsort(const Task& task, Values& values);

}  // namespace ramie::detail::gpu
