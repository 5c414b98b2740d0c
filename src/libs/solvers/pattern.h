#pragma once

#include "core/tracing/trace.h"

namespace ramie::detail {

/// Lists of numbers, one after another: where the entries of each row of a matrix are.
struct Pattern {
  std::vector<size_t> starts = {0};
  std::vector<int32_t> items = {};

  size_t size() const { return starts.size() - 1; }
  std::span<const int32_t> operator[](size_t row) const {
    return std::span(items).subspan(starts[row], starts[row + 1] - starts[row]);
  }
  void add(std::span<const int32_t> row) {
    items.insert(items.end(), row.begin(), row.end());
    starts.push_back(items.size());
  }
  Pattern transposed(size_t columns) const;
};

/// For each element of the program's one output, the elements of its last input that it may depend on. `known` has the
/// values of the other inputs that are fixed, and no array for the rest.
Pattern find_pattern(const Program& program, const Arrays& known);

/// A colour from 0 for each column, such that no row has two of one colour.
std::vector<int32_t> colour_columns(const Pattern& rows, size_t columns);

}  // namespace ramie::detail
