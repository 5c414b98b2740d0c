#pragma once

#include "compiler/fusion/task.h"
#include "compiler/loops/loop_ir.h"

// What walks are written with.

namespace ramie::detail::loops {

/// A row-major array within a value.
struct Operand {
  Var value;
  DType dtype;
  int64_t size;
  int64_t offset = 0;
  bool is_whole = true;

  /// Among the task's operands and then its results.
  static Operand of(const Task& task, size_t i, const Values& values);
  static Operand fresh(DType dtype, int64_t size, Values& values) {
    return {values.add(size * itemsize(dtype)), dtype, size};
  }
};

/// Writes one walk.
class WalkBuilder {
 public:
  /// An operand, as the code reaches it.
  struct Buffer {
    size_t number;
    Operand operand;

    scalar::Value operator[](scalar::Value at) const { return load(number, operand.dtype, at + operand.offset); }
    void set(scalar::Value at, scalar::Value x) const { store(number, at + operand.offset, convert(x, operand.dtype)); }
  };

  /// Positions have the dtype of the item.
  explicit WalkBuilder(DType positions) : item(scalar::Value::parameter(code, positions)) {}
  WalkBuilder(const WalkBuilder&) = delete;
  WalkBuilder& operator=(const WalkBuilder&) = delete;

  /// `rows` is as in `Access`. What is read comes before what is written.
  Buffer reads(const Operand& x, int64_t rows = 1) { return add(x, Access::read, x.is_whole ? rows : 1); }
  Buffer writes(const Operand& x, int64_t rows = 1) { return add(x, Access::write, rows); }
  StatementPtr finish(int64_t items, int64_t turns) { return make_walk(code, accesses_, items, turns); }

  scalar::Code code;
  const scalar::Value item;

 private:
  Buffer add(const Operand& x, Access::Mode mode, int64_t rows) {
    accesses_.push_back({x.value, mode, rows});
    return {accesses_.size() - 1, x};
  }

  std::vector<Access> accesses_;
};

constexpr DType sort_key_dtype(DType dtype) { return itemsize(dtype) == 8 ? uint64 : uint32; }

/// An unsigned integer that orders as the element does, with the two zeros equal and NaN above all.
scalar::Value sort_key(scalar::Value x, bool descending);

}  // namespace ramie::detail::loops
