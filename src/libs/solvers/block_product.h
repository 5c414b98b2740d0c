#pragma once

#include <cstdint>
#include <cstring>

namespace ramie::detail {

/// Part of a column-major matrix.
template <class T>
struct Columns {
  T* data;
  std::int64_t stride;

  Columns from(std::int64_t row, std::int64_t column = 0) const { return {data + row + column * stride, stride}; }
  T& operator()(std::int64_t row, std::int64_t column) const { return data[row + column * stride]; }
  Columns<const T> read() const { return {data, stride}; }
};

template <int Count>
struct Doubles {
  typedef double Type __attribute__((vector_size(8 * Count)));  // NOLINT(modernize-use-using): an alias would drop it.
};
template <>
struct Doubles<1> {
  using Type = double;
};

/// `target` += `sign` a bᵀ, where a and b have `depth` columns.
struct BlockProduct {
  Columns<double> target;
  Columns<const double> a, b;
  std::int64_t depth;
  double sign;

  void add(std::int64_t rows, std::int64_t columns) const {
    std::int64_t i = 0;
    for (; i + 8 <= rows; i += 8) add_rows<8>(i, columns);
    if (rows & 4) add_rows<4>(i, columns), i += 4;
    if (rows & 2) add_rows<2>(i, columns), i += 2;
    if (rows & 1) add_rows<1>(i, columns);
  }

 private:
  template <int Rows>
  void add_rows(std::int64_t i, std::int64_t columns) const {
    std::int64_t j = 0;
    for (; j + 6 <= columns; j += 6) add_tile<Rows, 6>(i, j);
    for (; j + 3 <= columns; j += 3) add_tile<Rows, 3>(i, j);
    for (; j < columns; ++j) add_tile<Rows, 1>(i, j);
  }

  template <int Rows, int Width>
  void add_tile(std::int64_t i, std::int64_t j) const {
    using Column = typename Doubles<Rows>::Type;
    Column sums[Width] = {}, column;
    for (std::int64_t k = 0; k < depth; ++k) {
      std::memcpy(&column, &a(i, k), sizeof column);
#pragma GCC unroll 6
      for (int c = 0; c < Width; ++c) sums[c] += column * b(j + c, k);
    }
#pragma GCC unroll 6
    for (int c = 0; c < Width; ++c) {
      std::memcpy(&column, &target(i, j + c), sizeof column);
      column += sign * sums[c];
      std::memcpy(&target(i, j + c), &column, sizeof column);
    }
  }
};

}  // namespace ramie::detail
