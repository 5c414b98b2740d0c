#include "ramie/checkpoint.h"

#include <set>

#include "core/tracing/dispatch.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"

namespace ramie::detail {
namespace {

void collect_names(const Program& program, std::set<std::string>& names) {
  for (const Node& node : program.nodes()) {
    if (node.op.primitive == Primitive::tag) names.insert(node.op.as<attr::Tag>().name);
    for (const ProgramPtr& inner : node.op.programs) collect_names(*inner, names);
  }
}

}  // namespace

Tree checkpoint(Function f, Tree arguments, const Policy& policy, SourceLocation where,
                void (*on_warning)(std::string_view)) {
  const Scope scope("checkpoint", where);
  widen_numbers(arguments.leaves);
  Traced traced = trace_function(f, arguments.structure, types_of(arguments.leaves));
  const auto& [program, captured] = traced.closure;
  const Arrays operands = concat(captured, arguments.leaves);
  const auto& state = Access::state(policy);
  if (state && state->budget) {
    Arrays results = evaluate(*program, operands);
    for (Array& y : results) {
      if (!is_inexact(y.dtype())) continue;
      const Array local = moved(y, MemoryKind::device);  // The compiler cancels the two moves.
      y = moved(bind({Primitive::budget, attr::Budget{*state->budget}}, {local, local}), type_of(y).placement.memory);
    }
    return {std::move(traced.result), results};
  }
  if (state && !state->names.empty()) {
    std::set<std::string> names;
    collect_names(*program, names);
    for (const std::string& name : state->names) {
      if (!names.contains(name))
        (on_warning ? on_warning
                    : warn)(fmt::format(R"(the policy names "{}", but no value in the function has that name)", name));
    }
  }
  return {std::move(traced.result), bind_all({Primitive::checkpoint, attr::Checkpoint{state}, {program}}, operands)};
}

Array checkpoint_name(const Array& x, std::string_view name, SourceLocation where) {
  const Scope scope("checkpoint_name", where);
  if (name.empty()) fail("a name must not be empty");
  return Trace::current() ? bind({Primitive::tag, attr::Tag{std::string(name)}}, {x}) : x;
}

}  // namespace ramie::detail
