#include "ramie/custom_op.h"

#include <cstring>

#include "core/tracing/trees.h"
#include "core/transforms/rules.h"
#include "ramie/custom_derivatives.h"
#include "ramie/jit.h"

namespace ramie {
namespace detail {
namespace {

using List = CustomOp::List;

List bind_callback(const std::shared_ptr<const CustomOp>& definition, const List& operands) {
  attr::Callback how{definition};
  for (const Array& like : definition->result_types(operands)) {
    how.dtypes.push_back(like.dtype());
    how.shapes.push_back(like.shape());
  }
  if (how.dtypes.empty() && !definition->has_effects)
    fail("{} has no results, and so would never run", definition->name);
  const Arrays results =
      bind_all({definition->has_effects ? Primitive::io_callback : Primitive::callback, how}, operands);
  return {results.begin(), results.end()};
}

Marked callback_batched(const Operation& op, const Marked& operands, int64_t size) {
  const auto& how = op.as<attr::Callback>();
  if (!how.op->batch) return batch_by_loop(op, operands, size);
  Types types;
  for (size_t i = 0; i < how.dtypes.size(); ++i)
    types.push_back({how.dtypes[i], with_inserted(how.shapes[i], 0, size)});
  const auto rule = [&](const List& own) {
    return how.op->batch(Op(*how.op), own, {operands.marked.begin(), operands.marked.end()});
  };
  const Tree given = Call<decltype(rule), List>::flatten(List(operands.values.begin(), operands.values.end()));
  const Closure traced =
      trace_function(Call<decltype(rule), List>::erase(rule), given.structure, types_of(given.leaves)).closure;
  if (!traced.captured.empty())
    fail("the batching rule of {} may use only its operands and plain numbers", how.op->name);
  const Types made = traced.program->output_types();
  const auto agree = [](const Type& a, const Type& b) { return a.dtype == b.dtype && a.shape == b.shape; };
  if (!std::ranges::equal(made, types, agree))
    fail("the batching rule of {} must give each result with a first axis of {}", how.op->name, size);
  return {evaluate(*traced.program, given.leaves), Mask(types.size(), true)};
}

Duals callback_has_no_derivative(const Operation& op, const Duals& operands) {
  if (std::ranges::none_of(op.as<attr::Callback>().dtypes, is_inexact)) {
    const Arrays results = bind_all(op, operands.primals);
    return {results, Arrays(results.size())};
  }
  fail("{} has no derivative; give it one, or use stop_gradient on its arguments", op.as<attr::Callback>().op->name);
}

/// `f` on copies of the operands.
void call_on_arrays(const std::function<Tree(Tree)>& f, const Structure& arguments, const Structure& result,
                    std::span<const ConstView> operands, std::span<const View> targets) {
  const auto shape_of = [](const auto& view) { return Shape(view.shape().begin(), view.shape().end()); };
  Tree given{arguments};
  for (const ConstView& x : operands) {
    const Shape shape = shape_of(x);
    given.leaves.push_back(copy_from_host({x.dtype(), x.data(), x.size()}, &shape, kNowhere));
  }
  Types types;
  for (const View& y : targets) types.push_back({y.dtype(), shape_of(y)});
  const Tree returned = f(std::move(given));
  const Scope scope("pure_callback", Scope::current_location());
  const Arrays leaves = conform(returned, "the callback's result", result, types, "what was declared");
  for (size_t i = 0; i < targets.size(); ++i) {
    if (types[i].size() > 0) std::memcpy(targets[i].data(), read(leaves[i]).tensor.data, types[i].bytes());
  }
}

/// The types of a callback's results are not a function of its operands', so a batch needs an op of its own.
CustomOp callback_giving(const Types& types, decltype(CustomOp::compute) compute, VmapMethod method) {
  CustomOp op{.name = "pure_callback", .compute = std::move(compute), .allocates = true};
  op.result_types = [types](const List& /*operands*/) {
    List like;
    std::ranges::transform(types, std::back_inserter(like), make_placeholder);
    return like;
  };
  if (method == VmapMethod::sequential) return op;
  op.batch = [types, compute = op.compute, method](const Op& /*self*/, List operands,
                                                   const std::vector<bool>& batched) {
    const int64_t size = operands[std::ranges::find(batched, true) - batched.begin()].shape(0);
    for (size_t i = 0; i < operands.size(); ++i) {
      const int64_t repeats = method == VmapMethod::expand_dims ? 1 : size;
      if (!batched[i]) operands[i] = broadcast_to(operands[i], with_inserted(operands[i].shape(), 0, repeats));
    }
    Types stacks = types;
    for (Type& type : stacks) type.shape = with_inserted(type.shape, 0, size);
    return Op(callback_giving(stacks, compute, method))(operands, Scope::current_location());
  };
  return op;
}

}  // namespace

Rules callback_rules() { return {callback_has_no_derivative, callback_batched}; }

Tree call_back(std::function<Tree(Tree)> f, const Tree& like, const Tree& arguments, VmapMethod method,
               bool has_effects, SourceLocation where) {
  const Scope scope(has_effects ? "io_callback" : "pure_callback", where);
  if (like.leaves.empty() && !has_effects) return like;
  CustomOp op =
      callback_giving(types_of(like.leaves),
                      std::bind_front(call_on_arrays, std::move(f), arguments.structure, like.structure), method);
  op.name = Scope::current_name();
  op.has_effects = has_effects;
  const List results = Op(std::move(op))({arguments.leaves.begin(), arguments.leaves.end()});
  return {like.structure, {results.begin(), results.end()}};
}

}  // namespace detail

using namespace detail;

Op::Op(CustomOp definition, SourceLocation where) : definition_(std::make_shared<CustomOp>(std::move(definition))) {
  const Scope scope("Op", where);
  if (!definition_->result_types || !definition_->compute) fail("{} needs result_types and compute", definition_->name);
  if (definition_->jvp && definition_->vjp) fail("{} has both a jvp and a vjp; give it one", definition_->name);
}

std::vector<Array> Op::operator()(const std::vector<Array>& operands, SourceLocation where) const {
  const Scope scope("a custom op", where);
  const auto plain = [&](const List& x) { return bind_callback(definition_, x); };
  const auto push_forward = [&](const List& x, const List& dx) {
    const List y = (*this)(x, where);
    return std::pair{y, definition_->jvp(*this, x, y, dx)};
  };
  const auto forward = [&](const List& x) {
    const List y = (*this)(x, where);
    return std::pair{y, std::pair{x, y}};
  };
  const auto backward = [&](const std::pair<List, List>& kept, const List& dy) {
    return definition_->vjp(*this, kept.first, kept.second, dy);
  };
  if (definition_->jvp) return custom_jvp(plain, push_forward, where)(operands);
  return definition_->vjp ? custom_vjp(plain, forward, backward, where)(operands) : plain(operands);
}

}  // namespace ramie
