#pragma once

#include <span>

#include "libs/solvers/block_product.h"
#include "libs/solvers/minimum_degree.h"

namespace ramie::detail {

/// The layout of a symmetric matrix of dense blocks, with room for its Cholesky factor, and the work on such a matrix.
/// Block columns with the same rows are one dense panel, and so are all those after the sparse ones, for LAPACK.
class BlockCholesky {
 public:
  BlockCholesky(Graph neighbours, std::vector<std::int32_t> widths);

  /// How many numbers a matrix takes.
  size_t storage() const { return storage_; }
  /// Only the blocks in the lower triangle of the order of elimination are stored.
  bool stores(std::int32_t row, std::int32_t column) const { return positions_[row] >= positions_[column]; }
  size_t offset(std::int32_t row, std::int32_t column) const;
  std::int64_t stride(std::int32_t column) const { return panels_[panel_of_[column]].height; }
  /// The offset of each element of the diagonal.
  const std::vector<size_t>& diagonal() const { return diagonal_; }

  /// In place. Where the matrix is not positive definite, the factor's diagonal is not positive.
  void factorize(double* matrix) const;
  void solve(const double* factor, std::span<double> x) const;

 private:
  struct Entry {
    std::int32_t block, row;
  };
  struct Panel {
    size_t offset, first_row, first_below, last_entry;
    std::int64_t height = 0, width = 0;
  };

  void eliminate_sparse(double* matrix) const;
  void update_later(double* matrix, const Panel& panel) const;

  /// For each block. It starts at the same column of its panel as row.
  std::vector<std::int32_t> widths_, positions_, panel_of_, columns_;
  std::vector<Panel> panels_;
  std::vector<Entry> entries_;
  std::vector<std::int32_t> elements_;  ///< For each row of each panel, its place in a vector.
  std::vector<size_t> diagonal_;
  size_t storage_ = 0;
};

}  // namespace ramie::detail
