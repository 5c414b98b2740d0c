#pragma once

#include "compiler/passes/rewriter.h"

namespace ramie::detail {

/// A stack of matrices in the program that is being written, with C++'s operators. These broadcast.
class Stack {
 public:
  Stack(Rewriter& rewriter, Var value) : r_(&rewriter), var_(value) {}

  Var var() const { return var_; }
  int64_t rows() const { return shape().end()[-2]; }
  int64_t columns() const { return shape().back(); }

  Stack row(int64_t i) const { return along(2, i, 1); }
  Stack column(int64_t j, int64_t count = 1) const { return along(1, j, count); }
  Stack transposed() const;
  /// Each matrix as one row.
  Stack flattened() const;

  /// A 1 x 1 matrix, of this one's dtype, for each in the stack.
  Stack like(double number) const;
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
  Stack operator<(int64_t number) const { return *this < like(static_cast<double>(number)); }
  Stack equals(int64_t number) const { return with(Primitive::equal, {like(static_cast<double>(number))}); }

 private:
  Shape shape() const { return r_->type(var_).shape; }
  Shape with_matrix(int64_t height, int64_t width) const;
  /// These count an axis from the end.
  Stack along(int64_t axis, int64_t start, int64_t count) const;
  static Stack joined_along(int64_t axis, const std::vector<Stack>& parts);

  Rewriter* r_;
  Var var_;
};

inline Stack select(const Stack& condition, const Stack& a, const Stack& b) {
  return condition.with(Primitive::select, {a, b});
}

}  // namespace ramie::detail
