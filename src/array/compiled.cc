#include "array/compiled.h"

#include <cstring>
#include <deque>

#include "array/devices.h"
#include "array/execute.h"
#include "base/settings.h"
#include "base/thread_pool.h"
#include "ramie/custom_op.h"

namespace ramie {
namespace detail {
namespace {

constexpr int64_t kMostAxesOnStack = 5;  // Of a `Shape`.

bool allocates(const Step::Library& call) {
  const auto has_a_long_shape = [](const Step::Library::View& view) { return view.type.rank() > kMostAxesOnStack; };
  switch (call.op.primitive) {
    case Primitive::callback: return call.op.as<attr::Callback>().op->allocates;
    case Primitive::argsort: return call.views[0].type.shape.back() > kLongestSortOnStack;
    case Primitive::check:
    case Primitive::concatenate:
    case Primitive::cumulative:
    case Primitive::nextafter:
    case Primitive::scatter: return std::ranges::any_of(call.views, has_a_long_shape);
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
      refuse(fmt::format("the {}{} at {}", name_of(call->op.primitive),
                         call->views.empty() ? "" : " of " + to_string(call->views[0].type), to_string(call->where)));
    }
    if (const auto* control = std::get_if<Step::Control>(&step.action)) {
      if (!control->streams.empty()) refuse("a loop that offloads to the host");
      std::ranges::for_each(control->plans, require_no_allocation);
    }
  }
}

size_t bytes_of(const auto& view) { return view.size() * itemsize(view.dtype()); }

bool overlap(const auto& a, const auto& b) {
  const auto first = reinterpret_cast<std::uintptr_t>(a.data());
  const auto second = reinterpret_cast<std::uintptr_t>(b.data());
  return first < second + bytes_of(b) && second < first + bytes_of(a);
}

template <class ViewType>
void require_types(std::span<const ViewType> views, const Types& types, const char* role) {
  if (views.size() != types.size()) fail("there must be {} {}s, not {}", types.size(), role, views.size());
  for (size_t i = 0; i < views.size(); ++i) {
    const ViewType& view = views[i];
    if (view.dtype() != types[i].dtype || static_cast<int64_t>(view.size()) != types[i].size() ||
        !(view.shape().empty() || std::ranges::equal(view.shape(), types[i].shape))) {
      const Shape shape = view.shape().empty() ? Shape{static_cast<int64_t>(view.size())} : joined({view.shape()});
      fail("{} {} must be {}, not {}", role, i, to_string(types[i]), to_string(Type{view.dtype(), shape}));
    }
    if (reinterpret_cast<std::uintptr_t>(view.data()) % itemsize(view.dtype()) != 0)
      fail("{} {} is not aligned", role, i);
  }
}

std::vector<Array> placeholders(const Types& types) {
  std::vector<Array> all;
  std::ranges::transform(types, std::back_inserter(all), make_placeholder);
  return all;
}

}  // namespace

class CompiledState {
 public:
  /// What copies share.
  struct Code {
    std::shared_ptr<const Executable> executable;
    std::deque<Lease> constants;
    Types inputs, outputs;
    bool on_calling_thread = true;
  };

  explicit CompiledState(std::shared_ptr<const Code> shared) : code(std::move(shared)) {
    const Plan& plan = code->executable->plan;
    for (const Lease& constant : code->constants) arguments_.push_back(constant.data());
    arguments_.resize(plan.argument_bytes.size());
    for (const Type& type : code->outputs) spares_.push_back(touched(type.bytes()));
    arenas_ = {touched(plan.arena_bytes), touched(plan.host_arena_bytes)};
    if (!code->on_calling_thread) parallel_tasks(available_threads(), [](int64_t /*i*/) {});  // It starts them.
  }

  void run(std::span<const ConstView> inputs, std::span<const View> outputs) {
    require_types(inputs, code->inputs, "input");
    require_types(outputs, code->outputs, "output");
    if (is_busy_.exchange(true, std::memory_order_acquire)) fail("it is running already; give each thread a copy");
    const struct Done {
      std::atomic<bool>& is_busy;
      ~Done() { is_busy.store(false, std::memory_order_release); }
    } done{is_busy_};

    const Executable& executable = *code->executable;
    for (size_t i = 0; i < inputs.size(); ++i)
      arguments_[code->constants.size() + i] = const_cast<void*>(inputs[i].data());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto meets = [&](const auto& other) { return overlap(outputs[i], other); };
      if (std::ranges::any_of(outputs.first(i), meets)) fail("output {} overlaps an earlier one", i);
      arguments_[executable.results[i]] = std::ranges::any_of(inputs, meets) ? spares_[i] : outputs[i].data();
    }
    const auto work = [&] { executable.run_in(device_, arguments_.data(), arenas_[0], arenas_[1]); };
    code->on_calling_thread ? alone_.run(1, work) : work();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (arguments_[executable.results[i]] == spares_[i])
        std::memcpy(outputs[i].data(), spares_[i], bytes_of(outputs[i]));
    }
  }

  const std::shared_ptr<const Code> code;

 private:
  /// So that the first call meets no page fault.
  std::byte* touched(size_t bytes) {
    return static_cast<std::byte*>(std::memset(memory_.emplace_back(device_.pool(), bytes + 1).data(), 0, bytes));
  }

  static ThreadShare& one_thread() {
    static ThreadShare share;
    return share;
  }

  DeviceState& device_ = default_device();
  ThreadShare& alone_ = one_thread();
  std::deque<Lease> memory_;
  std::array<std::byte*, 2> arenas_{};
  std::vector<std::byte*> spares_;  ///< For each output, in case it is where an input is.
  std::vector<void*> arguments_;
  std::atomic<bool> is_busy_ = false;
};

Compiled compile_for_real_time(const Closure& closure, const CompileOptions& options) {
  const Program& program = *closure.program;
  if (program.mesh() || program.uses_tables())
    fail("a function that uses a mesh or embedding tables cannot have a handle");
  auto code = std::make_shared<CompiledState::Code>();
  for (const Array& x : closure.captured) {
    const Lease& copy = code->constants.emplace_back(default_device().pool(), type_of(x).bytes());
    if (copy.bytes() > 0) std::memcpy(copy.data(), read(x).tensor.data, copy.bytes());
  }
  code->inputs = tail(program.input_types(), closure.captured.size());
  code->outputs = program.output_types();
  code->on_calling_thread = options.on_calling_thread;
  code->executable =
      compile_once(closure.program, program.outputs().size(), options.on_calling_thread ? 1 : settings().threads.load(),
                   default_device().backend());
  if (!options.may_allocate) require_no_allocation(code->executable->plan);
  return Access::make<Compiled>(std::make_unique<CompiledState>(std::move(code)));
}

}  // namespace detail

using namespace detail;

Compiled::Compiled(std::unique_ptr<CompiledState> state) : state_(std::move(state)) {}
Compiled::Compiled(const Compiled& other) : state_(std::make_unique<CompiledState>(other.state_->code)) {}
Compiled::Compiled(Compiled&& other) noexcept = default;
Compiled::~Compiled() = default;

Compiled& Compiled::operator=(Compiled other) noexcept {
  state_.swap(other.state_);
  return *this;
}

void Compiled::operator()(std::span<const ConstView> inputs, std::span<const View> outputs, SourceLocation where) {
  const Scope scope("a compiled call", where);
  state_->run(inputs, outputs);
}

std::vector<Array> Compiled::inputs() const { return placeholders(state_->code->inputs); }
std::vector<Array> Compiled::outputs() const { return placeholders(state_->code->outputs); }

}  // namespace ramie
