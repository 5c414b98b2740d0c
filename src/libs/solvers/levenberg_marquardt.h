#pragma once

#include "libs/solvers/normal_equations.h"

namespace ramie::detail {

/// The iterations, on arrays that have values. Its compiled functions serve every call.
class LevenbergMarquardt {
 public:
  using List = BlockModel::List;

  LevenbergMarquardt(const BlockModel& model, solvers::LeastSquaresOptions options);
  LevenbergMarquardt(const LevenbergMarquardt&) = delete;
  LevenbergMarquardt& operator=(const LevenbergMarquardt&) = delete;

  const NormalLayout layout;

  solvers::Solution solve(List values, const List& parameters) const;
  /// Assembles the equations. Throws, naming the residual, unless they are finite.
  std::vector<BlockModel::Linearization> linearize(const List& values, const List& parameters,
                                                   NormalEquations& equations) const;

 private:
  [[noreturn]] void fail_to_converge(const std::string& reason, const List& values, const List& parameters) const;

  solvers::LeastSquaresOptions options_;
  std::function<std::vector<BlockModel::Linearization>(const List&, const List&)> linearize_;
  std::function<std::pair<List, Array>(const List&, const List&, const Array&)> try_step_;
};

}  // namespace ramie::detail
