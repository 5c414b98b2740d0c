#include "core/base/recent.h"
#include "core/base/settings.h"
#include "core/ops/promotion.h"
#include "core/tracing/buffers.h"
#include "core/tracing/devices.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/staged.h"
#include "ramie/autodiff.h"
#include "ramie/backward.h"
#include "ramie/ops.h"
#include "ramie/queue.h"
#include "runtime/recorder.h"

// The one mechanism behind every backward op: the forward function's vjp by the required inputs, traced and compiled.

namespace ramie::detail {
namespace {

using Flags = SmallVector<bool, 8>;

/// The gradients of the wanted values. The first operand is the gradient of the result.
Tree gradients(BackwardCache::Forward forward, const Arrays& operands, const Flags& flags, const Axes& fixed) {
  const Mask wanted(flags.begin(), flags.end());
  const Arrays values = tail(operands, 1);
  const auto of_wanted = [&](const Tree& chosen) {
    return Tree::leaf(forward(spread(chosen.leaves, wanted, filter(values, ~wanted)), fixed));
  };
  const Arrays point = filter(values, wanted);
  const auto [value, pullback] =
      vjp(of_wanted, flatten(std::vector(point.begin(), point.end())), false, Scope::current_location());

  const Array& grad = operands[0];
  const Array& result = value.leaves[0];
  if (!is_inexact(result.dtype())) fail("the forward result must be floats, not {}", type_name(result));
  if (!(grad.weak() && grad.ndim() == 0) && (grad.shape() != result.shape() || !is_inexact(grad.dtype())))
    fail("the gradient is {}, but must be floats in the forward result's shape, {}", type_name(grad),
         to_string(result.shape()));
  // As in TT-NN and PyTorch, a complex gradient points uphill. That is the conjugate of a cotangent.
  const Array seed = convert(promote_to(grad, {result.dtype(), false}), {result.dtype(), false});
  Tree gradients = pullback(Tree::leaf(broadcast_to(conj(seed), result.shape())), Scope::current_location());
  for (Array& gradient : gradients.leaves) gradient = conj(gradient);
  return gradients;
}

/// A handle for one call, which saves the counting of references: with 32 elements, that is a fifth of the time.
Array unowned(const Array& x) {
  const auto& handle = ArrayAccess::handle(x);
  return Trace::current() || data_of(x).literal ? x : ArrayAccess::wrap({std::shared_ptr<void>(), handle.get()});
}

void require_one_each(size_t given, size_t positions, const char* option) {
  if (given != 0 && given != positions)
    fail("{} has {} entries, but there are {} differentiable inputs", option, given, positions);
}

void check_buffers(const backward::Options& options, const SmallVector<const Array*, 4>& inputs,
                   const Arrays& operands) {
  const DeviceState* device = options.out.empty() || Trace::current() ? nullptr : Site(operands).device;
  for (size_t i = 0; i < options.out.size(); ++i) {
    const std::optional<Buffer>& buffer = options.out[i];
    if (!buffer) continue;
    const Array& cell = BufferAccess::cell(*buffer);
    if (!compatible(type_of(cell), type_of(*inputs[i])))
      fail("out[{}] is a buffer of {}, but its gradient is {}", i, type_name(cell), type_name(*inputs[i]));
    if (device && &storage_of(cell)->device() != device)
      fail("out[{}] is on {}, but the operands are on {}", i, storage_of(cell)->device().name(), device->name());
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (const std::optional<Buffer>& other = options.out[earlier]; other && other->is(*buffer))
        fail("out[{}] and out[{}] are the same buffer", earlier, i);
    }
  }
}

}  // namespace

struct TracedBackward {
  TracedBackward(Function f, const Tree& operands, Flags required, Axes argument)
      : wanted(std::move(required)), fixed(std::move(argument)), staged(f, operands, {}, true) {}

  Flags wanted;
  Axes fixed;
  Staged staged;
};

struct BackwardCache::Traces : Recent<TracedBackward> {};

BackwardCache::BackwardCache() : traces_(std::make_unique<Traces>()) {}
BackwardCache::~BackwardCache() = default;

backward::Gradients BackwardCache::call(const char* name, Forward forward, const ArrayOrBuffer& grad,
                                        const BackwardArguments& arguments, std::span<const bool> constant,
                                        const backward::Options& options, SourceLocation where) const {
  const Scope scope(name, where);
  const QueueScope on_queue(options.queue_id.value_or(current_queue_id()));
  const auto operand = [is_traced = Trace::current() != nullptr](const ArrayOrBuffer& x) {
    return is_traced ? x.operator Array() : unowned(BufferAccess::held(x));
  };
  Arrays operands;
  operands.reserve(arguments.values.size() + 1);
  operands.push_back(operand(grad));
  SmallVector<const Array*, 4> inputs;
  Flags wanted;
  for (const ArrayOrBuffer& value : arguments.values) {
    const bool is_input =
        is_inexact(value.dtype()) && !BufferAccess::is_number(value) && (constant.empty() || !constant[wanted.size()]);
    wanted.push_back(is_input && (inputs.size() >= options.required.size() || options.required[inputs.size()]));
    if (is_input) inputs.push_back(&BufferAccess::held(value));
    operands.push_back(operand(value));
  }
  if (inputs.empty()) fail("no input is an array of floats, so there is no gradient");
  require_one_each(options.required.size(), inputs.size(), "required");
  require_one_each(options.out.size(), inputs.size(), "out");
  if (std::ranges::count(wanted, true) == 0) fail("required is all false; at least one gradient must be asked for");
  check_buffers(options, inputs, operands);

  widen_numbers(operands);
  const auto derivative = [&](const Tree& tracers) {
    return gradients(forward, tracers.leaves, wanted, arguments.fixed);
  };
  const auto as_tree = [&] { return flatten(std::vector(operands.begin(), operands.end())); };
  auto entry = traces_->find([&](const TracedBackward& known) {
    return known.wanted == wanted && known.fixed.list == arguments.fixed.list && known.staged.serves(operands, {});
  });
  if (!entry) {
    record_count(&Recording::traces);
    entry = std::make_shared<TracedBackward>(derivative, as_tree(), wanted, arguments.fixed);
    if (entry->staged.lasts()) traces_->insert(entry);
  } else if (settings().check_cache) {
    entry->staged.require_fresh(derivative, as_tree(), {});
  }

  backward::Gradients results(inputs.size());
  Arrays targets;
  const auto is_required = [&](size_t i) { return options.required.empty() || options.required[i]; };
  for (size_t i = 0; i < options.out.size(); ++i) {
    if (!is_required(i)) continue;
    const std::optional<Buffer>& buffer = options.out[i];
    targets.push_back(buffer ? unowned(BufferAccess::cell(*buffer)) : Array());
    if (buffer) results[i].emplace(*buffer);
  }
  Arrays computed = entry->staged(operands, {}, {}, targets);
  for (size_t i = 0, next = 0; i < results.size(); next += is_required(i++)) {
    if (is_required(i) && !results[i]) results[i] = std::move(computed[next]);
  }
  return results;
}

}  // namespace ramie::detail
