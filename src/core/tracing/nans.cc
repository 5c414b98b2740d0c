#include "core/tracing/nans.h"

#include <cmath>

#include "core/ir/prune.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/eager_control_flow.h"
#include "core/tracing/trace.h"

namespace ramie::detail {
namespace {

thread_local bool is_muted = false;

auto muted(const auto& work) {
  const struct Muted {
    bool before = std::exchange(is_muted, true);
    ~Muted() { is_muted = before; }
  } guard;
  return work();
}

/// A plain number does not count, so that the operation which brings a NaN in as one is blamed.
bool has_nan(const Array& x) {
  if (!x.defined() || !is_inexact(x.dtype()) || type_of(x).resource || data_of(x).literal) return false;
  return std::ranges::any_of(muted([&] { return bind({Primitive::not_equal}, {x, x}).to_vector<bool>(); }),
                             std::identity());
}

bool any_has_nan(std::span<const Array> arrays) { return std::ranges::any_of(arrays, has_nan); }

[[noreturn]] void fail_with_nan(const std::string& maker, std::span<const Array> operands) {
  std::string shown;
  for (const Array& x : operands.first(std::min<size_t>(operands.size(), 3)))
    shown +=
        (shown.empty() ? " from " : " and ") + (x.size() <= 8 ? muted([&] { return to_string(x); }) : type_name(x));
  fail<NanError>("{} made a NaN{}", maker, shown);
}

void blame(const Program& whole, const Arrays& inputs) {
  const ProgramPtr program = prune(whole, Effects::drop);  // They have happened.
  std::vector<Array> values(program->var_count());
  enter(values, program->inputs(), inputs);
  for (const Node& node : program->nodes())
    enter(values, node.outputs, muted([&] { return bind_all(node.op, look_up<Arrays>(values, node.inputs)); }));

  Mask reaches(program->var_count());  // Whether a value has a NaN, as have all on some way from it to a result.
  const auto mark = [&](const Vars& vars) {
    for (const Var var : vars) reaches[var] = reaches[var] || has_nan(values[var]);
  };
  mark(program->outputs());
  for (size_t i = program->nodes().size(); i-- > 0;) {
    if (any(look_up<Mask>(reaches, program->nodes()[i].outputs))) mark(program->nodes()[i].inputs);
  }
  for (const Node& node : program->nodes()) {
    if (!any(look_up<Mask>(reaches, node.outputs))) continue;
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    const auto operands = look_up<Arrays>(values, node.inputs);
    if (is_call(node.op.primitive) || runs_first(node.op.primitive))
      blame(node.op.program(), operands);
    else if (is_higher_order(node.op.primitive))
      run_higher_order(node.op, operands);  // Each of its steps is watched.
    else
      require_no_new_nan(node.op, operands, look_up<Arrays>(values, node.outputs));
  }
}

}  // namespace

bool is_running_watched() { return !is_muted && !Trace::current(); }

void require_no_new_nan(const Operation& op, std::span<const Array> operands, std::span<const Array> results) {
  if (!any_has_nan(results) || any_has_nan(operands)) return;
  const std::string how = is_elementwise(op.primitive) ? "" : op.attributes_to_string();
  fail_with_nan(op.name() + (how.empty() ? "" : "{" + how + "}"), operands);
}

Arrays watched(const Program& program, const Arrays& inputs, FunctionRef<Arrays()> run) {
  Arrays results = muted(run);
  if (!any_has_nan(results)) return results;
  blame(program, inputs);
  if (!any_has_nan(inputs))
    fail<NanError>("a result has a NaN, though no operation makes one when they run one by one");
  return results;
}

Arrays watched_from_outside(std::span<const Array> operands, FunctionRef<Arrays()> run) {
  const bool had_nan = any_has_nan(operands);
  Arrays results = muted(run);
  if (!had_nan && any_has_nan(results)) fail_with_nan("it", {});
  return results;
}

}  // namespace ramie::detail
