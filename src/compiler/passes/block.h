#pragma once

#include "compiler/passes/rewriter.h"

namespace ramie::detail {

/// A stack of matrices in the program that is being written, with C++'s operators. These broadcast.
class Block {
 public:
  Block(Rewriter& rewriter, Var value) : r_(&rewriter), var_(value) {}

  Var var() const { return var_; }
  int64_t rows() const { return shape().end()[-2]; }
  int64_t columns() const { return shape().back(); }

  Block row(int64_t i) const { return along(2, i, 1); }
  Block column(int64_t j, int64_t count = 1) const { return along(1, j, count); }
  Block transposed() const;
  /// Each matrix as one row.
  Block flattened() const;

  /// A 1 x 1 matrix, of this one's dtype, for each in the stack.
  Block like(double number) const;
  /// A row with the number of each of this one's columns.
  Block positions() const;

  /// An elementwise primitive, on this and then the others.
  Block with(Primitive primitive, const std::vector<Block>& others = {}) const;
  /// Combines each row into one element.
  Block reduced(Primitive combiner) const;

  static Block above_each_other(const std::vector<Block>& blocks) { return joined_along(2, blocks); }
  static Block side_by_side(const std::vector<Block>& blocks) { return joined_along(1, blocks); }

  Block operator+(const Block& other) const { return with(Primitive::add, {other}); }
  Block operator-(const Block& other) const { return with(Primitive::subtract, {other}); }
  Block operator*(const Block& other) const { return with(Primitive::multiply, {other}); }
  Block operator/(const Block& other) const { return with(Primitive::divide, {other}); }
  Block operator<(const Block& other) const { return with(Primitive::less, {other}); }
  Block operator<(int64_t number) const { return *this < like(static_cast<double>(number)); }
  Block equals(int64_t number) const { return with(Primitive::equal, {like(static_cast<double>(number))}); }

 private:
  Shape shape() const { return r_->type(var_).shape; }
  Shape with_matrix(int64_t height, int64_t width) const;
  /// These count an axis from the end.
  Block along(int64_t axis, int64_t start, int64_t count) const;
  static Block joined_along(int64_t axis, const std::vector<Block>& blocks);

  Rewriter* r_;
  Var var_;
};

inline Block select(const Block& condition, const Block& a, const Block& b) {
  return condition.with(Primitive::select, {a, b});
}

}  // namespace ramie::detail
