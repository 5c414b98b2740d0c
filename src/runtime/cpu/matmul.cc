#include <array>

#include "core/base/exit.h"
#include "core/base/thread_pool.h"
#include "runtime/cpu/combine.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/onednn.h"

namespace ramie::detail::cpu {
namespace {

template <class T>
struct Matrix {
  T* data;
  int64_t row_stride, column_stride;

  T& at(int64_t row, int64_t column) const { return data[row * row_stride + column * column_stride]; }
  Matrix from(int64_t row, int64_t column) const { return {&at(row, column), row_stride, column_stride}; }
};

template <class T>
Matrix<T> matrix_of(const Tensor& tensor, int64_t batch) {
  const Shape strides = tensor.strides ? *tensor.strides : row_major_strides(tensor.shape());
  const size_t row_axis = strides.size() - 2;
  T* data = tensor.as<T>();
  for (size_t axis = row_axis; axis-- > 0; batch /= tensor.shape()[axis])
    data += batch % tensor.shape()[axis] * strides[axis];
  return {data, strides[row_axis], strides[row_axis + 1]};
}

struct Extents {
  int64_t rows, columns, depth;
};

template <class T>
void multiply_plainly(Matrix<T> a, Matrix<T> b, Matrix<T> c, Extents size) {
  using Sum = std::conditional_t<std::floating_point<T>, double, T>;
  constexpr int64_t kBlock = 64;
  for (int64_t first = 0; first < size.columns; first += kBlock) {
    const int64_t width = std::min(kBlock, size.columns - first);
    for (int64_t row = 0; row < size.rows; ++row) {
      std::array<Sum, kBlock> sums;
      std::fill_n(sums.begin(), width, 0);
      for (int64_t k = 0; k < size.depth; ++k) {
        const Sum factor = a.at(row, k);
        for (int64_t i = 0; i < width; ++i) sums[i] = plus(sums[i], times<Sum>(factor, b.at(k, first + i)));
      }
      std::copy_n(sums.begin(), width, &c.at(row, first));
    }
  }
}

void multiply_by_onednn(Matrix<float> a, Matrix<float> b, Matrix<float> c, Extents size) {
  const auto factor = [](Matrix<float> m, int64_t rows, int64_t columns) -> OneDnn::Factor {
    const bool by_rows = m.column_stride == 1 && (m.row_stride >= columns || rows == 1);
    return {m.data, by_rows ? std::max(m.row_stride, columns) : std::max(m.column_stride, rows), !by_rows};
  };
  if (!OneDnn::get().multiply(factor(a, size.rows, size.depth), factor(b, size.depth, size.columns), c.data,
                              c.row_stride, size.rows, size.columns, size.depth))
    fail<OutOfMemoryError>("no memory is left for a matrix product");
}

template <class T>
void multiply(const Tensor& a, const Tensor& b, const Tensor& c) {
  const Extents whole{c.shape()[c.shape().size() - 2], c.shape().back(), a.shape().back()};
  const int64_t batches = c.type->size() / (whole.rows * whole.columns);
  const int64_t cost = whole.rows * whole.columns * whole.depth / 16 + 1;

  const LibraryCall library;
  // Each piece packs the whole of one factor, so a matrix is cut no finer than the threads need.
  const bool cut_rows = whole.rows >= whole.columns;
  const int64_t length = cut_rows ? whole.rows : whole.columns;
  const int64_t units = ceil_div(length, 16);
  const int64_t pieces = std::min(ceil_div(available_threads(), batches), piece_count(units, cost / units));
  parallel_for(batches * pieces, cost / pieces + 64, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = units * (task % pieces) / pieces * 16;
      const int64_t count = std::min(length, units * (task % pieces + 1) / pieces * 16) - first;
      const auto [row, column] =
          cut_rows ? std::pair<int64_t, int64_t>{first, 0} : std::pair<int64_t, int64_t>{0, first};
      const Extents size{cut_rows ? count : whole.rows, cut_rows ? whole.columns : count, whole.depth};
      const Matrix<T> left = matrix_of<T>(a, task / pieces).from(row, 0);
      const Matrix<T> right = matrix_of<T>(b, task / pieces).from(0, column);
      const Matrix<T> out = matrix_of<T>(c, task / pieces).from(row, column);
      if constexpr (std::same_as<T, float>) {
        // oneDNN's products with a vector add up in one long run, which loses the small terms.
        if (cost > 32 && size.rows > 1 && size.columns > 1 && library.is_safe()) {
          multiply_by_onednn(left, right, out, size);
          continue;
        }
      }
      multiply_plainly(left, right, out, size);
    }
  });
}

}  // namespace

void matmul(const Tensor& a, const Tensor& b, const Tensor& result) {
  visit_dtype(result.dtype(), [&]<class T>() {
    if constexpr (!Half<T>) multiply<T>(a, b, result);
  });
}

}  // namespace ramie::detail::cpu
