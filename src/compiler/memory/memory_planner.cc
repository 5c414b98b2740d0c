#include "compiler/memory/memory_planner.h"

#include <numeric>
#include <unordered_set>

namespace ramie::detail {
namespace {

constexpr size_t kUnplaced = SIZE_MAX;

}  // namespace

MemoryPlanner::MemoryPlanner(const Vars& inputs, Schedule& schedule, std::vector<Footprint> sizes,
                             const Interface& interface)
    : inputs_(inputs),
      tasks_(schedule.tasks),
      requested_(schedule.outputs),
      interface_(interface),
      sizes_(std::move(sizes)) {
  choose_outputs();
  measure_lifetimes();
  share_in_place();
  place_arguments();
  if (interface_.shares_results) list_donors();
  if (interface_.first_slice) list_slices_in_place();
  place_temporaries();
}

Var MemoryPlanner::add_copy(Var source, bool at_start) {
  const auto copy = static_cast<Var>(sizes_.size());
  sizes_.push_back(sizes_[source]);
  tasks_.insert(at_start ? tasks_.begin() : tasks_.end(), {.reads = {source}, .writes = {copy}});
  return copy;
}

void MemoryPlanner::choose_outputs() {
  std::vector<size_t> argument(sizes_.size(), kUnplaced);
  for (size_t i = 0; i < inputs_.size(); ++i) argument[inputs_[i]] = i;
  for (const Var value : requested_) {
    const size_t known = argument[value];
    if (known != kUnplaced && interface_.shares_results) {
      results.push_back(known);
      continue;
    }
    const bool stays = outputs_.size() < interface_.carries && known == interface_.first_carry + outputs_.size();
    results.push_back(inputs_.size() + outputs_.size());
    // An input is copied first of all, since it may be a carry that is about to be overwritten.
    outputs_.push_back(known == kUnplaced || stays ? value : add_copy(value, known < inputs_.size()));
    if (known == kUnplaced) argument[value] = results.back();
  }
}

void MemoryPlanner::measure_lifetimes() {
  for (const Footprint size : sizes_) lifetimes_.push_back({size});
  for (int64_t time = 0; time < std::ssize(tasks_); ++time) {
    for (const Var value : tasks_[time].writes) lifetimes_[value].first = time;
    for (const Var value : concat(tasks_[time].reads, tasks_[time].writes)) lifetimes_[value].last = time;
  }
  for (const Var value : interface_.shares_results ? requested_ : outputs_) lifetimes_[value].last = std::ssize(tasks_);
}

void MemoryPlanner::share_in_place() {
  leaders_.resize(sizes_.size());
  overwritable_.resize(sizes_.size());
  std::iota(leaders_.begin(), leaders_.end(), 0);
  for (int64_t time = 0; time < std::ssize(tasks_); ++time) {
    std::unordered_set<Var> taken;
    for (const auto& [read, written] : tasks_[time].in_place) {
      overwritable_[written].push_back(read);
      Lifetime& shared = lifetimes_[leader(read)];
      if (shared.first < 0 || shared.last != time || sizes_[read] != sizes_[written] || leader(written) != written)
        continue;
      // A kernel saves no copy by it, and an output that starts early can less often take over an input.
      const bool saves_a_copy = tasks_[time].updates || (!tasks_[time].kernel && tasks_[time].launches.empty());
      if (!saves_a_copy && lifetimes_[written].last == std::ssize(tasks_)) continue;
      if (!taken.insert(read).second) continue;
      leaders_[written] = leader(read);
      shared.last = lifetimes_[written].last;
    }
  }
}

bool MemoryPlanner::can_take_over(Var output, Var input) const {
  const int64_t birth = lifetimes_[leader(output)].first;
  if (sizes_[input] != sizes_[output] || lifetimes_[input].last > birth) return false;
  return lifetimes_[input].last < birth || birth < 0 || std::ranges::count(overwritable_[leader(output)], input) > 0;
}

void MemoryPlanner::place_arguments() {
  buffers_.assign(sizes_.size(), kUnplaced);
  plan.inputs = inputs_.size();
  for (const Var input : inputs_) {
    buffers_[input] = plan.argument_bytes.size();
    plan.argument_bytes.push_back(sizes_[input].bytes);
    plan.argument_memory.push_back(sizes_[input].memory);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Var output = outputs_[i];
    const Var carry = i < interface_.carries ? inputs_[interface_.first_carry + i] : kNoVar;
    if (carry != kNoVar && carry != output && !can_take_over(output, carry)) {
      buffers_.push_back(plan.argument_bytes.size());  // It is computed in the arena, and copied over the carry last.
      leaders_.push_back(add_copy(output, false));
    } else if (carry != output) {
      buffers_[leader(output)] = plan.argument_bytes.size();
    }
    plan.argument_bytes.push_back(sizes_[output].bytes);
    plan.argument_memory.push_back(sizes_[output].memory);
  }
}

void MemoryPlanner::list_donors() {
  int64_t first_end = INT64_MAX;
  for (const Var input : inputs_) first_end = std::min(first_end, lifetimes_[input].last);
  for (const Var output : outputs_) {
    auto& donors = plan.donors.emplace_back();
    const auto offer = [&](size_t input) {
      if (input < inputs_.size() && can_take_over(output, inputs_[input])) donors.push_back(input);
    };
    for (const Var read : overwritable_[leader(output)]) offer(buffers_[read]);
    if (const int64_t birth = lifetimes_[leader(output)].first; birth >= 0 && birth <= first_end) continue;
    // A function that returns a new state takes the old one in the same order, though not from the same place on.
    for (size_t i = 0; i < inputs_.size() && donors.size() < 8; ++i)
      offer((plan.donors.size() - 1 + i) % inputs_.size());
  }
}

void MemoryPlanner::list_slices_in_place() {
  for (size_t i = interface_.carries; i < outputs_.size(); ++i) {
    for (const Var read : overwritable_[leader(outputs_[i])]) {
      const size_t input = buffers_[read];
      if (input >= interface_.first_slice && input < inputs_.size() && can_take_over(outputs_[i], read))
        slices_in_place.emplace_back(input, i);
    }
  }
}

void MemoryPlanner::place_temporaries() {
  std::vector<Lifetime> temporaries;
  for (const Task& task : tasks_) {
    for (const Var value : concat(task.reads, task.writes)) {
      if (buffer_of(value) != kUnplaced) continue;
      buffers_[leader(value)] = plan.argument_bytes.size() + temporaries.size();
      temporaries.push_back(lifetimes_[leader(value)]);
    }
  }
  plan.arena_bytes = pack_arena(temporaries, MemoryKind::device, plan.temporaries);
  plan.host_arena_bytes = pack_arena(temporaries, MemoryKind::host, plan.temporaries);
}

Vars MemoryPlanner::live_at_peak(MemoryKind memory) const {
  Vars temporaries;
  std::vector<int64_t> change(tasks_.size() + 2);
  for (Var value = 0; value < lifetimes_.size(); ++value) {
    const Lifetime& life = lifetimes_[value];
    if (leader(value) != value || life.memory != memory || life.bytes == 0 || life.first < 0 ||
        buffers_[value] < plan.argument_bytes.size())
      continue;
    temporaries.push_back(value);
    change[life.first] += static_cast<int64_t>(life.bytes);
    change[life.last + 1] -= static_cast<int64_t>(life.bytes);
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  const int64_t peak = std::ranges::max_element(change) - change.begin();
  return filter(temporaries, mask_of(temporaries, [&](Var value) {
                  return lifetimes_[value].first <= peak && peak <= lifetimes_[value].last;
                }));
}

}  // namespace ramie::detail
