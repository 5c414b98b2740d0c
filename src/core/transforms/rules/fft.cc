#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

/// How many entries of the whole spectrum each of the first half stands for.
Array multiplicities(const attr::Fft& how, const Array& half) {
  const Array k = iota(int64, how.length / 2 + 1, half.ndim() - 1 - how.axes.back());
  return astype(where((k == 0) | (2 * k == how.length), 1, 2), real_dtype(half.dtype()));
}

// The matrix of a complex transform is symmetric.
Arrays fft_transposed(const Operation& op, const Arrays& /*x*/, const Arrays& cotangents) {
  const Array& ct = cotangents[0];
  attr::Fft how = op.as<attr::Fft>();
  if (!how.real) return {bind(op, {ct})};
  how.inverse = !how.inverse;
  if (how.inverse) return {bind({op.primitive, how}, {conj(ct) * (1 / multiplicities(how, ct))})};
  const Array half = bind({op.primitive, how}, {ct});
  return {conj(half) * multiplicities(how, half)};
}

Array fft_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  attr::Fft how = op.as<attr::Fft>();
  for (int64_t& axis : how.axes) ++axis;
  return bind({op.primitive, how}, {operands.values[0]});
}

}  // namespace

Rules fft_rules() { return {jvp_from<linear_tangent>, batch_from<fft_batched>, fft_transposed}; }

}  // namespace ramie::detail
