#pragma once

#include "core/ops/promotion.h"

namespace ramie::detail {

/// Elements of an array that are chosen along a run of its axes, which all indexing comes down to. The axes are merged
/// into one, so that the primitives gather and scatter need only a single index.
class Positions {
 public:
  /// `indices` has one array for each axis from `first` on, and they are broadcast together. Their first `batch` axes
  /// run along those of the array.
  Positions(const Array& x, int64_t first, const Arrays& indices, OutOfRange out_of_range, int64_t batch = 0);

  /// The shape of what is chosen: the array's, with the run replaced by the shape of the indices.
  const Shape& shape() const { return shape_; }
  Array read(const std::optional<Array>& fill_value = {}) const;
  /// `values` has `shape()`. `combiner` is as for scatter.
  Array update(Primitive combiner, const Array& values) const;

 private:
  Array x_;
  Array merged_;
  attr::Gather along_;
  Shape shape_;
  Array offsets_;  ///< Along the merged axis; -1 where out of range.
  bool may_be_outside_;
};

/// A slice of one axis, and all of the others.
inline Array along(const Array& x, int64_t axis, const Slice& slice) {
  std::vector<Index> indices(normalize_axis(axis, x.ndim()), Slice{});
  indices.emplace_back(slice);
  return x[indices];
}

/// An option's value for each of `rank` axes. By default they are ones.
Shape per_axis(const Shape& given, int64_t rank, const char* name);

/// The positions in an axis of `size` that `mode` gives to positions that may lie outside it.
Array folded(const Array& positions, int64_t size, PadMode mode);

/// Indices as int32 or int64, with the negative ones counted from `size`.
Array wrap_indices(const Array& indices, int64_t size);

}  // namespace ramie::detail
