#pragma once

#include <list>

#include "backends/gpu/schedule/layout.h"

namespace ramie::detail::gpu {

/// What is to be put into launches: a statement, or else a task that stays as it is.
struct Work {
  StatementPtr statement;
  Task task = {};  ///< For a statement, only its `ops` and what may be done `in_place`.
  std::vector<Access> accesses = {};
};

/// A program's tasks in the loop IR. A loop or a branch becomes a statement where that beats driving it from the host.
std::list<Work> work_of(std::vector<Task> tasks, Values& values, const Gpu& gpu);

}  // namespace ramie::detail::gpu
