#pragma once

#include "ramie/array.h"

// Sorting is stable, and NaN is the largest value.

namespace ramie {

struct SortOptions {
  std::int64_t axis = -1;
  bool descending = false;
};
Array sort(const Operand& x, const SortOptions& options = {});
Array argsort(const Operand& x, const SortOptions& options = {});

/// The order by the first of the keys, which have one shape. Each of the others breaks the ties that are left.
Array lexsort(const std::vector<Array>& keys, std::int64_t axis = -1, SourceLocation where = {});

/// The k largest along the last axis, the largest first, and their positions as int32.
std::pair<Array, Array> top_k(const Operand& x, std::int64_t k);

}  // namespace ramie
