#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ramie/detail/matrix.h"
#include "ramie/dtype.h"

namespace ramie {
namespace detail {

/// Throws unless they are the same.
void require_dtype_of_view(DType held, DType wanted);

/// Where the elements of a matrix are.
struct Strides {
  std::int64_t rows, columns, row_step, column_step;

  bool is_row_major() const { return (columns <= 1 || column_step == 1) && (rows <= 1 || row_step == columns); }
};

/// `Void` is `void`, or `const void` if the elements cannot be written.
template <class Void>
class BasicView {
 public:
  BasicView(DType dtype, std::span<const std::int64_t> shape, Void* data) : dtype_(dtype), shape_(shape), data_(data) {
    for (const std::int64_t size : shape) size_ *= size;
  }
  /// Of a vector, an array, a span or any other contiguous range.
  template <std::ranges::contiguous_range Range>
    requires(!EigenValue<std::remove_cvref_t<Range>> &&
             std::convertible_to<decltype(std::ranges::data(std::declval<Range&>())), Void*>)
  BasicView(Range&& range)
      : dtype_(dtype_of<std::ranges::range_value_t<Range>>),
        data_(std::ranges::data(range)),
        size_(std::ranges::size(range)) {}
  /// Of one of Eigen's matrices, maps or blocks, in either storage order.
  template <class Matrix>
    requires EigenValue<std::remove_cvref_t<Matrix>> &&
                 std::convertible_to<decltype(std::declval<Matrix&>().data()), Void*>
  BasicView(Matrix&& m)
      : dtype_(dtype_of<std::remove_cvref_t<decltype(*m.data())>>),
        data_(m.data()),
        size_(m.size()),
        strides_({m.rows(), m.cols(), m.rowStride(), m.colStride()}) {}
  template <class Quaternion>
    requires EigenQuaternion<std::remove_cvref_t<Quaternion>>
  BasicView(Quaternion&& q) : BasicView(q.coeffs()) {}
  /// Of one variable.
  template <class T>
    requires Element<std::remove_cvref_t<T>> && std::convertible_to<std::remove_reference_t<T>*, Void*>
  BasicView(T&& one) : dtype_(dtype_of<std::remove_cvref_t<T>>), data_(&one) {}

  DType dtype() const { return dtype_; }
  /// Empty for a view of a range.
  std::span<const std::int64_t> shape() const { return shape_; }
  std::size_t size() const { return size_; }
  Void* data() const { return data_; }
  /// Only a view of a matrix has them.
  const std::optional<Strides>& strides() const { return strides_; }

  /// The elements, in row-major order. T must be their type.
  template <Element T>
  auto as() const {
    if (dtype_ != dtype_of<T>) require_dtype_of_view(dtype_, dtype_of<T>);
    return std::span(static_cast<std::conditional_t<std::is_const_v<Void>, const T, T>*>(data_), size_);
  }

 private:
  DType dtype_;
  std::span<const std::int64_t> shape_;
  Void* data_;
  std::size_t size_ = 1;
  std::optional<Strides> strides_;
};

}  // namespace detail

/// Elements in memory that something else owns: those to write, and those only to read.
using View = detail::BasicView<void>;
using ConstView = detail::BasicView<const void>;

}  // namespace ramie
