#include "core/ops/positions.h"
#include "core/tracing/trace.h"

namespace ramie {

using namespace detail;

namespace {

/// The positions where a vector holds, and its length after those.
Array chosen_positions(const Array& mask, std::optional<int64_t> size) {
  if (size && *size < 0) fail("the size must not be negative, but is {}", *size);
  const Array count = size ? Array(*size) : sum(mask);
  if (!Trace::has_value(count))
    fail<TracerError>("the result's shape would depend on traced values; give a size, to which it is cut or filled");
  const auto length = count.item<int64_t>();
  const DType dtype = index_dtype(mask.size());
  const Array places = where(mask, cumsum(astype(mask, dtype)) - 1, length);
  return full({length}, mask.size(), dtype).at(places).set(iota(dtype, mask.size()));
}

/// The slices at the positions, and `filler` for those past the end.
Array slices_or(const Array& x, const Array& positions, const Array& filler) {
  const Array is_inside = reshape(positions < x.shape(0), with_entry(Shape(x.ndim(), 1), 0, positions.size()));
  return where(is_inside, take(x, positions, {.axis = 0, .fill_value = 0}), astype(filler, x.dtype()));
}

}  // namespace

Array flatnonzero(const Operand& x, const SizeOptions& options) { return nonzero({ravel(x), x.where}, options)[0]; }

std::vector<Array> nonzero(const Operand& x, const SizeOptions& options) {
  const Scope scope("nonzero", x.where);
  if (x.ndim() == 0) fail("needs an axis, which {} lacks", type_name(x));
  const Array flat = chosen_positions(astype(ravel(x), bool_), options.size);
  std::vector<Array> positions;
  for (const int64_t stride : row_major_strides(x.shape())) {
    const Array own = fmod(truncate_divide(flat, stride), x.shape()[positions.size()]);
    positions.push_back(where(flat < x.size(), own, options.fill_value.value_or(0)));
  }
  return positions;
}

Array compress(const Operand& condition, const Operand& x, int64_t axis, const SizeOptions& options) {
  const Scope scope("compress", condition.where);
  if (condition.ndim() != 1) fail("the condition must be a vector, not {}", type_name(condition));
  const Array mask = astype(condition, bool_)[Slice{0, x.shape(axis)}];
  if (condition.size() > mask.size() && any(condition[Slice{mask.size()}]))
    fail<IndexError>("the condition holds beyond axis {} of {}", axis, type_name(x));
  const Array slices = moveaxis(x, axis, 0)[Slice{0, mask.size()}];
  return moveaxis(slices_or(slices, chosen_positions(mask, options.size), options.fill_value.value_or(0)), 0, axis);
}

Unique unique(const Operand& x, const UniqueOptions& options) {
  const Scope scope("unique", x.where);
  const Array slices = options.axis ? moveaxis(x, *options.axis, 0) : ravel(x);
  const int64_t count = slices.shape(0);
  const Array rows = reshape(slices, {count, product(part(slices.shape(), 1))});
  const Array comparable = is_complex(x.dtype()) ? where(isnan(rows), NAN, rows) : rows;
  const Array order = rows.shape(1) == 0 ? arange(count) : lexsort(unstack(comparable, 1));
  const Array sorted = take(comparable, order, {.axis = 0});
  const Array later = sorted[Slice{1}], earlier = sorted[Slice{0, -1}];
  const Array differs = any((later != earlier) & ~(isnan(later) & isnan(earlier) & options.equal_nan), {1});
  const Array is_first = pad(differs, {{std::min<int64_t>(count, 1), 0}}, true);

  const Array starts = chosen_positions(is_first, options.size);
  const Array indices = slices_or(order, starts, count);
  const Array least = count == 0 ? Array(0) : slices[order[0]];
  const Array values = slices_or(slices, indices, options.fill_value.value_or(least));
  const Array groups = cumsum(astype(is_first, order.dtype())) - 1;
  const Array inverse = zeros_like(order).at(order).set(groups);
  return {options.axis ? moveaxis(values, 0, *options.axis) : values,
          where(indices < count, indices, count == 0 ? Array(0) : order[0]),
          options.axis ? inverse : reshape(inverse, x.shape()), zeros_like(starts).at(groups).add(1)};
}

Array isin(const Operand& x, const Operand& others) {
  const Scope scope("isin", x.where);
  constexpr int64_t kMostCompared = 64;
  if (others.size() <= kMostCompared) return any(expand_dims(x, -1) == ravel(others), {-1});
  const Array sorted = sort(promote_to(ravel(others), common_dtype(std::array<Array, 2>{x, others})));
  return sorted[searchsorted(sorted, x)] == x;
}

}  // namespace ramie
