#pragma once

#include <list>

#include "compiler/loops/translate.h"
#include "plugins/gpu/schedule/layout.h"

namespace ramie::detail::gpu {

using loops::Work;

/// A scatter with more indices than this sorts them, or else one thread would have all of a column's.
inline constexpr int64_t kMostUnsortedPicks = 32;

/// A program's tasks in the loop IR. A loop or a branch becomes a statement where that beats driving it from the host.
std::list<Work> work_of(std::vector<Task> tasks, Values& values, const Gpu& gpu);

}  // namespace ramie::detail::gpu
