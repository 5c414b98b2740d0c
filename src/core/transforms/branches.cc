#include <set>

#include "core/ir/prune.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/path.h"
#include "ramie/control_flow.h"

// A function cannot be resumed at an `if`, so each path calls it from the start. What the paths have in common is
// merged when they are compiled.

namespace ramie::detail {
namespace {

class Explorer {
 public:
  Explorer(Function f, const Tree& arguments, size_t max_paths) : f_(f), arguments_(arguments), max_paths_(max_paths) {}

  /// The result over all the paths that begin with these answers.
  Tree after(const Mask& answers) {
    const auto [closure, result] = attempt(answers);
    if (result) return {*result, evaluate(*closure.program, closure.captured)};

    // The effects happen on the paths themselves.
    const ProgramPtr test = prune(*closure.program, Effects::drop);
    const auto condition = [&, &captured = closure.captured] { return evaluate(*test, captured)[0].reshape({}); };
    if (!any(needed_inputs(*test, {true})))
      return after(concat(answers, Mask{Trace::untraced(condition).item<bool>()}));

    forks_.insert(answers);
    if (forks_.size() >= max_paths_) {
      const Scope scope("trace_branches", test->nodes().empty() ? kNowhere : test->nodes().back().where,
                        Scope::Kind::replay);
      fail("there are over {} paths; wrap each part that branches in trace_branches, or raise max_paths", max_paths_);
    }
    const auto yes = [&](const Tree& /*none*/) { return after(concat(answers, Mask{true})); };
    const auto no = [&](const Tree& /*none*/) { return after(concat(answers, Mask{false})); };
    return cond(condition(), Function(yes), Function(no), Tree::sequence({}));
  }

 private:
  /// The path's result and its structure, or else the next condition alone.
  std::pair<Closure, std::optional<Structure>> attempt(const Mask& answers) const {
    const Scope scope(Scope::current_name(), Scope::current_location(), Scope::Kind::user_code);
    Trace trace;
    const Path path(answers);
    const Tree result = f_(arguments_);
    if (path.fork().defined()) return {trace.finish({path.fork()}), std::nullopt};
    return {trace.finish(result.leaves), result.structure};
  }

  Function f_;
  const Tree& arguments_;
  size_t max_paths_;
  std::set<Mask> forks_;
};

}  // namespace

Tree trace_branches(Function f, const Tree& arguments, size_t max_paths, SourceLocation where) {
  if (Trace::has_values()) return f(arguments);
  const Scope scope("trace_branches", where);
  return Explorer(f, arguments, max_paths).after({});
}

}  // namespace ramie::detail
