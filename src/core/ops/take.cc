#include "core/ops/positions.h"

namespace ramie {

using namespace detail;

namespace {

Positions block_at(const Array& x, const std::vector<Array>& starts, const Shape& sizes) {
  const bool fits =
      std::ranges::equal(sizes, x.shape(), [](int64_t size, int64_t room) { return size >= 0 && size <= room; });
  if (!fits) fail("a block of {} does not fit in {}", to_string(sizes), type_name(x));
  if (starts.size() != sizes.size()) fail("needs a start for each axis of {}, not {}", type_name(x), starts.size());
  for (const Array& start : starts) {
    if (start.ndim() != 0 || !is_integer(start.dtype()))
      fail("a start must be an integer scalar, not {}", type_name(start));
  }
  int64_t first = 0;
  int64_t last = x.ndim();
  while (first < last && sizes[first] == x.shape()[first]) ++first;
  while (first < last && sizes[last - 1] == x.shape()[last - 1]) --last;
  Arrays indices;
  for (int64_t axis = first; axis < last; ++axis) {
    const Array start = clip(wrap_indices(starts[axis], x.shape()[axis]), 0, x.shape()[axis] - sizes[axis]);
    indices.push_back(start + iota(start.dtype(), sizes[axis], last - axis - 1));
  }
  return {x, first, indices, OutOfRange::clamp};
}

}  // namespace

Array take(const Operand& x, const Operand& indices, const TakeOptions& options) {
  const Scope scope("take", x.where);
  const Array source = options.axis ? Array(x) : ravel(x);
  const int64_t axis = normalize_axis(options.axis.value_or(0), source.ndim());
  return Positions(source, axis, {indices}, options.out_of_range).read(options.fill_value);
}

Array take_along_axis(const Operand& x, const Operand& indices, const TakeOptions& options) {
  const Scope scope("take_along_axis", x.where);
  const Array source = options.axis ? Array(x) : ravel(x);
  const int64_t axis = normalize_axis(options.axis.value_or(0), source.ndim());
  Shape lines = with_entry(source.shape(), axis, 1);
  if (indices.ndim() != source.ndim() || !broadcast_into(lines, with_entry(indices.shape(), axis, 1))) {
    fail("the indices {} do not match {} outside axis {}", type_name(indices), type_name(source), axis);
  }
  const auto as_rows = [&](const Array& operand) {
    return moveaxis(broadcast_to(operand, with_entry(lines, axis, operand.shape()[axis])), axis, -1);
  };
  const int64_t last = source.ndim() - 1;
  return moveaxis(
      Positions(as_rows(source), last, {as_rows(indices)}, options.out_of_range, last).read(options.fill_value), -1,
      axis);
}

Array dynamic_slice(const Operand& x, const std::vector<Array>& starts, const Shape& sizes) {
  const Scope scope("dynamic_slice", x.where);
  return block_at(x, starts, sizes).read();
}

Array dynamic_update_slice(const Operand& x, const Operand& update, const std::vector<Array>& starts) {
  const Scope scope("dynamic_update_slice", x.where);
  if (promote(weak_dtype(x), weak_dtype(update)).dtype != x.dtype()) {
    fail("dtypes differ: {} cannot hold {}; convert with astype", type_name(x), type_name(update));
  }
  return block_at(x, starts, update.shape()).update(Primitive::select, promote_to(update, weak_dtype(x)));
}

}  // namespace ramie
