#include "core/ops/promotion.h"

namespace ramie {

using namespace detail;

namespace {

Array slice_axis(const Array& x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1) {
  const size_t rank = x.shape().size();
  return slice(x, with_entry(Shape(rank, 0), axis, start), with_entry(x.shape(), axis, stop),
               with_entry(Shape(rank, 1), axis, step));
}

Array pad_axis(const Array& x, int64_t axis, int64_t before, int64_t after) {
  const Shape none(x.shape().size(), 0);
  return bind({Primitive::pad, attr::Pad{with_entry(none, axis, before), with_entry(none, axis, after)}}, {x});
}

/// Zeros between the elements of an axis: each element becomes a padded row, and the rows are joined again.
Array space_out(const Array& x, int64_t axis, int64_t gap) {
  const int64_t size = x.shape()[axis];
  if (gap == 0 || size <= 1) return x;
  const Array rows = pad_axis(expand_dims(x, axis + 1), axis + 1, 0, gap);
  return slice_axis(reshape(rows, with_entry(x.shape(), axis, size * (gap + 1))), axis, 0, size * (gap + 1) - gap);
}

Array pad_with_zeros(Array x, const std::vector<PadWidth>& widths) {
  attr::Pad added;
  Shape start;
  Shape stop;
  for (int64_t axis = 0; axis < x.ndim(); ++axis) {
    const PadWidth width = widths[axis];
    const auto extreme = [](int64_t amount) { return amount < -(int64_t{1} << 60) || amount > int64_t{1} << 60; };
    if (width.between < 0 || extreme(width.before) || extreme(width.after) || extreme(width.between)) {
      fail("axis {} cannot be padded by {}", axis, to_string(Shape{width.before, width.after, width.between}));
    }
    x = space_out(x, axis, width.between);
    added.low.push_back(std::max<int64_t>(width.before, 0));
    added.high.push_back(std::max<int64_t>(width.after, 0));
    start.push_back(added.low.back() - width.before);
    stop.push_back(added.low.back() + x.shape()[axis] + width.after);
    if (stop.back() < start.back()) fail("axis {} of {} would get a negative size", axis, type_name(x));
  }
  const Shape none(widths.size(), 0);
  return slice(added.low == none && added.high == none ? x : bind({Primitive::pad, added}, {x}), start, stop);
}

}  // namespace

Array reshape(const Operand& x, const Shape& shape) {
  const Scope scope("reshape", x.where);
  Shape sizes = shape;
  if (int64_t* unknown = std::ranges::find(sizes, -1); unknown != sizes.end()) {
    *unknown = 1;
    const int64_t known = product(sizes);
    if (known <= 0 || x.size() % known != 0) fail("cannot reshape {} to {}", type_name(x), to_string(shape));
    *unknown = x.size() / known;
  }
  check_size({x.dtype(), sizes});
  return sizes == x.shape() ? Array(x) : bind({Primitive::reshape, attr::NewShape{sizes}}, {x});
}

Array Array::reshape(const Shape& shape, SourceLocation where) const { return ramie::reshape({*this, where}, shape); }

Array ravel(const Operand& x) { return reshape(x, {x.size()}); }

Array expand_dims(const Operand& x, const Axes& axes) {
  const Scope scope("expand_dims", x.where);
  if (!axes.list) fail("needs an axis");
  Shape positions = resolve(axes, x.ndim() + std::ssize(*axes.list));
  std::ranges::sort(positions);
  Shape shape = x.shape();
  for (const int64_t position : positions) shape = with_inserted(shape, position, 1);
  return reshape(x, shape);
}

Array squeeze(const Operand& x, const Axes& axes) {
  const Scope scope("squeeze", x.where);
  Shape dropped;
  for (const int64_t axis : resolve(axes, x.ndim())) {
    if (x.shape()[axis] == 1)
      dropped.push_back(axis);
    else if (axes.list)
      fail("axis {} of {} does not have size 1", axis, type_name(x));
  }
  return reshape(x, pick(x.shape(), other_axes(x.ndim(), dropped)));
}

Array broadcast_to(const Operand& x, const Shape& shape) {
  const Scope scope("broadcast_to", x.where);
  return shape == x.shape() ? Array(x) : bind({Primitive::broadcast, attr::NewShape{shape}}, {x});
}

Array transpose(const Operand& x, const Axes& permutation) {
  const Scope scope("transpose", x.where);
  Shape axes = resolve(permutation, x.ndim());
  if (!permutation.list) std::ranges::reverse(axes);
  Shape moved;  // Axes of size 1 can go anywhere without moving an element.
  std::ranges::copy_if(axes, std::back_inserter(moved), [&](int64_t axis) { return x.shape()[axis] != 1; });
  if (std::ssize(axes) == x.ndim() && std::ranges::is_sorted(moved)) return reshape(x, pick(x.shape(), axes));
  return bind({Primitive::transpose, attr::Axes{axes}}, {x});
}

Array swapaxes(const Operand& x, int64_t a, int64_t b) {
  const Scope scope("swapaxes", x.where);
  Shape axes = range(0, x.ndim());
  std::swap(axes[normalize_axis(a, x.ndim())], axes[normalize_axis(b, x.ndim())]);
  return transpose(x, axes);
}

Array moveaxis(const Operand& x, const Axes& source, const Axes& destination) {
  const Scope scope("moveaxis", x.where);
  const Shape from = resolve(source, x.ndim());
  const Shape to = resolve(destination, x.ndim());
  if (from.size() != to.size()) fail("{} axes cannot move to {} places", from.size(), to.size());
  const Shape places = joined({to, other_axes(x.ndim(), to)});
  return transpose(x, pick(joined({from, other_axes(x.ndim(), from)}), inverse_permutation(places)));
}

Array diagonal(const Operand& x, int64_t offset, int64_t a, int64_t b) {
  const Scope scope("diagonal", x.where);
  const Array last = moveaxis(x, {a, b}, {-2, -1});
  const int64_t rows = last.shape(-2);
  const int64_t columns = last.shape(-1);
  offset = std::clamp(offset, -rows, columns);
  const int64_t length = offset > 0 ? std::min(rows, columns - offset) : std::min(rows + offset, columns);
  const int64_t first = length == 0 ? 0 : offset > 0 ? offset : -offset * columns;
  const Array flat = reshape(last, joined({part(last.shape(), 0, x.ndim() - 2), Shape{rows * columns}}));
  return slice_axis(flat, x.ndim() - 2, first, std::min(first + length * (columns + 1), rows * columns), columns + 1);
}

Array slice(const Operand& x, const Shape& start, const Shape& stop, const Shape& step) {
  const Scope scope("slice", x.where);
  const size_t rank = x.shape().size();
  attr::Slice window{start, {}, step.empty() ? Shape(rank, 1) : step};
  if (start.size() != rank || stop.size() != rank || window.step.size() != rank) {
    fail("needs a start, a stop and a step for each axis of {}", type_name(x));
  }
  for (size_t axis = 0; axis < rank; ++axis) {
    if (start[axis] < 0 || start[axis] > stop[axis] || stop[axis] > x.shape()[axis] || window.step[axis] < 1) {
      fail<IndexError>("{}:{}:{} is not within axis {} of {}", start[axis], stop[axis], window.step[axis], axis,
                       type_name(x));
    }
    window.shape.push_back(stop[axis] == start[axis] ? 0 : (stop[axis] - start[axis] - 1) / window.step[axis] + 1);
    if (window.shape.back() <= 1) window.step[axis] = 1;
  }
  return window.shape == x.shape() ? Array(x) : bind({Primitive::slice, window}, {x});
}

Array flip(const Operand& x, const Axes& axes) {
  const Scope scope("flip", x.where);
  const Shape reversed = resolve(axes, x.ndim());
  return reversed.empty() ? Array(x) : bind({Primitive::reverse, attr::Axes{reversed}}, {x});
}

Array roll(const Operand& x, int64_t shift, std::optional<int64_t> axis) {
  const Scope scope("roll", x.where);
  if (!axis) return reshape(roll(ravel(x), shift, 0), x.shape());
  const int64_t size = x.shape(*axis);
  if (size == 0 || shift % size == 0) return x;
  const std::vector<Array> parts = split_at(x, {(size - shift % size) % size}, *axis);
  return concatenate({parts[1], parts[0]}, *axis);
}

Array pad(const Operand& x, const std::vector<PadWidth>& widths, const Operand& value) {
  const Scope scope("pad", x.where);
  if (std::ssize(widths) != x.ndim()) fail("needs a width for each axis of {}, not {}", type_name(x), widths.size());
  if (value.ndim() != 0) fail("the value must be a scalar, not {}", type_name(value));
  const Array filler = promote_to(value, weak_dtype(x));
  Array padded = pad_with_zeros(x, widths);
  if (data_of(filler).literal && data_of(filler).literal->element == Scalar{filler.dtype()}) return padded;
  return where(pad_with_zeros(full(x.shape(), true), widths), padded, filler);
}

Array concatenate(const std::vector<Array>& arrays, int64_t axis, SourceLocation where) {
  const Scope scope("concatenate", where);
  if (arrays.empty()) fail("needs at least one array");
  const attr::Concatenate along{normalize_axis(axis, arrays[0].ndim())};
  const WeakDType dtype = common_dtype(arrays);
  Arrays parts;
  for (const Array& x : arrays) parts.push_back(promote_to(x, dtype));
  return parts.size() == 1 ? parts[0] : bind_all({Primitive::concatenate, along}, parts)[0];
}

Array stack(const std::vector<Array>& arrays, int64_t axis, SourceLocation where) {
  const Scope scope("stack", where);
  if (arrays.empty()) fail("needs at least one array");
  const WeakDType dtype = common_dtype(arrays);
  std::vector<Array> parts;
  for (const Array& x : arrays) {
    if (x.shape() != arrays[0].shape()) fail("shapes differ: {} and {}", type_name(arrays[0]), type_name(x));
    parts.push_back(expand_dims(promote_to(x, dtype), axis));
  }
  return concatenate(parts, axis);
}

std::vector<Array> unstack(const Operand& x, int64_t axis) {
  const Scope scope("unstack", x.where);
  if (x.shape(axis) == 0) return {};
  std::vector<Array> parts = split(x, x.shape(axis), axis);
  for (Array& part : parts) part = squeeze(part, axis);
  return parts;
}

std::vector<Array> split(const Operand& x, int64_t parts, int64_t axis) {
  const Scope scope("split", x.where);
  const int64_t size = x.shape(axis);
  if (parts < 1 || size % parts != 0)
    fail("axis {} of {} does not divide into {} equal parts", axis, type_name(x), parts);
  Shape positions;
  for (int64_t i = 1; i < parts; ++i) positions.push_back(i * (size / parts));
  return split_at(x, positions, axis);
}

std::vector<Array> split_at(const Operand& x, const Shape& positions, int64_t axis) {
  const Scope scope("split_at", x.where);
  axis = normalize_axis(axis, x.ndim());
  std::vector<Array> parts;
  int64_t start = 0;
  for (const int64_t stop : joined({positions, Shape{x.shape()[axis]}})) {
    parts.push_back(slice_axis(x, axis, std::exchange(start, stop), stop));
  }
  return parts;
}

Array tile(const Operand& x, const Shape& repeats) {
  const Scope scope("tile", x.where);
  const size_t rank = std::max(x.shape().size(), repeats.size());
  const Shape sizes = joined({Shape(rank - x.shape().size(), 1), x.shape()});
  const Shape times = joined({Shape(rank - repeats.size(), 1), repeats});
  Shape single;
  Shape repeated;
  for (size_t axis = 0; axis < rank; ++axis) {
    single.append(Shape{1, sizes[axis]});
    repeated.append(Shape{times[axis], sizes[axis]});
  }
  const Array copies = broadcast_to(reshape(x, single), repeated);
  Shape shape;
  std::ranges::transform(sizes, times, std::back_inserter(shape), std::multiplies());
  return reshape(copies, shape);
}

Array repeat(const Operand& x, int64_t repeats, int64_t axis) {
  const Scope scope("repeat", x.where);
  axis = normalize_axis(axis, x.ndim());
  const Array copies = broadcast_to(expand_dims(x, axis + 1), with_inserted(x.shape(), axis + 1, repeats));
  return reshape(copies, with_entry(x.shape(), axis, x.shape()[axis] * repeats));
}

}  // namespace ramie
