#include "ramie/nn/lift.h"

#include "core/tracing/trees.h"
#include "libs/nn/outcome.h"

namespace ramie::detail {
namespace {

Arrays changes_between(const Tree& before, const Tree& after) {
  const Slots old = slots_of(before);
  const Slots now = slots_of(after);
  // Only whether a variable is empty may differ.
  const auto emptied = [](const Tree& tree, Slots slots) {
    for (Slot& slot : slots) slot.value = slot.label ? Array() : slot.value;
    Structure structure = refilled(tree.structure, slots).structure;
    structure.nodes[0].value = nullptr;
    return structure;
  };
  if (const Structure was = emptied(before, old), is = emptied(after, now); was != is) {
    fail(
        "the call changes its arguments' structure or static fields, which a cached call would not repeat: {}; keep "
        "what changes in a State",
        describe_difference(was, is));
  }
  Arrays changes;
  for (size_t i = 0; i < old.size(); ++i) {
    const bool changed = !is_same(old[i].value, now[i].value);
    if (changed && (!old[i].label || !now[i].value.defined())) {
      fail("the call {} argument {}, which a cached call would not repeat; keep what changes in a State",
           old[i].label ? "empties" : "replaces the bare array at", path_of(old[i], before.structure));
    }
    if (old[i].label) changes.push_back(changed ? now[i].value : Array());
  }
  return changes;
}

}  // namespace

Outcome Outcome::of(const Tree& pair) {
  split_pair(pair.structure, "the result and the changes");
  std::vector<Tree> parts = pair.children();
  Outcome outcome{std::move(parts[0]), {}};
  for (const Tree& change : parts[1].children())
    outcome.changes.push_back(change.leaves.empty() ? Array() : change.leaves[0]);
  return outcome;
}

Tree Outcome::to_tree() const {
  Tree each{{{{Structure::Kind::sequence, static_cast<unsigned>(changes.size())}}}, {}};
  for (const Array& change : changes) append(each, change.defined() ? std::optional(change) : std::nullopt);
  return Tree::sequence({result, each});
}

Tree replay(JitCache& traces, Function method, Tree arguments, SourceLocation where) {
  const Scope scope("lift", where);
  const auto pure = [&](const Tree& tracers) {
    std::vector<Tree> parts = method(tracers).children();
    return Outcome{std::move(parts[0]), changes_between(tracers, parts[1])}.to_tree();
  };
  return traces.call(pure, arguments, {}, where);
}

void write_back(const nn::Changes& changes, const std::vector<Variable*>& variables, FunctionRef<Structure()> arguments,
                SourceLocation where) {
  const auto write = [&](size_t i, const Array& change, FunctionRef<std::string()> path) {
    VariableAccess::write(*variables[i], {change, where}, path);
  };
  write_back(changes, SmallVector<const void*, 64>(variables.begin(), variables.end()), arguments, write, where);
}

void write_back(const nn::Changes& changes, std::span<const void* const> variables, FunctionRef<Structure()> arguments,
                WriteChange write, SourceLocation where) {
  const Scope scope("lift", where);
  if (changes.size() != variables.size())
    fail("the transform must give back the changes that it got, one for each variable");
  const auto path = [&](size_t i) { return "argument " + variable_paths(arguments())[i]; };
  for (size_t i = 0; i < changes.size(); ++i) {
    if (!changes[i]) continue;
    if (!variables[i])
      fail("the call changes {}, which is const or a temporary; use a module that you keep, or set it to eval mode",
           path(i));
    if (std::ranges::count(variables, variables[i]) > 1)
      fail("the call changes {}, which it is passed twice; pass it once", path(i));
  }
  for (size_t i = 0; i < changes.size(); ++i) {
    if (changes[i]) write(i, *changes[i], [&] { return path(i); });
  }
}

}  // namespace ramie::detail
