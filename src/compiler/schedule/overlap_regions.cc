#include "compiler/schedule/overlap_regions.h"

namespace ramie::detail {
namespace {

bool is(const Task& task, Primitive primitive) { return task.node && task.node->op.primitive == primitive; }

/// Whether the host only starts it, and goes on.
bool is_launch(const Task& task) {
  return task.kernel || (task.node && !is(task, Primitive::move) && !is_higher_order(task.node->op.primitive) &&
                         !task.node->op.is_ordered());
}

bool feeds(const Task& first, const Task& second) {
  return std::ranges::find_first_of(first.writes, second.reads) != first.writes.end();
}

}  // namespace

void overlap_regions(const Program& program, Schedule& schedule) {
  std::vector<Task>& tasks = schedule.tasks;
  const auto moves_to = [&](const Task& task, MemoryKind memory) {
    return is(task, Primitive::move) && program.type(task.writes[0]).placement.memory == memory;
  };
  for (size_t first = 0; first < tasks.size(); ++first) {
    for (size_t i = first;
         i > 0 && moves_to(tasks[i], MemoryKind::host) && is_launch(tasks[i - 1]) && !feeds(tasks[i - 1], tasks[i]);
         --i)
      std::swap(tasks[i - 1], tasks[i]);
  }
  for (size_t last = tasks.size(); last-- > 0;) {
    if (!is(tasks[last], Primitive::compute_on) && !moves_to(tasks[last], MemoryKind::device)) continue;
    for (size_t i = last; i + 1 < tasks.size() && is_launch(tasks[i + 1]) && !feeds(tasks[i], tasks[i + 1]); ++i)
      std::swap(tasks[i], tasks[i + 1]);
  }
}

}  // namespace ramie::detail
