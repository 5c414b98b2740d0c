#include "compiler/cpu/whole_loop.h"

#include <fmt/ranges.h>

#include <set>

#include "compiler/cpu/loop_nest.h"
#include "core/base/thread_pool.h"

namespace ramie::detail::cpu {
namespace {

using loops::Branch, loops::Levels, loops::Loop, loops::Statement;

constexpr double kGuessedWhileSteps = 1000;
constexpr int64_t kCostBetweenPolls = 1 << 24, kMostStepsPerPoll = 4096;

/// What the statements of a loop take, and what they do with each value.
class Survey {
 public:
  Survey(const Statement& loop, int64_t longest_unrolled, const Machine& machine)
      : longest_unrolled_(longest_unrolled), machine_(machine) {
    cost = visit(loop);
  }

  double cost = 0;
  int64_t size = 0;
  int64_t leaf_cost = 0;  ///< Of all the leaves, once each.
  bool is_worth_sharing = false;
  std::vector<Var> values;  ///< In the order in which they are met, which numbers them in the text.
  std::set<Var> written, written_in_memory, slices;
  std::map<Var, size_t> word_bytes;  ///< Of the elements that nests write.
  std::string text;

 private:
  size_t number(Var value) {
    const auto [known, is_new] = numbers_.try_emplace(value, values.size());
    if (is_new) values.push_back(value);
    return known->second;
  }

  double visit(const Levels& levels) {
    double total = 0;
    text += "  {\n";
    for (const loops::Block& level : levels) {
      for (const loops::StatementPtr& each : level) total += visit(*each);
    }
    text += "  }\n";
    return total;
  }

  void note(const std::vector<loops::Carry>& all) {
    for (const auto [value, dtype] : all) {
      text += fmt::format(" m{}: {}", number(value), short_name(dtype));
      written.insert(value);
    }
    text += "\n";
  }

  double visit(const Statement& statement) {
    if (statement.is_leaf()) return visit_leaf(statement);
    if (const auto* branch = std::get_if<Branch>(&statement.action)) {
      text += fmt::format("  cond on m{}, giving", number(branch->index));
      note(branch->results);
      double longest = 0;
      for (const Levels& each : branch->cases) longest = std::max(longest, visit(each));
      return longest;
    }
    const Loop& loop = std::get<Loop>(statement.action);
    const bool is_scan = loop.condition == kNoVar;
    text += is_scan ? fmt::format("  scan of {} steps{}, carrying", loop.length, loop.reverse ? " in reverse" : "")
                    : fmt::format("  while_loop on m{}, carrying", number(loop.condition));
    note(loop.carries);
    for (const auto [value, stack, dtype, is_result] : loop.slices) {
      const size_t own = number(value);
      text += fmt::format("  m{} {} m{}\n", own, is_result ? "into" : "from", number(stack));
      slices.insert(value);
      if (is_result) written_in_memory.insert(*written.insert(stack).first);
    }
    const double test = is_scan ? 0 : visit(loop.test);
    return (test + visit(loop.body) + 1) * (is_scan ? static_cast<double>(loop.length) : kGuessedWhileSteps);
  }

  double visit_leaf(const Statement& leaf) {
    const Kernel* kernel = leaf.nest() ? &leaf.nest()->kernel : nullptr;
    const bool unrolls = kernel && is_unrolled(*kernel, longest_unrolled_, machine_);
    text += !kernel ? "  walk on" : unrolls ? "  unrolled on" : "  nest on";
    for (const loops::Access& access : leaf.accesses) {
      text += fmt::format(" m{}", number(access.value));
      if (access.mode == loops::Access::read) continue;
      written.insert(access.value);
      if (!unrolls || kernel->stores[0].order == Store::scattered) written_in_memory.insert(access.value);
      if (kernel) {
        const auto store = std::ranges::find(kernel->stores, &access - leaf.accesses.data(), &Store::buffer);
        word_bytes[access.value] = itemsize(kernel->body[store->value].dtype);
      }
    }
    text += "\n" + (kernel ? kernel->to_string() : to_string(std::get<loops::Walk>(leaf.action).code) + "\n");

    const int64_t own = leaf.items * leaf.turns * leaf.cost;
    if (unrolls) {
      size += unrolled_size(*kernel);
    } else if (kernel) {
      const LoopNest nest = choose_loop_nest(*kernel, machine_);
      size += looped_size(*kernel, nest, machine_);
      is_worth_sharing = is_worth_sharing || pays_to_share(nest.tasks, nest.task_cost);
    } else {
      size += std::ssize(std::get<loops::Walk>(leaf.action).code);
      is_worth_sharing = is_worth_sharing || pays_to_share(leaf.items, leaf.turns * leaf.cost);
    }
    leaf_cost += own;
    return static_cast<double>(own);
  }

  int64_t longest_unrolled_;
  const Machine& machine_;
  std::map<Var, size_t> numbers_;
};

}  // namespace

std::optional<WholeLoop> WholeLoop::of(const loops::StatementPtr& loop, const loops::Values& values,
                                       int64_t longest_unrolled, const Machine& machine) {
  const Survey survey(*loop, longest_unrolled, machine);
  if (survey.is_worth_sharing || survey.size > kMostInstructions) return {};
  WholeLoop whole{std::make_shared<Function>()};
  Function& function = *whole.function;
  function.statement = loop;
  function.size = survey.size;
  function.tasks.polls = function.may_not_end = true;
  function.cost = function.operations = survey.cost;
  function.longest_unrolled = longest_unrolled;
  function.steps_per_poll = std::clamp<int64_t>(kCostBetweenPolls / (survey.leaf_cost + 1), 1, kMostStepsPerPoll);

  // To the memory planner a carry is read, since it has been written before the loop.
  const auto& own_carries = std::get<Loop>(loop->action).carries;
  const Var condition = std::get<Loop>(loop->action).condition;
  std::map<Var, Var> holders;
  for (const Var value : survey.values) {
    Function::Home& home = function.homes[value] = {values.bytes(value)};
    const bool is_written = survey.written.contains(value);
    const auto word = survey.word_bytes.find(value);
    home.is_constant = !is_written && !survey.slices.contains(value);
    home.in_registers = word != survey.word_bytes.end() && !survey.written_in_memory.contains(value) &&
                        home.bytes <= kMostUnrolledTurns * word->second;
    const std::optional<loops::Values::InArena> place = values.place_of(value);
    if (survey.slices.contains(value) || (home.in_registers && (place || value == condition))) continue;
    const Var holder = holders[value] = place ? place->arena : value;
    home.offset = place ? place->offset : 0;
    const bool is_born = is_written && std::ranges::count(own_carries, value, &loops::Carry::value) == 0;
    Vars& list = is_born || place ? whole.writes : whole.reads;
    if (std::ranges::count(list, holder) == 0) list.push_back(holder);
  }

  const Vars buffers = concat(whole.reads, whole.writes);
  function.buffer_count = buffers.size();
  std::vector<std::string> homes;
  for (const Var value : survey.values) {
    Function::Home& home = function.homes[value];
    if (holders.contains(value)) home.buffer = std::ranges::find(buffers, holders[value]) - buffers.begin();
    homes.push_back(fmt::format("m{}[{}]{}", homes.size(), home.bytes,
                                home.buffer ? fmt::format(" at b{} + {}", *home.buffer, home.offset) : ""));
  }
  function.text = fmt::format("{}  where {}\n", survey.text, fmt::join(homes, ", "));
  return whole;
}

}  // namespace ramie::detail::cpu
