#include "core/ops/positions.h"

namespace ramie::detail {
namespace {

Array default_fill(DType dtype) {
  if (is_inexact(dtype)) return NAN;
  return make_literal(is_signed_integer(dtype) ? Scalar::lowest(dtype) : Scalar::highest(dtype), dtype, false);
}

void check_in_range(const Array& given, const Array& inside, int64_t axis, int64_t size) {
  if (given.size() == 0) return;
  const Array first_outside = take(given, argmin(inside), {.out_of_range = OutOfRange::clamp});
  const attr::Message message{{"index ", fmt::format(" is out of range for axis {} of size {}", axis, size)}, true};
  bind_all({Primitive::check, message}, std::array{all(inside), first_outside});
}

}  // namespace

Shape per_axis(const Shape& given, int64_t rank, const char* name) {
  if (given.empty()) return Shape(rank, 1);
  if (std::ssize(given) != rank || std::ranges::min(given) < 1 || std::ranges::max(given) > INT32_MAX) {
    fail("{} needs a positive entry for each of the {} spatial axes, not {}", name, rank, to_string(given));
  }
  return given;
}

Array folded(const Array& positions, int64_t size, PadMode mode) {
  if (mode == PadMode::edge || size == 1) return clip(positions, 0, size - 1);
  if (mode == PadMode::wrap) return positions % size;
  const int64_t period = mode == PadMode::reflect ? 2 * size - 2 : 2 * size;
  const Array phase = positions % period;
  return where(phase < size, phase, period - (mode == PadMode::symmetric) - phase);
}

Array wrap_indices(const Array& indices, int64_t size) {
  const DType dtype = indices.dtype();
  if (!is_integer(dtype)) fail<IndexError>("indices must be integers, not {}", type_name(indices));
  const DType wide = size > INT32_MAX || dtype == uint32 || itemsize(dtype) == 8 ? int64 : int32;
  if (is_unsigned(dtype)) return astype(dtype == uint64 ? minimum(indices, INT64_MAX) : indices, wide);
  const Array index = astype(indices, wide);
  return where(index < 0, index + size, index);
}

Positions::Positions(const Array& x, int64_t first, const Arrays& indices, OutOfRange out_of_range, int64_t batch)
    : x_(x), along_{first, batch}, may_be_outside_(out_of_range == OutOfRange::fill) {
  const int64_t last = first + std::ssize(indices);
  const Shape before = part(x.shape(), 0, first);
  const Shape after = part(x.shape(), last);
  const int64_t merged_size = product(part(x.shape(), first, last));
  merged_ = reshape(x, joined({before, Shape{merged_size}, after}));
  shape_ = joined({before, part(broadcast_shape(indices), batch), after});

  const DType dtype = merged_size > INT32_MAX ? int64 : int32;
  offsets_ = make_literal(Scalar::of(0), dtype, false);
  Array all_inside;
  for (int64_t axis = first; axis < last; ++axis) {
    const int64_t size = x.shape()[axis];
    if (size == 0 && product(shape_) > 0 && out_of_range == OutOfRange::clamp) {
      fail<IndexError>("axis {} of {} is empty, and cannot be indexed", axis, type_name(x));
    }
    const Array index = wrap_indices(indices[axis - first], size);
    const Array clamped = astype(clip(index, 0, size - 1), dtype);
    offsets_ = axis == first ? clamped : offsets_ * size + clamped;
    if (out_of_range == OutOfRange::clamp) continue;
    const Array inside = (index >= 0) & (index < size);
    if (out_of_range == OutOfRange::error)
      check_in_range(indices[axis - first], inside, axis, size);
    else
      all_inside = axis == first ? inside : all_inside & inside;
  }
  if (all_inside.defined()) offsets_ = where(all_inside, offsets_, -1);
}

Array Positions::read(const std::optional<Array>& fill_value) const {
  Array values = bind({Primitive::gather, along_}, {merged_, offsets_});
  if (!may_be_outside_) return values;
  const Shape& own = offsets_.shape();
  const Shape aligned = joined({part(own, 0, along_.batch), Shape(along_.axis - along_.batch, 1),
                                part(own, along_.batch), Shape(merged_.ndim() - along_.axis - 1, 1)});
  const Array filler = promote_to(fill_value.value_or(default_fill(x_.dtype())), weak_dtype(x_));
  if (filler.ndim() != 0) fail("the fill value must be a scalar, not {}", type_name(filler));
  return where(reshape(offsets_ >= 0, aligned), values, filler);
}

Array Positions::update(Primitive combiner, const Array& values) const {
  const auto prepare = [&](const Array& operand) { return combiner == Primitive::select ? operand : widened(operand); };
  const attr::Scatter how{along_.axis, along_.batch, combiner};
  const Array updated = bind({Primitive::scatter, how}, {prepare(merged_), offsets_, prepare(values)});
  return reshape(narrowed(updated, weak_dtype(x_)), x_.shape());
}

}  // namespace ramie::detail
