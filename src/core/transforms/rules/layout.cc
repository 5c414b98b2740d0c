#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

Array sum_to_shape(const Array& x, const Shape& shape) {
  const int64_t added = x.ndim() - std::ssize(shape);
  Shape axes;
  for (int64_t axis = 0; axis < x.ndim(); ++axis) {
    if (axis < added || shape[axis - added] != x.shape()[axis]) axes.push_back(axis);
  }
  return reshape(sum(x, {axes}), shape);
}

Array unslice(const Array& ct, const attr::Slice& window, const Shape& shape) {
  std::vector<PadWidth> widths;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t covered = std::max<int64_t>((window.shape[axis] - 1) * window.step[axis] + 1, 0);
    widths.push_back({window.start[axis], shape[axis] - window.start[axis] - covered, window.step[axis] - 1});
  }
  return pad(ct, widths);
}

Array unpad(const Array& ct, const attr::Pad& padding) {
  Shape stop;
  std::ranges::transform(ct.shape(), padding.high, std::back_inserter(stop), std::minus());
  return slice(ct, padding.low, stop);
}

Arrays unconcatenate(const Array& ct, const Arrays& parts, int64_t axis) {
  Shape ends;
  for (const Array& part : parts) ends.push_back((ends.empty() ? 0 : ends.back()) + part.shape()[axis]);
  ends.pop_back();
  return concat(Arrays(), split_at(ct, ends, axis));
}

Arrays layout_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  const Array& ct = cotangents[0];
  switch (op.primitive) {
    case P::broadcast: return {sum_to_shape(ct, x[0].shape())};
    case P::reshape: return {reshape(ct, x[0].shape())};
    case P::transpose: return {transpose(ct, inverse_permutation(op.as<attr::Axes>().axes))};
    case P::slice: return {unslice(ct, op.as<attr::Slice>(), x[0].shape())};
    case P::reverse: return {bind(op, {ct})};
    case P::pad: return {unpad(ct, op.as<attr::Pad>())};
    default: return unconcatenate(ct, x, op.as<attr::Concatenate>().axis);
  }
}

Array layout_batched(const Operation& op, const Marked& operands, int64_t size) {
  const Array& x = operands.values[0];
  const auto after = [](int64_t first, const Shape& rest) { return with_inserted(rest, 0, first); };
  switch (op.primitive) {
    case P::broadcast: {
      const Shape& shape = op.as<attr::NewShape>().shape;
      return broadcast_to(expand_dims(x, range(1, std::ssize(shape) + 2 - x.ndim())), after(size, shape));
    }
    case P::reshape: return reshape(x, after(size, op.as<attr::NewShape>().shape));
    case P::transpose: return transpose(x, after(0, pick(range(1, x.ndim()), op.as<attr::Axes>().axes)));
    case P::reverse: return flip(x, pick(range(1, x.ndim()), op.as<attr::Axes>().axes));
    case P::slice: {
      const auto& [start, shape, step] = op.as<attr::Slice>();
      return bind({P::slice, attr::Slice{after(0, start), after(size, shape), after(1, step)}}, {x});
    }
    case P::pad:
      return bind({P::pad, attr::Pad{after(0, op.as<attr::Pad>().low), after(0, op.as<attr::Pad>().high)}}, {x});
    default: {
      const attr::Concatenate along{op.as<attr::Concatenate>().axis + 1};
      return bind_all({P::concatenate, along}, batched_values(operands, ~operands.marked, size))[0];
    }
  }
}

}  // namespace

Rules layout_rules() { return {jvp_from<linear_tangent>, batch_from<layout_batched>, layout_transposed}; }

}  // namespace ramie::detail
