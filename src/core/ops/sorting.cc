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
  const Array positions = sorted_positions(x, x.shape(-1) > INT32_MAX ? int64 : int32, k, true);
  return {pick_from_rows(x, positions), positions};
}

}  // namespace ramie
