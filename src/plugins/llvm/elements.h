#pragma once

#include <vector>

#include "core/ir/primitive.h"
#include "plugins/llvm/value.h"

// A small array in registers is a list that says in which lane of which vector each element is. Rearranging the array
// only rearranges the list: lanes move when an operation needs them side by side, and not before.

namespace ramie::detail::cpu {

struct Lane {
  Value vector;
  int index = 0;

  friend bool operator==(const Lane& a, const Lane& b) { return a.vector.ir == b.vector.ir && a.index == b.index; }
};
using Elements = std::vector<Lane>;

/// Code on such lists, in vectors of at most `width` lanes. Spare lanes repeat the last element, so they compute
/// nothing that a real one does not.
class Registers {
 public:
  Registers(Builder& builder, int width) : builder_(builder), width_(width) {}

  /// The elements in order, in as few vectors as hold them, and back.
  Builder::State pack(const Elements& elements) const;
  Elements unpack(const Value* vectors, int64_t count) const;
  int64_t vectors_for(int64_t count) const { return ceil_div(count, width_); }

  Elements filled(Scalar value, int64_t count) const { return Elements(count, {builder_.constant(value, 1)}); }
  Value number(int64_t value) const { return builder_.constant(Scalar::of(value), 1); }
  Elements load(LLVMValueRef memory, DType dtype, int64_t count) const;
  void store(LLVMValueRef memory, const Elements& elements) const;
  /// The address of an element, by an int64 scalar.
  LLVMValueRef advanced(LLVMValueRef memory, DType dtype, LLVMValueRef elements) const;
  LLVMValueRef scalar(Lane lane) const { return builder_.to_scalar(pack({lane})[0]); }

  Elements apply(Primitive primitive, DType dtype, const std::vector<Elements>& operands) const;
  /// Combines the rows of a matrix with this many columns. With a second matrix, sums the products of their elements.
  Elements fold_rows(Primitive combiner, const std::vector<Elements>& matrices, int64_t columns) const;

 private:
  Builder& builder_;
  int width_;
};

inline Elements part_of(const Elements& elements, int64_t first, int64_t count) {
  return {elements.begin() + first, elements.begin() + first + count};
}

}  // namespace ramie::detail::cpu
