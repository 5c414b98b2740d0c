#include "core/tracing/real_time.h"

#include "core/base/settings.h"
#include "core/tracing/callable.h"
#include "ramie/custom_op.h"
#include "runtime/compiled.h"

namespace ramie {
namespace detail {
namespace {

constexpr int64_t kMostAxesOnStack = 5;  // Of a `Shape`.

bool allocates(const Step::Library& call) {
  const auto has_a_long_shape = [](const Step::Library::View& view) { return view.type.rank() > kMostAxesOnStack; };
  switch (call.op.primitive) {
    case Primitive::callback: return call.op.as<attr::Callback>().op->allocates;
    case Primitive::check: return std::ranges::any_of(call.views, has_a_long_shape);
    default: return true;
  }
}

void require_no_allocation(const Plan& plan) {
  const auto refuse = [](const std::string& what) {
    fail("{} would allocate or lock at each call; do without it, or accept that with may_allocate", what);
  };
  for (const Step& step : plan.steps) {
    if (step.buffers.size() > kMostBuffersOnStack) refuse(fmt::format("a step with {} arrays", step.buffers.size()));
    if (const auto* call = std::get_if<Step::Library>(&step.action); call && allocates(*call)) {
      refuse(fmt::format("the {}{} at {}", call->op.name(),
                         call->views.empty() ? "" : " of " + to_string(call->views[0].type), to_string(call->where)));
    }
    if (const auto* control = std::get_if<Step::Control>(&step.action)) {
      if (!control->streams.empty()) refuse("a loop that offloads to the host");
      std::ranges::for_each(control->plans, require_no_allocation);
    }
  }
}

std::vector<Array> placeholders(const std::vector<Type>& types) {
  std::vector<Array> all;
  std::ranges::transform(types, std::back_inserter(all), make_placeholder);
  return all;
}

}  // namespace

Compiled compile_for_real_time(const Closure& closure, const CompileOptions& options) {
  const Program& program = *closure.program;
  if (program.mesh() || program.uses(Primitive::extension))
    fail("a function that uses a mesh or a resource cannot have a handle");
  auto code = std::make_shared<CompiledState::Code>();
  for (const Array& x : closure.captured) code->add_constant(read(x).tensor.data, type_of(x).bytes());
  std::ranges::copy(tail(program.input_types(), closure.captured.size()), std::back_inserter(code->inputs));
  std::ranges::copy(program.output_types(), std::back_inserter(code->outputs));
  code->on_calling_thread = options.on_calling_thread;
  code->may_allocate = options.may_allocate;
  const int64_t threads = options.on_calling_thread ? 1 : settings().threads.load();
  code->executable =
      compile_once(closure.program, program.outputs().size(), threads, cpu::backend(), options.may_allocate);
  if (!options.may_allocate) require_no_allocation(code->executable->plan);
  return Access::make<Compiled>(std::make_unique<CompiledState>(std::move(code)));
}

}  // namespace detail

using namespace detail;

std::vector<Array> Compiled::inputs() const { return placeholders(state_->code->inputs); }
std::vector<Array> Compiled::outputs() const { return placeholders(state_->code->outputs); }

}  // namespace ramie
