#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ramie/tree.h"

/// Iterative solvers. Their derivatives come from the equations that they solve, and never from their steps. The
/// functions may capture traced arrays, and have derivatives in them. `ravel_pytree` makes a tree of unknowns one
/// array.
namespace ramie::solvers {

using Operator = std::function<Array(const Array&)>;
/// Is given a function and an array, and solves for something like that array.
using Solver = std::function<Array(const Operator&, const Array&)>;

struct LinearSolveOptions {
  /// Is given the transposed product. Reverse mode needs it, unless the operator is symmetric.
  Solver transpose_solve = {};
  bool symmetric = false;
};
/// `solve(product, b)`, which must be the x for which the linear `product(x)` is b.
Array custom_linear_solve(const Operator& product, const Operand& b, const Solver& solve,
                          const LinearSolveOptions& options = {});

/// `solve(f, guess)`, which must be a zero of f. `tangent_solve(g, y)` is the x for which the linear `g(x)` is y.
Array custom_root(const Operator& f, const Operand& guess, const Solver& solve, const Solver& tangent_solve);

struct KrylovOptions {
  std::optional<Array> guess = {};
  /// It ends once the residual's norm is within `rtol` times that of b, or within `atol`.
  Array rtol = 1e-5, atol = 0;
  std::optional<Array> max_steps = {};  ///< By default, ten times the unknowns. For `gmres` they are restarts.
  Operator preconditioner = {};         ///< Nearly the inverse.
  std::int64_t restart = 20;
};
/// x for which `product(x)` is b. Conjugate gradients need a positive definite operator.
Array cg(const Operator& product, const Operand& b, const KrylovOptions& options = {});
Array bicgstab(const Operator& product, const Operand& b, const KrylovOptions& options = {});
Array gmres(const Operator& product, const Operand& b, const KrylovOptions& options = {});

struct MinimizeOptions {
  Array gradient_tolerance = 1e-5;
  double norm = __builtin_inf();               ///< The order of the norm in which that is met.
  std::optional<std::int64_t> max_steps = {};  ///< By default, 200 times the unknowns.
  std::int64_t max_line_steps = 40;
};
struct Minimum {
  Array x, value, gradient, inverse_hessian;
  Array status;  ///< 0 if the tolerance was met, 1 if the steps ran out, and 2 if a line search failed.
  Array steps, evaluations;
  RAMIE_FIELDS(x, value, gradient, inverse_hessian, status, steps, evaluations);
};
/// A local minimum over a vector, by BFGS. It has no reverse-mode derivative; `custom_root` of the gradient gives one.
Minimum minimize(const Operator& f, const Operand& guess, const MinimizeOptions& options = {});

struct OdeOptions {
  Array rtol = 1.4e-8, atol = 1.4e-8;
  Array max_steps = __builtin_inf();  ///< Between two of the times. If they run out, the rest is NaN.
  Array max_step_size = __builtin_inf();
};
/// The solution of y' = slope(y, t) at rising times, of which the first is y0's. It takes adaptive steps of Dormand and
/// Prince's method. Its derivative, in reverse mode alone, solves the adjoint equation.
Array odeint(const std::function<Array(const Array& y, const Array& t)>& slope, const Operand& y0, const Operand& times,
             const OdeOptions& options = {});

}  // namespace ramie::solvers

namespace ramie::detail {

/// The same two with solvers that give other arrays after the solution.
using SolverWithExtras = std::function<std::vector<Array>(const solvers::Operator&, const Array&)>;
std::vector<Array> custom_linear_solve(const solvers::Operator& product, const Operand& b,
                                       const SolverWithExtras& solve, const solvers::LinearSolveOptions& options);
std::vector<Array> custom_root(const solvers::Operator& f, const Operand& guess, const SolverWithExtras& solve,
                               const solvers::Solver& tangent_solve);

}  // namespace ramie::detail
