#include "core/tracing/trace.h"

#include <pthread.h>

#include <unordered_set>

#include "core/ir/prune.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/places.h"
#include "core/tracing/varying.h"
#include "core/tracing/writes.h"

namespace ramie::detail {
namespace {

thread_local Trace* innermost_trace = nullptr;

bool is_stack_nearly_full() {
  constexpr std::uintptr_t kMargin = 512 << 10;  // For whatever the innermost function does.
  thread_local const std::uintptr_t lowest = [] {
    pthread_attr_t attributes;
    void* address = nullptr;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return std::uintptr_t{0};
    pthread_attr_getstack(&attributes, &address, &size);
    pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(address);
  }();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - lowest < kMargin;
}

/// Lets operations run, whatever is being traced.
struct Untraced {
  Trace* suspended = std::exchange(innermost_trace, nullptr);
  ~Untraced() { innermost_trace = suspended; }
};

}  // namespace

Trace::Trace(Purpose purpose)
    : outer_(innermost_trace),
      record_(std::make_shared<TraceRecord>()),
      depth_(outer_ ? outer_->depth_ + 1 : 0),
      order_(derivative_order() + (purpose == Purpose::derivative) - (purpose == Purpose::custom_rule)),
      has_values_(purpose >= Purpose::derivative && (!outer_ || outer_->has_values_)),
      runs_constants_(purpose >= Purpose::batching && (!outer_ || outer_->runs_constants_)),
      in_region_(purpose == Purpose::region || (purpose != Purpose::library && in_region())) {
  if (depth_ > kDeepestNesting) fail_too_deep();
  if (depth_ > 8 && is_stack_nearly_full())
    fail("transforms nest {} deep here, and this thread's stack has room for no more; write the recursion as a loop",
         depth_);
  record_->name = Scope::current_name();
  record_->where = Scope::current_location();
  innermost_trace = this;
}

Trace::~Trace() {
  record_->live = false;
  innermost_trace = outer_;
}

Trace* Trace::current() { return innermost_trace; }

const DeviceState* Trace::device() {
  const Trace* trace = innermost_trace;
  while (trace && trace->outer_) trace = trace->outer_;
  return trace ? trace->device_ : nullptr;
}

Trace* Trace::owner_of(const Array& x) {
  Trace* trace = innermost_trace;
  while (trace && trace->record_ != data_of(x).trace) trace = trace->outer_;
  return trace;
}

void Trace::fail_outside_trace(const Array& tracer) {
  const TraceRecord& record = *data_of(tracer).trace;
  const std::string origin = fmt::format("{} ({})", record.name, to_string(record.where));
  if (record.live) fail<TracerError>("a traced {} from {} is used on another thread", type_name(tracer), origin);
  fail<TracerError>("a traced {} leaked out of {}, whose trace has ended; return it from the function",
                    type_name(tracer), origin);
}

Array Trace::tracer(Var var) const {
  auto data = make_recycled<ArrayData>(Type(builder_.type(var)));
  data->trace = record_;
  data->var = var;
  return ArrayAccess::wrap(std::move(data));
}

Arrays Trace::inputs(const Types& types, const Arrays& values) {
  for (const Array& x : values) {
    const auto& shards = data_of(x).shards;
    if (!is_sharded(x) && !shards.empty() && shards[0]->committed)
      device_ = &shards[0]->device().place(MemoryKind::device);
  }
  Arrays tracers;
  for (const Type& type : types) {
    arguments_.push_back(builder_.input(type));
    if (has_values_ && tracers.size() < values.size()) values_[arguments_.back()] = values[tracers.size()];
    tracers.push_back(tracer(arguments_.back()));
  }
  return tracers;
}

Var Trace::var_of(const Array& x) {
  const ArrayData& data = data_of(x);
  if (data.trace == record_) return data.var;
  if (data.literal) {
    return builder_.add({Primitive::constant, attr::Constant{data.literal->element, data.type.weak}}, {},
                        Scope::current_location())[0];
  }
  if (data.trace && !owner_of(x)) fail_outside_trace(x);
  const auto [entry, is_new] = captured_index_.try_emplace(&data);
  if (is_new) {
    captured_vars_.push_back(entry->second = builder_.input(data.type));
    captured_.push_back(x);
    if (has_values_) values_[entry->second] = x;
  }
  return entry->second;
}

Arrays Trace::record(const Operation& op, std::span<const Array> operands) {
  if (runs_constants_ && !op.has_effects() && std::ranges::none_of(operands, is_tracer)) {
    const Untraced untraced;  // What depends on no input stays an ordinary array, which may outlive the trace.
    return bind_all(op, operands);
  }
  const bool takes_any_memory =
      is_higher_order(op.primitive) || op.primitive == Primitive::move || is_mesh_cast(op.primitive);
  if (!takes_any_memory && std::ranges::any_of(operands, is_on_host)) return record_with_host_operands(op, operands);
  Vars vars;
  for (const Array& operand : operands) vars.push_back(var_of(operand));
  if (op.primitive == Primitive::vary) {
    const Array result = tracer(cast(vars[0], op.as<attr::Vary>().along.varying()));
    inherit_following(result, operands);
    return {result};
  }
  if (!op.mesh() && std::ranges::none_of(operands, [](const Array& x) { return !!type_of(x).varying(); }))
    return add(op, std::move(vars), operands);
  const Suited suited = suit_to_operands(op, operands);
  for (size_t i = 0; i < vars.size(); ++i) vars[i] = cast(vars[i], suited.operands[i]);
  return add(suited.op, std::move(vars), operands);
}

// A value is cast once, and before it is repeated or rearranged, so that the psum in its transpose is one, and small.
Var Trace::cast(Var var, Varying axes) {
  const Varying missing = axes - builder_.type(var).varying();
  if (!missing) return var;
  if (const auto known = casts_.find({var, missing.axes}); known != casts_.end()) return known->second;
  Operation op{Primitive::vary, attr::Vary{peers_along(missing)}};
  Var operand = var;
  const Node* node = builder_.producer(var);
  if (node && is_view(node->op.primitive) && node->op.primitive != Primitive::slice) {
    op = node->op;
    operand = cast(node->inputs[0], missing);
  }
  return casts_[{var, missing.axes}] = builder_.add(std::move(op), {operand}, Scope::current_location())[0];
}

Arrays Trace::add(const Operation& op, Vars vars, std::span<const Array> operands) {
  const SourceLocation where = Scope::current_location();
  if (is_elementwise(op.primitive)) {
    const Shape& shape = std::ranges::max_element(operands, {}, &Array::ndim)->shape();
    for (Var& var : vars) {
      if (builder_.type(var).shape.empty() && !shape.empty())
        var = builder_.add({Primitive::broadcast, attr::NewShape{shape}}, {var}, where)[0];
    }
  }
  Arrays results;
  for (const Var var : builder_.add(op, std::move(vars), where))
    inherit_following(results.emplace_back(tracer(var)), operands);
  return results;
}

Closure Trace::finish(const Arrays& outputs) {
  Vars vars;
  for (const Array& output : outputs) vars.push_back(var_of(output));
  return {builder_.finish(concat(captured_vars_, arguments_), std::move(vars)), std::move(captured_)};
}

Array Trace::evaluate(Var var) {
  for (std::vector<Var> pending = {var}; !pending.empty();) {
    const Node* node = builder_.producer(pending.back());
    if (values_.contains(pending.back())) {
      pending.pop_back();
      continue;
    }
    if (!node) fail<TracerError>("a tangent has no value while a custom derivative is traced; debug::print shows one");
    const size_t waiting = pending.size();
    std::ranges::copy_if(node->inputs, std::back_inserter(pending),
                         [&](Var input) { return !values_.contains(input); });
    if (pending.size() > waiting) continue;

    Arrays operands;
    for (const Var input : node->inputs) operands.push_back(value_of(values_[input]));
    Operation op = node->op;
    for (ProgramPtr& inner : op.programs) {
      if (inner->has_effects()) inner = prune(*inner, Effects::drop);  // They happen once, when the whole program runs.
    }
    const Untraced untraced;
    enter(values_, node->outputs, bind_all(op, operands));
  }
  return value_of(values_[var]);
}

Array Trace::value_of(const Array& x) {
  if (!is_tracer(x)) return x;
  Trace* owner = owner_of(x);
  if (!owner) fail_outside_trace(x);
  if (owner->has_values_) return owner->evaluate(data_of(x).var);
  while (owner->outer_ && !owner->outer_->has_values_) owner = owner->outer_;
  fail<TracerError>(
      "a traced {} has no value under {} ({}); branch on it with cond, where or trace_branches, or make it a static "
      "argument",
      type_name(x), owner->record_->name, to_string(owner->record_->where));
}

bool Trace::has_value(const Array& x) {
  if (!is_tracer(x)) return data_of(x).literal || !data_of(x).shards.empty();
  return owner_of(x) && owner_of(x)->has_values_;
}

bool Trace::has_derivative(const Array& x) {
  const Trace* owner = is_tracer(x) ? owner_of(x) : nullptr;
  if (!owner) return is_tracer(x);
  std::unordered_set<Var> reached;
  for (std::vector<Var> pending = {data_of(x).var}; !pending.empty();) {
    const Var var = pending.back();
    pending.pop_back();
    if (!reached.insert(var).second || !is_inexact(owner->builder_.type(var).dtype)) continue;
    if (const Node* node = owner->builder_.producer(var)) {
      if (node->op.primitive != Primitive::stop_gradient)
        pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
      continue;
    }
    const size_t captured = std::ranges::find(owner->captured_vars_, var) - owner->captured_vars_.begin();
    if (captured == owner->captured_.size() || has_derivative(owner->captured_[captured])) return true;
  }
  return false;
}

Array Trace::untraced(FunctionRef<Array()> work) {
  const Untraced untraced;
  return work();
}

bool Trace::is_computed_from(const Arrays& results, const Array& source) {
  std::unordered_set<Var> reached;
  std::vector<Var> pending;
  for (const Array& y : results) {
    if (is_own(y)) pending.push_back(data_of(y).var);
  }
  while (!pending.empty()) {
    const Var var = pending.back();
    pending.pop_back();
    const Node* node = innermost_trace->builder_.producer(var);
    if (reached.insert(var).second && node) pending.insert(pending.end(), node->inputs.begin(), node->inputs.end());
  }
  return is_own(source) && reached.contains(data_of(source).var);
}

SourceLocation Trace::origin_of(const Array& x) {
  const Trace* owner = is_tracer(x) ? owner_of(x) : nullptr;
  const Node* node = owner ? owner->builder_.producer(data_of(x).var) : nullptr;
  return node ? node->where : kNowhere;
}

Arrays share_captures(std::span<Closure* const> closures) {
  Arrays all;
  std::unordered_map<const ArrayData*, size_t> position;
  for (const Closure* closure : closures) {
    for (const Array& x : closure->captured) {
      if (position.try_emplace(&data_of(x), all.size()).second) all.push_back(x);
    }
  }
  for (Closure* closure : closures) {
    if (all.empty()) break;
    const Types own = tail(closure->program->input_types(), closure->captured.size());
    closure->program = trace_program(concat(types_of(all), own), [&](const Arrays& inputs) {
      Arrays captured;
      for (const Array& x : closure->captured) captured.push_back(inputs[position[&data_of(x)]]);
      return evaluate(*closure->program, concat(captured, tail(inputs, all.size())));
    });
    closure->captured = all;
  }
  return all;
}

ProgramPtr trace_program(const Types& inputs, FunctionRef<Arrays(const Arrays&)> f) {
  Trace trace(Trace::Purpose::library);
  Closure closure = trace.finish(f(trace.inputs(inputs)));
  ensure(closure.captured.empty(), "a derived program captured a value");
  return std::move(closure.program);
}

Tree call_user(Function f, Tree arguments, const Arrays& values) {
  const Scope scope(Scope::current_name(), Scope::current_location(), Scope::Kind::user_code);
  return call_keeping_writes(f, std::move(arguments), values);
}

Closure close_over(FunctionRef<Arrays(const Arrays&)> f, const Types& types) {
  const auto on_trees = [&](const Tree& given) {
    const Arrays results = f(given.leaves);
    return flatten(std::vector(results.begin(), results.end()));
  };
  return trace_function(on_trees, flatten(std::vector<Array>(types.size())).structure, types).closure;
}

Traced trace_function(Function f, const Structure& arguments, const Types& types, Trace::Purpose purpose,
                      const Arrays& values) {
  Trace trace(purpose);
  Tree result = call_user(f, {arguments, trace.inputs(types, values)}, values);
  return {trace.finish(result.leaves), std::move(result.structure)};
}

}  // namespace ramie::detail
