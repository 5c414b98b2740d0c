#include "core/ops/scaling.h"

namespace ramie {

using namespace detail;

namespace {

ReduceOptions without_nan(const Array& x, ReduceOptions options) {
  options.where = options.where ? logical_and(*options.where, ~isnan(x)) : ~isnan(x);
  return options;
}

Array extreme_number(decltype(&max) extreme, double worst, const Array& x, const ReduceOptions& options) {
  if (!is_inexact(x.dtype())) return extreme(x, options);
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
  const Array real = as_inexact(x);
  const DType dtype = promote(weak_dtype(real), weak_dtype(weights)).dtype;
  const Array wide = widened(astype(spread_over(x, weights, options.axis), dtype));
  const Array total = stop_gradient(sum(abs(wide), {options.axis, true, options.where}));
  const Array shares = wide * exp2(-ceil(log2(total)));  // So that no product overflows.
  return astype(sum(real * shares, options) / sum(shares, options), dtype);
}

Array quantile(const Operand& x, const Operand& q, const QuantileOptions& options) {
  using enum QuantileMethod;
  const Scope scope("quantile", x.where);
  const Array real = as_floating(x);
  const Shape axes = resolve(options.axis, x.ndim());
  const Shape kept = pick(x.shape(), other_axes(x.ndim(), axes));
  const int64_t count = product(pick(x.shape(), axes));
  if (count == 0) fail("{} has no elements along the axes to reduce", type_name(x));
  if (options.weights && options.method != inverted_cdf) fail("only the method inverted_cdf takes weights");
  const auto as_columns = [&](const Array& all) {
    return reshape(moveaxis(all, axes, range(0, std::ssize(axes))), {count, product(kept)});
  };
  const Array order = argsort(as_columns(real), {0});
  const Array sorted = take_along_axis(as_columns(widened(real)), order, {.axis = 0});
  const Array numbers = sum(~isnan(sorted), {0});
  const auto at = [&](const Array& position) {
    return take_along_axis(sorted, astype(clip(position, 0, numbers - 1), int64), {0, OutOfRange::clamp});
  };
  const Array fraction = reshape(astype(q, float64), {q.size(), 1});
  Array position = fraction * (numbers - 1);
  if (options.method == inverted_cdf) {
    const Array weights =
        options.weights ? as_columns(spread_over(x, *options.weights, options.axis)) : ones_like(order);
    const Array totals =
        cumsum(where(isnan(sorted), 0, astype(take_along_axis(weights, order, {.axis = 0}), float64)), {0});
    // A fraction that was rounded up, as 0.1 is in float32, still means the element that it just passes.
    const Array wanted =
        expand_dims(fraction * totals[-1] * (1 - finfo(floating(weak_dtype(q)).dtype).eps * !q.weak()), 1);
    position = astype(sum((totals < wanted) | (totals == 0), {1}), float64);
  }
  const Array below = at(floor(position)), above = at(ceil(position));
  const Array past = position - floor(position);
  const Array share = astype(options.method == linear     ? past
                             : options.method == midpoint ? ceil(past) / 2
                             : options.method == nearest  ? past > 0.5
                                                          : past > (options.method == higher ? 0 : 1),
                             sorted.dtype());
  const Array value = where(share == 0, below, where(share == 1, above, below * (1 - share) + above * share));
  const Array valid = (fraction >= 0) & (fraction <= 1) & (options.skips_nan ? numbers > 0 : numbers == count);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  return narrowed(reshape(where(valid, value, NAN), joined({q.shape(), options.keepdims ? shape : kept})),
                  weak_dtype(real));
}

Array cov(const Operand& x, const CovarianceOptions& options) {
  const Scope scope("cov", x.where);
  if (x.ndim() != 2) fail("needs a matrix, not {}", type_name(x));
  const Array data = widened(as_inexact(x));
  const auto per_observation = [&](const std::optional<Array>& given) {
    if (given && given->shape() != Shape{x.shape(1)})
      fail("{} has no weight for each column of {}", type_name(*given), type_name(x));
    return full({x.shape(1)}, abs(given.value_or(1)), real_dtype(data.dtype()));
  };
  const Array trust = per_observation(options.weights), weights = per_observation(options.frequencies) * trust;
  const Array total = sum(weights);
  const Array deviations = data - sum(data * (weights / total), {1, true});
  const Array free = maximum(total - options.ddof * sum(weights * trust) / total, 0);
  return narrowed(matmul(deviations * weights, conj(transpose(deviations))) / free, inexact(weak_dtype(x)));
}

Array histogram(const std::vector<Array>& coordinates, const std::vector<Array>& edges, const Operand& weights) {
  const Scope scope("histogram", weights.where);
  if (coordinates.size() != edges.size())
    fail("{} coordinates need as many sets of edges, not {}", coordinates.size(), edges.size());
  Shape cells;
  std::vector<Index> places;
  for (const Array& own : edges) {
    const Array& x = coordinates[cells.size()];
    cells.push_back(own.size() - 1);
    const Array after = searchsorted(own, x, Side::right);
    places.emplace_back(where(after == 0, own.size(), after - 1 - (x == own[-1])));
  }
  return zeros(cells, weights.dtype()).at(places).add(weights);
}

Array bincount(const Operand& labels, const BincountOptions& options) {
  const Scope scope("bincount", labels.where);
  const Array places = maximum(ravel(labels), 0);
  const int64_t needed = options.length || places.size() == 0 ? 0 : max(places).item<int64_t>() + 1;
  const Array amounts = options.weights.value_or(astype(1, default_int()));
  return zeros({options.length.value_or(std::max(needed, options.minlength))}, amounts.dtype()).at(places).add(amounts);
}

}  // namespace ramie
