#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ramie/detail/function.h"
#include "ramie/tree.h"

// Nonlinear least squares over blocks: the least ½ Σ loss(|residual|²). It works in float64.

namespace ramie::solvers {

/// Where a block lies, if it has fewer degrees of freedom than numbers.
struct Manifold {
  std::int64_t tangent_size;
  /// The block after a step, which for a step of zero is the block itself.
  std::function<Array(const Array& block, const Array& step)> plus;
};
/// Those of `so3` and `se3`.
Manifold rotations();
Manifold poses();

/// A function of a residual's squared norm.
using Loss = std::function<Array(const Array& squared_norm)>;
/// Each is the squared norm itself well below `scale` squared, and grows more slowly above it.
Loss huber(const Array& scale);
Loss soft_l1(const Array& scale);
Loss cauchy(const Array& scale);
Loss tukey(const Array& scale);

/// Blocks of one kind, such as all the cameras.
struct Unknowns {
  Array blocks;  ///< Their first values, along the first axis.
  std::optional<Manifold> manifold = {};
  std::vector<std::int64_t> fixed = {};  ///< The blocks that keep their values.
};

/// Which block each residual reads.
struct Read {
  std::size_t unknowns;  ///< Their position in the problem.
  Array blocks = 0;      ///< An integer for each residual, or one for all. They cannot be traced.
};

/// A function of the blocks that a residual reads, and then of its data: each an `Array` or one of Eigen's types, or
/// else all in one vector. It may test them with `if`.
class ResidualFunction {
 public:
  using List = std::vector<Array>;

  template <class F>
    requires(!std::same_as<F, ResidualFunction>)
  ResidualFunction(F f)
      : erased_(erase(std::move(f), static_cast<typename detail::Signature<F>::Parameters*>(nullptr))) {}

  Array operator()(const List& arguments) const { return erased_(arguments); }

 private:
  static void require_count(std::size_t given, std::size_t taken);

  template <class F, class... P>
  static std::function<Array(const List&)> erase(F f, std::tuple<P...>* /*parameters*/) {
    static_assert(sizeof...(P) > 0, "a residual function must declare the types of its parameters");
    if constexpr ((std::same_as<P, List> && ...)) {
      return f;
    } else {
      return [f](const List& x) {
        require_count(x.size(), sizeof...(P));
        return [&]<std::size_t... I>(std::index_sequence<I...>) -> Array {
          return detail::pass_as<Array>(f(detail::pass_as<P>(x[I])...));
        }(std::index_sequence_for<P...>());
      };
    }
  }

  std::function<Array(const List&)> erased_;
};

/// Residuals of one kind, such as all the observations.
struct Residuals {
  ResidualFunction function;
  std::vector<Read> reads;
  std::vector<Array> data = {};  ///< Each has a slice along its first axis for each residual.
  Loss loss = {};
  std::string name = {};  ///< For messages.
};

struct Problem {
  std::vector<Unknowns> unknowns;
  std::vector<Residuals> residuals;
};

/// One iteration of Levenberg and Marquardt's method. Number 0 is the start.
struct Iteration {
  std::int64_t number;
  double cost;      ///< After it.
  double gradient;  ///< Before it: the largest cosine of the angle between the residuals and a column of the Jacobian.
  double step;      ///< Its norm.
  double damping;
  bool accepted;
};
std::string to_string(const Iteration& iteration);

struct LeastSquaresOptions {
  std::int64_t max_iterations = 1000;
  /// It has converged once the cost falls by at most this part, or the gradient is this small. So it has too once a
  /// step is this part of the unknowns' norm, if the fit is exact or no step lowers the cost.
  double cost_tolerance = 1e-8, step_tolerance = 1e-10, gradient_tolerance = 1e-10;
  /// Otherwise not converging is no error, and the solution tells.
  bool must_converge = true;
  std::function<void(const Iteration&)> report = {};
};

struct Solution {
  std::vector<Array> blocks;  ///< For each of the problem's unknowns.
  Array cost, iterations, converged;
  RAMIE_FIELDS(blocks, cost, iterations, converged);
};

/// The solution has derivatives in the data, in the fixed blocks, and in whatever the residuals and losses capture.
/// They come from its zero gradient and the exact Hessian. An error names the residual that is at fault.
Solution least_squares(const Problem& problem, const LeastSquaresOptions& options = {}, SourceLocation where = {});

/// For some blocks of one of the unknowns, their squares on the diagonal of (JᵀJ)⁻¹, in the tangent space. The
/// solution cannot be traced.
Array covariances(const Problem& problem, const Solution& solution, const Read& blocks, SourceLocation where = {});

}  // namespace ramie::solvers
