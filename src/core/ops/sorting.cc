#include "core/ops/promotion.h"

namespace ramie {

using namespace detail;

namespace {

Array sorted_positions(const Array& rows, DType dtype, int64_t count, bool descending) {
  return bind({Primitive::argsort, attr::Argsort{dtype, count, descending}}, {rows});
}

Array pick_from_rows(const Array& rows, const Array& positions) {
  return bind({Primitive::gather, attr::Gather{rows.ndim() - 1, rows.ndim() - 1}}, {rows, positions});
}

/// The k largest of a long row lie in the k blocks with the largest maxima, which vectors find. Kept in their order,
/// those blocks also break ties as the whole row does.
Array positions_of_largest(const Array& rows, int64_t k) {
  constexpr int64_t kBlock = 32;
  const int64_t size = rows.shape(-1), blocks = ceil_div(size, kBlock), last = rows.ndim() - 1;
  const DType dtype = size > INT32_MAX - kBlock ? int64 : int32;
  if (k == 0 || blocks < 3 * k || is_complex(rows.dtype())) return sorted_positions(rows, dtype, k, true);
  std::vector<PadWidth> widths(rows.ndim());
  widths.back().after = blocks * kBlock - size;
  const Array padded = pad(rows, widths, make_literal(Scalar::lowest(rows.dtype()), rows.dtype(), false));
  const Array cut = reshape(padded, with_inserted(with_entry(rows.shape(), last, kBlock), last, blocks));
  const Array best = positions_of_largest(max(stop_gradient(cut), {-1}), k);
  const Array chosen = pick_from_rows(best, sorted_positions(best, int32, k, false));
  const Array candidates = bind({Primitive::gather, attr::Gather{last, last}}, {cut, chosen});
  const Array within =
      sorted_positions(reshape(candidates, with_entry(rows.shape(), last, k * kBlock)), dtype, k, true);
  return pick_from_rows(astype(chosen, dtype), truncate_divide(within, kBlock)) * kBlock + (within & (kBlock - 1));
}

}  // namespace

Array sort(const Operand& x, const SortOptions& options) {
  const Scope scope("sort", x.where);
  const Array rows = moveaxis(x, options.axis, -1);
  return moveaxis(pick_from_rows(rows, argsort(rows, {.descending = options.descending})), -1, options.axis);
}

Array argsort(const Operand& x, const SortOptions& options) {
  const Scope scope("argsort", x.where);
  const int64_t size = x.shape(options.axis);
  return moveaxis(sorted_positions(moveaxis(x, options.axis, -1), index_dtype(size), size, options.descending), -1,
                  options.axis);
}

Array lexsort(const std::vector<Array>& keys, int64_t axis, SourceLocation where) {
  const Scope scope("lexsort", where);
  if (keys.empty()) fail("needs at least one key");
  Array order = argsort(moveaxis(keys.back(), axis, -1));
  for (size_t i = keys.size() - 1; i-- > 0;) {
    if (keys[i].shape() != keys.back().shape())
      fail("shapes differ: {} and {}", type_name(keys[i]), type_name(keys.back()));
    order = pick_from_rows(order, argsort(pick_from_rows(moveaxis(keys[i], axis, -1), order)));
  }
  return moveaxis(order, -1, axis);
}

std::pair<Array, Array> top_k(const Operand& x, int64_t k) {
  const Scope scope("top_k", x.where);
  if (k < 0 || k > x.shape(-1)) fail("cannot take {} elements from the last axis of {}", k, type_name(x));
  const Array positions = positions_of_largest(x, k);
  return {pick_from_rows(x, positions), positions};
}

}  // namespace ramie
