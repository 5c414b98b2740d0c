#include "ramie/nn/recurrent.h"

#include "core/ops/promotion.h"
#include "ramie/control_flow.h"
#include "ramie/detail/layers.h"

namespace ramie::detail {
namespace {

using Parts = std::vector<Array>;

/// Scans a cell whose state has `count` parts, the last of which is its output.
Recurrence recur(const Array& gates, const Array& weight, Parts state, size_t count,
                 FunctionRef<Parts(const Parts& state, const Array& gates)> cell) {
  if (gates.ndim() < 2) fail("needs inputs of [..., time, features]");
  const Shape shape = with_entry(part(gates.shape(), 0, gates.ndim() - 1), gates.ndim() - 2, weight.shape(0));
  if (state.empty()) state.assign(count, zeros(shape, gates.dtype()));
  if (state.size() != count) fail("the state must be {} array(s), not {}", count, state.size());
  for (Array& each : state) {
    if (each.shape() != shape) fail("the state must have the shape {}, but is {}", to_string(shape), type_name(each));
    each = astype(each, gates.dtype());
  }
  const auto step = [&](const Parts& now, const Array& x) {
    const Parts next = cell(now, x);
    return std::pair{next, next.back()};
  };
  auto [last, outputs] = ramie::scan(step, state, moveaxis(gates, -2, 0), {}, Scope::current_location());
  return {moveaxis(outputs, 0, -2), std::move(last)};
}

nn::Param recurrent_weight_for(int64_t hidden, int64_t gates, nn::Rng& rng, const nn::RecurrentOptions& options,
                               SourceLocation where) {
  const auto draw = [&](const Shape& shape) {
    return options.recurrent_init(rng.next(where), shape, options.param_dtype);
  };
  return nn::Param(initial_recurrent_weight(hidden, gates, draw));
}

}  // namespace

Array initial_recurrent_weight(int64_t hidden, int64_t gates, Draw draw) {
  Parts each;
  while (std::ssize(each) < gates) each.push_back(draw({hidden, hidden}));
  return concatenate(each, 1);
}

Recurrence lstm(const Operand& gates, const Array& weight, const Parts& state) {
  const Scope scope("LSTM", gates.where);
  return recur(gates, weight, state, 2, [&](const Parts& now, const Array& x) -> Parts {
    const Parts g = split(x + matmul(now[1], weight), 4, -1);
    const Array cell = logistic(g[1]) * now[0] + logistic(g[0]) * tanh(g[2]);
    return {cell, logistic(g[3]) * tanh(cell)};
  });
}

Recurrence gru(const Operand& gates, const Array& weight, const Array& bias, const Parts& state) {
  const Scope scope("GRU", gates.where);
  return recur(gates, weight, state, 1, [&](const Parts& now, const Array& x) -> Parts {
    const Parts a = split(x, 3, -1);
    const Parts b = split(matmul(now[0], weight), 3, -1);
    const Array update = logistic(a[1] + b[1]);
    return {(1 - update) * tanh(a[2] + logistic(a[0] + b[0]) * (b[2] + bias)) + update * now[0]};
  });
}

}  // namespace ramie::detail

namespace ramie::nn {

using detail::Parts;

LSTM::LSTM(int64_t inputs, int64_t hidden, Rng& rng, const RecurrentOptions& options, SourceLocation where)
    : input(inputs, 4 * hidden, rng, {.init = options.init, .param_dtype = options.param_dtype}, where),
      recurrent_weight(detail::recurrent_weight_for(hidden, 4, rng, options, where)) {}

std::pair<LSTM::Carry, Array> LSTM::operator()(const Operand& xs, const std::optional<Carry>& carry) const {
  const auto [outputs, state] =
      detail::lstm({input(xs), xs.where}, recurrent_weight, carry ? Parts{carry->first, carry->second} : Parts());
  return {{state[0], state[1]}, outputs};
}

GRU::GRU(int64_t inputs, int64_t hidden, Rng& rng, const RecurrentOptions& options, SourceLocation where)
    : input(inputs, 3 * hidden, rng, {.init = options.init, .param_dtype = options.param_dtype}, where),
      recurrent_weight(detail::recurrent_weight_for(hidden, 3, rng, options, where)),
      recurrent_bias(zeros({hidden}, options.param_dtype, where)) {}

std::pair<Array, Array> GRU::operator()(const Operand& xs, const std::optional<Array>& carry) const {
  const auto [outputs, state] =
      detail::gru({input(xs), xs.where}, recurrent_weight, recurrent_bias, carry ? Parts{*carry} : Parts());
  return {state[0], outputs};
}

}  // namespace ramie::nn
