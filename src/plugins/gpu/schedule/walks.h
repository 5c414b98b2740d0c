#pragma once

#include "compiler/loops/walks.h"
#include "plugins/gpu/chain.h"

// Sorts with an item for each element. They give the same bits in every run.

namespace ramie::detail::gpu {

Block argsort(const Task& task, Values& values);
/// The result already holds a copy of the first operand.
Block sorted_scatter(const Task& task, Values& values);

}  // namespace ramie::detail::gpu
