#include "compiler/schedule/overlap_reductions.h"

namespace ramie::detail {

void overlap_reductions(Schedule& schedule) {
  std::vector<Task> tasks;
  Vars operands;
  Vars results;
  const auto wait = [&] {
    if (!results.empty() && tasks.back().timing == Task::Timing::background) {
      tasks.back().timing = Task::Timing::in_turn;  // Nothing would run beside it.
      operands.pop_back();
      results.pop_back();
    }
    if (!results.empty()) tasks.push_back({.reads = concat(operands, results), .timing = Task::Timing::wait});
    operands = results = {};
  };
  for (Task& task : schedule.tasks) {
    const bool reduces = task.node && task.node->op.primitive == Primitive::all_reduce;
    const bool communicates = task.node && task.node->op.communicates();
    if ((communicates && !reduces) || std::ranges::find_first_of(task.reads, results) != task.reads.end()) wait();
    if (reduces) {
      task.timing = Task::Timing::background;
      operands.append(task.reads);
      results.append(task.writes);
    }
    tasks.push_back(std::move(task));
  }
  wait();
  schedule.tasks = std::move(tasks);
}

}  // namespace ramie::detail
