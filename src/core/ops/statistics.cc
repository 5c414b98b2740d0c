#include "core/ops/scaling.h"

namespace ramie {

using namespace detail;

namespace {

ReduceOptions without_nan(const Array& x, ReduceOptions options) {
  options.where = options.where ? logical_and(*options.where, ~isnan(x)) : ~isnan(x);
  return options;
}

Array extreme_number(decltype(&max) extreme, double worst, const Array& x, const ReduceOptions& options) {
  if (!is_floating(x.dtype())) return extreme(x, options);
  const Array best = extreme(where(isnan(x), worst, x), options);
  return options.initial ? best : where(all(isnan(x), options), NAN, best);
}

/// Weights that have the sizes of the axes, in their order, as an array of x's shape.
Array spread_over(const Array& x, const Array& weights, const Axes& axis) {
  if (weights.shape() == x.shape()) return weights;
  const Shape axes = axis.list ? resolve(axis, x.ndim()) : Shape();
  if (axes.empty() || weights.shape() != pick(x.shape(), axes))
    fail("weights of {} do not match {} along the axes {}", type_name(weights), type_name(x), to_string(axes));
  const Shape order = joined({axes, other_axes(x.ndim(), axes)});
  const Array ordered = reshape(weights, joined({weights.shape(), Shape(x.ndim() - weights.ndim(), 1)}));
  return broadcast_to(transpose(ordered, inverse_permutation(order)), x.shape());
}

}  // namespace

Array nansum(const Operand& x, const ReduceOptions& options) {
  const Scope scope("nansum", x.where);
  return sum(x, without_nan(x, options));
}

Array nanmean(const Operand& x, const ReduceOptions& options) {
  const Scope scope("nanmean", x.where);
  return mean(x, without_nan(x, options));
}

Array nanmax(const Operand& x, const ReduceOptions& options) {
  const Scope scope("nanmax", x.where);
  return extreme_number(max, -HUGE_VAL, x, options);
}

Array nanmin(const Operand& x, const ReduceOptions& options) {
  const Scope scope("nanmin", x.where);
  return extreme_number(min, HUGE_VAL, x, options);
}

Array average(const Operand& x, const Operand& weights, const ReduceOptions& options) {
  const Scope scope("average", x.where);
  if (options.initial) fail("only sum, prod, max and min take `initial`");
  const Array real = as_floating(x);
  const DType dtype = promote(weak_dtype(real), weak_dtype(weights)).dtype;
  const Array wide = widened(astype(spread_over(x, weights, options.axis), dtype));
  const Array total = stop_gradient(sum(abs(wide), {options.axis, true, options.where}));
  const Array shares = wide * exp2(-ceil(log2(total)));  // So that no product overflows.
  return astype(sum(real * shares, options) / sum(shares, options), dtype);
}

Array bincount(const Operand& labels, const BincountOptions& options) {
  const Scope scope("bincount", labels.where);
  const Array places = maximum(ravel(labels), 0);
  const int64_t needed = options.length || places.size() == 0 ? 0 : max(places).item<int64_t>() + 1;
  const Array amounts = options.weights.value_or(astype(1, default_int()));
  return zeros({options.length.value_or(std::max(needed, options.minlength))}, amounts.dtype()).at(places).add(amounts);
}

}  // namespace ramie
