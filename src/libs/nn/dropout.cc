#include "ramie/nn/dropout.h"

#include "core/ops/promotion.h"
#include "ramie/detail/layers.h"
#include "ramie/random.h"

namespace ramie::detail {

void require_rate(double rate, SourceLocation where) {
  const Scope scope("Dropout", where);
  if (!(rate >= 0 && rate <= 1)) fail("the rate must be from 0 to 1, not {}", rate);
}

Array dropout(const Operand& x, const Array& key, double rate) {
  const Scope scope("Dropout", x.where);
  require_rate(rate, x.where);
  return rate == 1 ? zeros_like(x) : where(random::bernoulli(key, 1 - rate, x.shape()), x * (1 / (1 - rate)), 0);
}

}  // namespace ramie::detail

namespace ramie::nn {

Dropout::Dropout(double share, Rng& parent, SourceLocation where) : rate(share) {
  detail::require_rate(rate, where);
  if (rate > 0) rng = parent.fork("dropout", where);
}

std::optional<Array> Dropout::next_key(SourceLocation where) {
  return mode == Mode::eval || rate == 0 ? std::nullopt : std::optional(rng.next(where));
}

Array Dropout::operator()(const Operand& x) {
  const std::optional<Array> key = next_key(x.where);
  return key ? detail::dropout(x, *key, rate) : Array(x);
}

}  // namespace ramie::nn
