#include "ramie/control_flow.h"

#include "core/base/settings.h"
#include "core/ir/type_rules.h"
#include "core/ops/promotion.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "core/tracing/varying.h"

namespace ramie::detail {
namespace {

/// Makes `type` vary wherever `other` does and, if it is weak, take the dtype that `other` would promote it to. Returns
/// whether that changed it.
bool yield_to(Type& type, const Type& other) {
  const Type before = type;
  const WeakDType joint = promote({type.dtype, type.weak}, {other.dtype, other.weak});
  if (type.weak && joint.dtype != type.dtype) std::tie(type.dtype, type.weak) = std::pair{joint.dtype, joint.weak};
  type.placement.varying = type.varying() | other.varying();
  return type != before;
}

/// With `disable_jit`, the user's functions are called as plain ones wherever that is possible.
bool is_stepped(const Array& decider) { return settings().disable_jit && Trace::has_value(decider); }

Tree bind_branches(const Array& index, std::span<const Function> branches, Tree operands) {
  if (is_stepped(index))
    return call_user(branches[std::clamp<int64_t>(index.item<int64_t>(), 0, std::ssize(branches) - 1)], operands);
  widen_numbers(operands.leaves);
  for (Array& x : operands.leaves) x = varied(x, type_of(index).varying());
  std::vector<Closure> closures(branches.size());
  Structure result;
  Types types;
  // A branch that returns a plain number is traced again if a later one turns out to return another dtype.
  for (size_t i = 0; i < branches.size();) {
    Trace trace;
    const Tree returned = call_user(branches[i], {operands.structure, trace.inputs(types_of(operands.leaves))});
    if (result.nodes.empty()) std::tie(result, types) = std::pair{returned.structure, types_of(returned.leaves)};
    require_same_structure(returned.structure, "one branch's result", result, "another's");
    bool promoted = false;
    for (size_t leaf = 0; leaf < types.size(); ++leaf)
      promoted = yield_to(types[leaf], type_of(returned.leaves[leaf])) || promoted;
    if (promoted) {
      i = 0;
      continue;
    }
    closures[i++] = trace.finish(conform(returned, "one branch's result", result, types, "another's"));
  }

  std::vector<Closure*> all;
  for (Closure& closure : closures) all.push_back(&closure);
  const Arrays captured = share_captures(all);
  Operation op{Primitive::cond};
  for (const Closure& closure : closures) op.programs.push_back(closure.program);
  Arrays outputs = bind_all(op, concat(Arrays{moved(index, MemoryKind::device)}, captured, operands.leaves));
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto is_weak = [&](const ProgramPtr& branch) { return branch->type(branch->outputs()[i]).weak; };
    outputs[i] = convert(outputs[i], {outputs[i].dtype(), std::ranges::all_of(op.programs, is_weak)});
  }
  return {std::move(result), std::move(outputs)};
}

/// What a loop's body gives: the next carry, and any other arrays.
using LoopStep = FunctionRef<std::pair<Tree, Arrays>(Tree carry, Arrays others)>;

/// Traces a loop's body. A carry that starts as a plain number takes the dtype that the body gives it.
Closure trace_body(LoopStep step, Tree& carry, const Types& other_inputs) {
  while (true) {
    Types types = types_of(carry.leaves);
    bool promoted = false;
    {
      Trace trace;
      Tree current{carry.structure, trace.inputs(types)};
      const auto [next, others] = step(std::move(current), trace.inputs(other_inputs));
      require_same_structure(next.structure, "the carry that the body returns", carry.structure, "the one it takes");
      for (size_t i = 0; i < types.size(); ++i) promoted = yield_to(types[i], type_of(next.leaves[i])) || promoted;
      if (!promoted)
        return trace.finish(concat(
            conform(next, "the carry that the body returns", carry.structure, types, "the one it takes"), others));
    }
    for (size_t i = 0; i < types.size(); ++i)
      carry.leaves[i] = varied(convert(carry.leaves[i], {types[i].dtype, types[i].weak}), types[i].varying());
  }
}

int64_t scan_length(const Tree& xs, std::optional<int64_t> length) {
  if (length && *length < 0) fail("the length must not be negative, but is {}", *length);
  for (size_t i = 0; i < xs.leaves.size(); ++i) {
    const Array& x = xs.leaves[i];
    if (x.ndim() == 0) fail("xs{} is {}, which has no axis to scan over", at_path(xs.structure, i), type_name(x));
    if (length && *length != x.shape(0))
      fail("xs{} is {}, but the length is {}", at_path(xs.structure, i), type_name(x), *length);
    length = x.shape(0);
  }
  if (!length) fail("there are no arrays to scan over, so give the length");
  return *length;
}

/// The carry and then the ys.
Arrays stepped_scan(LoopStep step, Tree carry, const Arrays& xs, int64_t length, bool reverse) {
  std::vector<std::vector<Array>> ys;
  for (int64_t done = 0; done < length; ++done) {
    const int64_t position = reverse ? length - 1 - done : done;
    Arrays slices;
    for (const Array& x : xs) slices.push_back(x[position]);
    std::tie(carry, slices) = step(std::move(carry), std::move(slices));
    ys.resize(slices.size(), std::vector<Array>(length));
    for (size_t i = 0; i < ys.size(); ++i) ys[i][position] = slices[i];
  }
  for (const std::vector<Array>& each : ys) carry.leaves.push_back(stack(each));
  return carry.leaves;
}

Arrays bind_scan(LoopStep step, Tree carry, const Arrays& xs, int64_t length, bool reverse) {
  if (settings().disable_jit && length > 0) return stepped_scan(step, std::move(carry), xs, length, reverse);
  Types slices;
  for (const Array& x : xs) slices.push_back(unstacked(type_of(x)));
  const Closure body = trace_body(step, carry, slices);
  const attr::Scan loop{body.captured.size(), carry.leaves.size(), length, reverse};
  return bind_all({Primitive::scan, loop, {body.program}}, concat(body.captured, carry.leaves, xs));
}

/// A loop with a counter that starts at `first` and goes up by one. `holds` and `step` take the counter and the carry.
Tree bind_while(FunctionRef<Array(const Array&, Tree)> holds, FunctionRef<Tree(const Array&, Tree)> step,
                const Array& first, Tree carry, const WhileOptions& options) {
  const int64_t max_steps = options.max_steps.value_or(-1);
  if (options.max_steps && max_steps < 0) fail("max_steps must not be negative, but is {}", max_steps);
  for (int64_t done = 0; settings().disable_jit && !Trace::current(); ++done) {
    if (done == max_steps || !holds(first + done, carry)) return carry;
    carry = step(first + done, std::move(carry));
  }
  const Arrays counters = {first, make_literal(Scalar::of(0), int64, false)};
  const auto advance = [&](Tree current, const Arrays& counts) {
    return std::pair{step(counts[0], std::move(current)), Arrays{counts[0] + 1, counts[1] + 1}};
  };
  Closure body = trace_body(advance, carry, types_of(counters));
  Closure condition;
  {
    Trace trace;
    Tree current{carry.structure, trace.inputs(types_of(carry.leaves))};
    const Arrays counts = trace.inputs(types_of(counters));
    const Array result = moved(holds(counts[0], std::move(current)), MemoryKind::device);
    if (result.dtype() != bool_ || result.ndim() != 0)
      fail("the condition must give a bool scalar, not {}", type_name(result));
    condition = trace.finish({options.max_steps ? result & (counts[1] < max_steps) : result});
  }
  const Arrays captured = share_captures(std::array{&condition, &body});
  const Operation op{Primitive::while_loop, attr::While{captured.size(), max_steps}, {condition.program, body.program}};
  return {carry.structure, head(bind_all(op, concat(captured, carry.leaves, counters)), carry.leaves.size())};
}

}  // namespace

Tree cond(const Operand& predicate, Function on_true, Function on_false, const Tree& operands) {
  const Scope scope("cond", predicate.where);
  if (predicate.ndim() != 0)
    fail("the predicate must be a scalar, not {}; for elementwise choices use where", type_name(predicate));
  return bind_branches(astype(astype(predicate, bool_), int32), std::array{on_false, on_true}, operands);
}

Tree switch_(const Operand& index, std::span<const Function> branches, const Tree& operands) {
  const Scope scope("switch", index.where);
  if (index.ndim() != 0 || !is_integer(index.dtype()))
    fail("the index must be an integer scalar, not {}", type_name(index));
  if (branches.empty()) fail("needs at least one branch");
  // Through a float, a wide index saturates rather than wraps.
  return bind_branches(astype(index.dtype() == int32 ? Array(index) : astype(index, float64), int32), branches,
                       operands);
}

Tree scan(Function f, const Tree& operands, const ScanOptions& options, SourceLocation where) {
  const Scope scope("scan", where);
  const std::vector<Tree> parts = operands.children();
  const Tree& xs = parts[1];
  Structure result;
  const auto step = [&](Tree carry, Arrays slices) {
    for (Array& slice : slices) slice = moved(slice, MemoryKind::device);
    const Tree returned = call_user(f, Tree::sequence({std::move(carry), {xs.structure, std::move(slices)}}));
    split_pair(result = returned.structure, "the carry and an output");
    std::vector<Tree> both = returned.children();
    return std::pair{std::move(both[0]), std::move(both[1].leaves)};
  };
  Arrays outputs = bind_scan(step, parts[0], xs.leaves, scan_length(xs, options.length), options.reverse);
  return {std::move(result), std::move(outputs)};
}

Tree while_loop(Function condition, Function body, const Tree& init, const WhileOptions& options,
                SourceLocation where) {
  const Scope scope("while_loop", where);
  const auto holds = [&](const Array& /*counter*/, Tree carry) {
    const Tree result = call_user(condition, Tree::sequence({std::move(carry)}));
    if (result.structure != Structure::leaf())
      fail("the condition must give a bool scalar, not {}", result.structure.to_string());
    return result.leaves[0];
  };
  const auto step = [&](const Array& /*counter*/, Tree carry) {
    return call_user(body, Tree::sequence({std::move(carry)}));
  };
  return bind_while(holds, step, 0, init, options);
}

Tree fori_loop(const Operand& lower, const Array& upper, Function body, const Tree& init, const WhileOptions& options) {
  const Scope scope("fori_loop", lower.where);
  const WeakDType dtype = promote(weak_dtype(lower), weak_dtype(upper));
  if (lower.ndim() != 0 || upper.ndim() != 0 || !is_integer(dtype.dtype)) {
    fail("the bounds must be integer scalars, not {} and {}", type_name(lower), type_name(upper));
  }
  const Array first = promote_to(lower, dtype);
  const Array last = promote_to(upper, dtype);
  const auto step = [&](const Array& i, Tree carry) {
    return call_user(body, Tree::sequence({Tree::leaf(i), std::move(carry)}));
  };
  if (!Trace::has_value(lower) || !Trace::has_value(upper) || options.max_steps ||
      (settings().disable_jit && !Trace::current())) {
    return bind_while([&](const Array& i, const Tree& /*carry*/) { return i < last; }, step, first, init, options);
  }

  Tree carry = init;
  const auto advance = [&](Tree current, const Arrays& counter) {
    return std::pair{step(counter[0], std::move(current)), Arrays{counter[0] + 1}};
  };
  const Closure traced = trace_body(advance, carry, {type_of(first)});
  const int64_t length = std::max<int64_t>(upper.item<int64_t>() - lower.item<int64_t>(), 0);
  const Operation op{
      Primitive::scan, attr::Scan{traced.captured.size(), carry.leaves.size() + 1, length, false}, {traced.program}};
  return {carry.structure,
          head(bind_all(op, concat(traced.captured, carry.leaves, Arrays{first})), carry.leaves.size())};
}

}  // namespace ramie::detail
