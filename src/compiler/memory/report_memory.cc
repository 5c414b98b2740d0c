#include "compiler/memory/report_memory.h"

#include "compiler/fusion/dataflow.h"
#include "runtime/memory_report.h"

namespace ramie::detail {
namespace {

constexpr size_t kMostListed = 10;

StoredValue describe(const Dataflow& flow, const Schedule& schedule, Var value, Footprint size) {
  if (value < flow.program().var_count()) return describe_value(flow.program().type(value), flow.producer(value));
  const auto writer = std::ranges::find_if(
      schedule.tasks, [&](const Task& task) { return std::ranges::count(task.writes, value) > 0; });
  StoredValue arena = describe_value(Type{uint8, {static_cast<int64_t>(size.bytes)}}.in(size.memory), writer->node);
  arena.source = "the working memory of " + arena.source;
  return arena;
}

/// The most that the slots of streams take outside the arena.
size_t bytes_apart(const Plan& plan) {
  size_t most = 0;
  for (const Step& step : plan.steps) {
    const auto* control = std::get_if<Step::Control>(&step.action);
    if (!control) continue;
    size_t own = 0;
    for (const Step::Stream& stream : control->streams)
      own += stream.slots ? 0 : 2 * control->plans.back().argument_bytes[stream.argument];
    for (const Plan& inner : control->plans) most = std::max(most, own + bytes_apart(inner));
  }
  return most;
}

}  // namespace

MemoryReport report_memory(const Program& program, const Schedule& schedule, const MemoryPlanner& memory) {
  const Plan& plan = memory.plan;
  const Dataflow flow(program);
  MemoryReport report;
  for (const MemoryKind kind : {MemoryKind::device, MemoryKind::host}) {
    const char* place = name_of(kind);
    size_t& arguments = report.argument_bytes[place];
    size_t& results = report.result_bytes[place];
    for (size_t i = 0; i < plan.argument_bytes.size(); ++i) {
      if (plan.argument_memory[i] == kind) (i < plan.inputs ? arguments : results) += plan.argument_bytes[i];
    }
    report.working_bytes[place] =
        kind == MemoryKind::host ? plan.host_arena_bytes : plan.arena_bytes + bytes_apart(plan);
    report.peak_bytes[place] = arguments + results + report.working_bytes[place];

    Vars live = memory.live_at_peak(kind);
    std::ranges::sort(live, std::greater(), [&](Var value) { return std::pair{memory.size_of(value).bytes, value}; });
    for (const Var value : head(live, std::min(live.size(), kMostListed)))
      report.largest.push_back(describe(flow, schedule, value, memory.size_of(value)));
  }
  return report;
}

}  // namespace ramie::detail
