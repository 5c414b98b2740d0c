#include <fmt/ranges.h>
#include <strings.h>

#include "compiler/compile.h"
#include "compiler/fusion/dataflow.h"
#include "compiler/packings.h"
#include "compiler/passes/passes.h"
#include "core/ir/prune.h"
#include "core/tracing/callable.h"
#include "core/tracing/complex/lowering.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/staged.h"
#include "libs/embedding/plain_lookup.h"
#include "libs/export/identifiers.h"
#include "libs/export/parts.h"

// From a user's function to a plan that needs no runtime, or to the reason why there is none.

namespace ramie::detail {
namespace {

constexpr int kMostExportedThreads = 1024;

Target target_for(const ExportOptions& options) {
  const std::string usual = Machine::host().instruction_set == "aarch64" ? "aarch64" : "x86-64-v3";
  constexpr std::array<std::string_view, 6> kKnown = {"", "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64", "native"};
  if (std::ranges::count(kKnown, options.target) == 0)
    fail("there is no target {:?}; there are {}", options.target, fmt::join(std::span(kKnown).subspan(1), ", "));
  if (options.threads < 1 || options.threads > kMostExportedThreads)
    fail("the threads must be from 1 to {}, not {}", kMostExportedThreads, options.threads);
  Target target(options.target == "native" ? Machine::host()
                                           : Machine::named(options.target.empty() ? usual : options.target));
  target.threads = options.threads;
  target.has_libraries = false;
  return target;
}

/// With copies of its tables as plain arrays.
Closure without_tables(const Closure& closure) {
  if (!closure.program->uses(Primitive::extension)) return closure;
  const ProgramPtr flat = prune(*inline_calls(*closure.program));
  Trace trace;
  Arrays values(flat->var_count());
  enter(values, flat->inputs(),
        concat(closure.captured, trace.inputs(tail(flat->input_types(), closure.captured.size()))));
  for (const Node& node : flat->nodes()) {
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    const auto operands = look_up<Arrays>(values, node.inputs);
    enter(values, node.outputs,
          node.op.uses(Primitive::extension) ? Arrays{plain_lookup(node.op, operands)} : bind_all(node.op, operands));
  }
  return trace.finish(look_up<Arrays>(values, flat->outputs()));
}

/// Packs the captured weights now, and drops those that are then unused.
void prepare(const Closure& closure, const Target& target, ExportedFunction& function) {
  const ProgramPtr real = lower_complex(closure.program, true);
  function.lowered = plan_program(*real, real->outputs().size(), target);
  function.constants = closure.captured;
  const ProgramPtr optimized = function.lowered.executable.optimized;
  if (!optimized) return;
  Mask is_captured(closure.captured.size(), true);
  is_captured.resize(optimized->inputs().size());
  const auto [rest, packings] = without_packings(*optimized, is_captured);
  Arrays constants = closure.captured;
  for (const auto& [input, packing] : packings) {
    Arrays weight = {closure.captured[input]};
    constants.push_back(Callable(packing)({}, weight)[0]);
  }

  const Vars known = concat(head(rest->inputs(), closure.captured.size()), tail(rest->inputs(), is_captured.size()));
  const Vars arguments = tail(head(rest->inputs(), is_captured.size()), closure.captured.size());
  const Dataflow flow(*rest);
  const Mask is_used = mask_of(known, [&](Var each) { return flow.use_count(each) > 0; });
  ProgramBuilder builder;
  std::vector<Var> renamed(rest->var_count(), kNoVar);
  for (const Var input : concat(filter(known, is_used), arguments)) renamed[input] = builder.input(rest->type(input));
  for (const Node& node : rest->nodes()) builder.copy(node, renamed);
  function.lowered = lower(*builder.finish(look_up(renamed, rest->outputs())), target);
  function.constants = filter(constants, is_used);
}

/// Gives each check a status, and refuses any other step that the runtime would have done.
void number_checks(const Plan& plan, ExportedFunction& function, std::vector<std::string>& messages) {
  for (const Step& step : plan.steps) {
    if (const auto* control = std::get_if<Step::Control>(&step.action))
      for (const Plan& inner : control->plans) number_checks(inner, function, messages);
    const auto* call = std::get_if<Step::Library>(&step.action);
    if (!call) continue;
    const Primitive primitive = call->op.primitive;
    if (primitive != Primitive::check) {
      const Scope scope(call->op.name(), call->where, Scope::Kind::replay);
      fail("this cannot be exported, since it {}",
           primitive == Primitive::print ? "prints"
           : primitive == Primitive::factorize || primitive == Primitive::triangular_solve
               ? "needs LAPACK, as do eig, complex factorisations, and eigh, svd, pinv and lstsq beyond 16 x 16"
               : "calls back into the program that traced it");
    }
    function.checks[&step] = static_cast<int>(messages.size());
    const std::string file = std::filesystem::path(call->where.file ? call->where.file : "").filename();
    messages.push_back(
        fmt::format("{}:{}: {}", file, call->where.line, fmt::join(call->op.as<attr::Message>().pieces, "?")));
  }
}

std::vector<ExportedFunction::Field> fields_of(const std::vector<std::string>& names, const Structure& tree,
                                               const Types& types) {
  const std::vector<std::string> paths = tree.paths();
  std::vector<ExportedFunction::Field> fields;
  for (size_t i = 0; i < names.size(); ++i) {
    if (types[i].resource) fail("{} is a collection of tables; capture it, rather than pass or return it", names[i]);
    fields.push_back({names[i], types[i], paths[i]});
  }
  return fields;
}

/// Macros have a function's name in capitals, and other declarations add to it.
bool clash(const std::string& a, const std::string& b) {
  return std::ranges::any_of(std::array{"", "_inputs", "_outputs", "_parallel"}, [&](const char* end) {
    return strcasecmp((a + end).c_str(), b.c_str()) == 0 || strcasecmp(a.c_str(), (b + end).c_str()) == 0;
  });
}

}  // namespace
}  // namespace ramie::detail

namespace ramie {

using namespace detail;

Library::Library(ExportOptions options, SourceLocation where) {
  const Scope scope("export", where);
  options.name = function_name_for(options.name);
  const Target target = target_for(options);
  parts_ = std::make_shared<LibraryParts>(LibraryParts{std::move(options), where, target});
  parts_->messages = {
      "no error", fmt::format("this library is for {}, and the processor lacks some of that", target.name()),
      "an array or the workspace is null", "the weights are not the file that was exported with this library"};
}

void Library::add_erased(const std::string& name, Function f, Tree arguments) {
  const Scope scope("export", parts_->where);
  if (Trace::current()) fail("cannot be called under a transform");
  ExportedFunction function{function_name_for(name)};
  const std::string& own = parts_->options.name;
  if (function.name == own + "_error" || function.name == own + "_parallel_for" ||
      std::ranges::any_of(parts_->functions,
                          [&](const ExportedFunction& other) { return clash(other.name, function.name); }))
    fail("the name {:?} is too like another in the library", name);

  const Staged staged(f, arguments, take_buffers(arguments.structure));
  if (staged.uses_buffers()) fail("an exported function works on its caller's memory, so it cannot use a Buffer");
  if (staged.program().mesh()) fail("an exported function runs on one device, so it cannot use a mesh");
  function.inputs =
      fields_of(field_names(staged.arguments(), "arg", {kWeightsField}), staged.arguments(), staged.types());
  function.outputs = fields_of(field_names(staged.result(), "out"), staged.result(), staged.program().output_types());
  prepare(without_tables(staged.closure()), parts_->target, function);
  function.lowered.executable.machine = static_cast<const Machine&>(parts_->target);
  number_checks(function.lowered.executable.plan, function, parts_->messages);
  parts_->functions.push_back(std::move(function));
}

}  // namespace ramie
