#include "core/tracing/eager_control_flow.h"

#include "core/base/interrupt.h"
#include "core/ir/type_rules.h"
#include "core/tracing/callable.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/nans.h"

namespace ramie::detail {
namespace {

// A loop is compiled unless it ends within so many operations. That depends on nothing but the loop and its operands,
// so the same call always has the same bits.
constexpr int64_t kMostInterpreted = 256;

int64_t operations_in(const Program& program) {
  int64_t count = 1;
  for (const Node& node : program.nodes()) count += node.op.programs.empty() ? 1 : operations_in(node.op.program());
  return count;
}

int64_t steps_to_interpret(const Program& body) {
  return watches_for_nans() || settings().disable_jit ? INT64_MAX : kMostInterpreted / operations_in(body);
}

Array slice_at(const Array& xs, int64_t position) {
  const Shape& shape = xs.shape();
  const attr::Slice window{with_entry(Shape(shape.size(), 0), 0, position), with_entry(shape, 0, 1),
                           Shape(shape.size(), 1)};
  return bind({Primitive::reshape, attr::NewShape{part(shape, 1)}}, {bind({Primitive::slice, window}, {xs})});
}

Array stack_slices(Arrays slices, const Type& slice_type) {
  if (slices.empty()) return zeros_of(stacked(slice_type, 0));
  for (Array& slice : slices) slice = bind({Primitive::reshape, attr::NewShape{stacked(slice_type, 1).shape}}, {slice});
  return bind_all({Primitive::concatenate, attr::Concatenate{0}}, slices).front();
}

Arrays run_scan(const Program& body, const attr::Scan& loop, const Arrays& operands) {
  const size_t first_x = loop.constants + loop.carries;
  const Types y_types = tail(body.output_types(), loop.carries);
  std::vector<Arrays> ys(y_types.size(), Arrays(loop.length));
  Arrays inputs = operands;
  InterruptWatch watch;
  for (int64_t step = 0; step < loop.length; ++step, watch.tick()) {
    const int64_t position = loop.reverse ? loop.length - 1 - step : step;
    for (size_t i = first_x; i < operands.size(); ++i) inputs[i] = slice_at(operands[i], position);
    const Arrays outputs = evaluate(body, inputs);
    std::copy_n(outputs.begin(), loop.carries, inputs.begin() + loop.constants);
    for (size_t i = 0; i < ys.size(); ++i) ys[i][position] = outputs[loop.carries + i];
  }
  Arrays results = tail(head(inputs, first_x), loop.constants);
  for (size_t i = 0; i < ys.size(); ++i) results.push_back(stack_slices(std::move(ys[i]), y_types[i]));
  return results;
}

Arrays run_while(const Operation& op, Arrays operands) {
  const size_t constants = op.as<attr::While>().constants;
  int64_t steps = steps_to_interpret(op.program(1)) / 2;
  for (InterruptWatch watch; evaluate(op.program(0), operands)[0].item<bool>(); watch.tick()) {
    if (steps-- == 0) return run_compiled(op, operands);
    std::ranges::move(evaluate(op.program(1), operands), operands.begin() + constants);
  }
  return tail(operands, constants);
}

}  // namespace

Arrays run_higher_order(const Operation& op, Arrays operands) {
  switch (op.primitive) {
    case Primitive::call: return Callable(op.programs[0])({}, operands);
    case Primitive::cond: {
      const auto index = std::clamp<int64_t>(operands[0].item<int64_t>(), 0, std::ssize(op.programs) - 1);
      return evaluate(op.program(index), tail(operands, 1));
    }
    case Primitive::scan:
      if (op.as<attr::Scan>().length > steps_to_interpret(op.program())) return run_compiled(op, operands);
      return run_scan(op.program(), op.as<attr::Scan>(), operands);
    case Primitive::while_loop: return run_while(op, std::move(operands));
    case Primitive::compute_on:
      if (op.as<attr::Place>().place == MemoryKind::host) return run_compiled(op, operands);
      [[fallthrough]];
    case Primitive::checkpoint:
    case Primitive::linear_solve:
    case Primitive::custom_jvp: return evaluate(op.program(), operands);
    default: internal_error("this operation can only be transposed");
  }
}

}  // namespace ramie::detail
