#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/base/clones.h"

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
    // GCC keeps a vector that is wider than a register in memory.
    const int lanes = clones_vector_bytes() / 8;
    lanes == 8 ? add_in<8>(rows, columns) : lanes == 4 ? add_in<4>(rows, columns) : add_in<2>(rows, columns);
  }

 private:
  template <int Lanes>
  void add_in(std::int64_t rows, std::int64_t columns) const {
    std::int64_t i = 0;
    for (; i + 8 <= rows; i += 8) add_rows<8, Lanes>(i, columns);
    if (rows & 4) add_rows<4, std::min(Lanes, 4)>(i, columns), i += 4;
    if (rows & 2) add_rows<2, 2>(i, columns), i += 2;
    if (rows & 1) add_rows<1, 1>(i, columns);
  }

  template <int Rows, int Lanes>
  void add_rows(std::int64_t i, std::int64_t columns) const {
    std::int64_t j = 0;
    for (; j + 6 <= columns; j += 6) add_tile<Rows / Lanes, Lanes, 6>(i, j);
    for (; j + 3 <= columns; j += 3) add_tile<Rows / Lanes, Lanes, 3>(i, j);
    for (; j < columns; ++j) add_tile<Rows / Lanes, Lanes, 1>(i, j);
  }

  template <int Vectors, int Lanes, int Width>
  void add_tile(std::int64_t i, std::int64_t j) const {
    using Vector = typename Doubles<Lanes>::Type;
    constexpr int kSums = Vectors * Width;
    Vector sums[kSums] = {}, x;
    for (std::int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 24
      for (std::int64_t n = 0; n < kSums; ++n) {
        std::memcpy(&x, &a(i + n % Vectors * Lanes, k), sizeof x);
        sums[n] += x * b(j + n / Vectors, k);
      }
    }
#pragma GCC unroll 24
    for (std::int64_t n = 0; n < kSums; ++n) {
      double* own = &target(i + n % Vectors * Lanes, j + n / Vectors);
      std::memcpy(&x, own, sizeof x);
      x += sign * sums[n];
      std::memcpy(own, &x, sizeof x);
    }
  }
};

}  // namespace ramie::detail
