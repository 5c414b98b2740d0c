#pragma once

#include <optional>
#include <vector>

#include "ramie/tree.h"

// Results whose size depends on values. Under `jit` or `vmap` they need `size`, to which they are cut or filled.
namespace ramie {

struct SizeOptions {
  std::optional<std::int64_t> size = {};
  std::optional<Array> fill_value = {};
};
/// The positions of the nonzero elements in the flattened array. The default fill is 0.
Array flatnonzero(const Operand& x, const SizeOptions& options = {});
/// The same along each axis.
std::vector<Array> nonzero(const Operand& x, const SizeOptions& options = {});
/// The slices along an axis where a vector holds.
Array compress(const Operand& condition, const Operand& x, std::int64_t axis = 0, const SizeOptions& options = {});

struct UniqueOptions {
  std::optional<std::int64_t> axis = {};  ///< Its slices are compared, rather than the elements.
  bool equal_nan = true;
  std::optional<std::int64_t> size = {};
  std::optional<Array> fill_value = {};  ///< By default, the least value.
};
struct Unique {
  Array values;   ///< In order.
  Array indices;  ///< Where each first occurs.
  Array inverse;  ///< For each of the given, which of the values it is.
  Array counts;
  RAMIE_FIELDS(values, indices, inverse, counts);
};
Unique unique(const Operand& x, const UniqueOptions& options = {});

/// Whether each element is among the others.
Array isin(const Operand& x, const Operand& others);

}  // namespace ramie
