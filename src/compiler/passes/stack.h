#pragma once

#include "compiler/passes/rewriter.h"

namespace ramie::detail {

/// A stack of matrices in the program that is being written, with C++'s operators. These broadcast.
class Stack {
 public:
  Stack(Rewriter& rewriter, Var value) : r_(&rewriter), var_(value) {}

  Rewriter& rewriter() const { return *r_; }
  Var var() const { return var_; }
  int64_t rows() const { return shape().end()[-2]; }
  int64_t columns() const { return shape().back(); }

  int64_t count() const { return product(shape()) / (rows() * columns()); }
  Stack row(int64_t i, int64_t height = 1) const { return along(2, i, height); }
  Stack column(int64_t j, int64_t width = 1) const { return along(1, j, width); }
  /// By an int32 scalar, or by a number for each matrix.
  template <class Index>
  Stack row_at(const Index& i) const {
    return picked(2, i);
  }
  template <class Index>
  Stack column_at(const Index& j) const {
    return picked(1, j);
  }
  Stack with_row(const Stack& i, const Stack& replacement) const;
  /// With so many more columns of zeros.
  Stack widened(int64_t more) const;
  Stack transposed() const;
  /// Each matrix as one row.
  Stack flattened() const;

  /// A 1 x 1 matrix, of this one's dtype, for each in the stack.
  Stack like(double value) const;
  Stack number(Var scalar) const;
  /// A row with the number of each of this one's columns.
  Stack positions() const;

  /// An elementwise primitive, on this and then the others.
  Stack with(Primitive primitive, const std::vector<Stack>& others = {}) const;
  /// Combines each row into one element.
  Stack reduced(Primitive combiner) const;

  static Stack above_each_other(const std::vector<Stack>& parts) { return joined_along(2, parts); }
  static Stack side_by_side(const std::vector<Stack>& parts) { return joined_along(1, parts); }

  Stack operator+(const Stack& other) const { return with(Primitive::add, {other}); }
  Stack operator-(const Stack& other) const { return with(Primitive::subtract, {other}); }
  Stack operator*(const Stack& other) const { return with(Primitive::multiply, {other}); }
  Stack operator/(const Stack& other) const { return with(Primitive::divide, {other}); }
  Stack operator<(const Stack& other) const { return with(Primitive::less, {other}); }
  Stack operator<(int64_t value) const { return *this < like(static_cast<double>(value)); }
  Stack equals(const Stack& other) const { return with(Primitive::equal, {other}); }
  Stack equals(int64_t value) const { return equals(like(static_cast<double>(value))); }

 private:
  Shape shape() const { return r_->type(var_).shape; }
  Shape with_matrix(int64_t height, int64_t width) const;
  /// These count an axis from the end.
  Stack along(int64_t axis, int64_t start, int64_t length) const;
  Stack picked(int64_t axis, Var index) const;
  Stack picked(int64_t axis, const Stack& numbers) const;
  static Stack joined_along(int64_t axis, const std::vector<Stack>& parts);

  Rewriter* r_;
  Var var_;
};

using Stacks = std::vector<Stack>;

inline Stack select(const Stack& condition, const Stack& a, const Stack& b) {
  return condition.with(Primitive::select, {a, b});
}

}  // namespace ramie::detail
