#include "compiler/loops/walks.h"

namespace ramie::detail::loops {

Operand Operand::of(const Task& task, size_t i, const Values& values) {
  const Var value = concat(task.reads, task.writes)[i];
  const Type& type = task.views[i].type;
  return {value, type.dtype, type.size(), task.views[i].offset, type.bytes() == values.bytes(value)};
}

scalar::Value sort_key(scalar::Value x, bool descending) {
  const DType dtype = sort_key_dtype(x.dtype);
  const std::uint64_t top = std::uint64_t{1} << (bit_width(dtype) - 1);
  scalar::Value key;
  if (is_floating(x.dtype)) {
    x = convert(x, compute_dtype(x.dtype));
    const scalar::Value bits = bitcast(x, dtype);
    key = select(x != x, bits.like(-1), select(x < 0, ~bits, bits | top));
  } else {
    key = is_signed_integer(x.dtype) ? convert(x, dtype) ^ top : convert(x, dtype);
  }
  return descending ? ~key : key;
}

}  // namespace ramie::detail::loops
