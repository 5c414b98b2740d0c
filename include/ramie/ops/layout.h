#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "ramie/array.h"

// Operations that move elements without changing them. Axes may count from the end.

namespace ramie {

/// One axis or several. Where there is a default, it is all of them.
struct Axes {
  Axes() = default;
  Axes(std::int64_t axis) : list(Shape{axis}) {}
  Axes(std::initializer_list<std::int64_t> axes) : list(axes) {}
  Axes(Shape axes) : list(std::move(axes)) {}

  std::optional<Shape> list;
};

/// One size may be -1, for whatever is left.
Array reshape(const Operand& x, const Shape& shape);
Array ravel(const Operand& x);
/// The axes are positions in the result.
Array expand_dims(const Operand& x, const Axes& axes);
/// By default, drops every axis of size 1.
Array squeeze(const Operand& x, const Axes& axes = {});
Array broadcast_to(const Operand& x, const Shape& shape);

/// Axis i of the result is `permutation[i]` of x. By default the axes are reversed.
Array transpose(const Operand& x, const Axes& permutation = {});
Array swapaxes(const Operand& x, std::int64_t a, std::int64_t b);
Array moveaxis(const Operand& x, const Axes& source, const Axes& destination);
/// The diagonal of two axes, as a new last axis.
Array diagonal(const Operand& x, std::int64_t offset = 0, std::int64_t a = 0, std::int64_t b = 1);

/// From `start` up to `stop` on every axis, by positive steps. Unlike indexing, it refuses bounds out of range.
Array slice(const Operand& x, const Shape& start, const Shape& stop, const Shape& step = {});
Array flip(const Operand& x, const Axes& axes = {});
/// With no axis, rolls the flattened array.
Array roll(const Operand& x, std::int64_t shift, std::optional<std::int64_t> axis = {});

/// What to add to one axis. A negative `before` or `after` removes elements.
struct PadWidth {
  std::int64_t before = 0;
  std::int64_t after = 0;
  std::int64_t between = 0;
};
Array pad(const Operand& x, const std::vector<PadWidth>& widths, const Operand& value = 0);

Array concatenate(const std::vector<Array>& arrays, std::int64_t axis = 0, SourceLocation where = {});
Array stack(const std::vector<Array>& arrays, std::int64_t axis = 0, SourceLocation where = {});
std::vector<Array> unstack(const Operand& x, std::int64_t axis = 0);
/// Into equal parts.
std::vector<Array> split(const Operand& x, std::int64_t parts, std::int64_t axis = 0);
/// Before each of the positions.
std::vector<Array> split_at(const Operand& x, const Shape& positions, std::int64_t axis = 0);

/// The whole array, repeated along each axis.
Array tile(const Operand& x, const Shape& repeats);
/// Each element, repeated along one axis.
Array repeat(const Operand& x, std::int64_t repeats, std::int64_t axis);

}  // namespace ramie
