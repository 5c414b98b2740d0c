#pragma once

#include "libs/solvers/block_cholesky.h"
#include "libs/solvers/block_model.h"

namespace ramie::detail {

/// Which blocks each residual moves.
struct BlockGraph {
  explicit BlockGraph(const BlockModel& source);

  /// For each block, those that share a residual with it.
  Graph neighbours() const;
  std::vector<int32_t> widths() const;

  BlockModel model;
  std::vector<int64_t> starts = {0};         ///< Of each block in a step.
  std::vector<std::vector<int32_t>> blocks;  ///< For each term, those of each residual, or -1 where one is fixed.
  std::vector<int64_t> still;                ///< The elements of a step that cannot move.
};

/// Where each residual's products go in the matrix.
struct NormalLayout : BlockGraph {
  explicit NormalLayout(const BlockModel& source);

  BlockCholesky cholesky;
  std::vector<std::vector<size_t>> offsets;  ///< For each term, of each pair of each residual's blocks that is stored.
};

/// The sum of the residuals' own matrices, and then its factor.
class NormalEquations {
 public:
  explicit NormalEquations(const NormalLayout& layout) : layout_(layout) {}

  /// JᵀJ, and the gradient Jᵀr.
  void assemble(const std::vector<BlockModel::Linearization>& terms);
  void assemble(const BlockModel::List& hessians);

  const std::vector<double>& gradient() const { return gradient_; }
  const std::vector<double>& diagonal() const { return diagonal_; }

  /// With `damping`, if there is one, added to the diagonal. It tells whether that is positive definite.
  bool factorize(std::span<const double> damping);
  /// The same with no damping. Throws if the matrix is singular to rounding.
  void factorize();
  /// Elements that cannot move come out as zeros.
  void solve(std::span<double> x) const;

 private:
  /// Adds aᵀ b for each residual, where each has `rows` rows, and `a` advances by `a_step`.
  void add(size_t term, const double* a, int64_t a_step, const double* b, int64_t rows, const double* residuals);
  void clear();
  void note_diagonal();

  const NormalLayout& layout_;
  std::vector<double> matrix_, gradient_, diagonal_;
};

}  // namespace ramie::detail
