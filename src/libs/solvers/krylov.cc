#include "core/ops/matrices.h"
#include "ramie/control_flow.h"
#include "ramie/solvers.h"

namespace ramie::solvers {
namespace {

using namespace detail;

Array inner(const Array& a, const Array& b) { return sum(conj(a) * b); }
Array squared_norm(const Array& x) { return sum(squared_size(x)); }
Array ratio_or_zero(const Array& a, const Array& b) { return a / where(b == 0, INFINITY, b); }

/// One system, with what all the methods ask of it.
struct System {
  const Operator& product;
  Array b;
  const KrylovOptions& options;
  Array start = options.guess ? astype(*options.guess, b.dtype()) : zeros_like(b);
  Array residual = options.guess ? b - product(start) : b;

  Array preconditioned(const Array& x) const { return options.preconditioner ? options.preconditioner(x) : x; }

  /// Repeats `step` on a state whose first two arrays are x and its residual.
  template <class State>
  Array iterate(const State& first, const auto& step) const {
    const Array enough = maximum(square(options.rtol) * squared_norm(b), square(options.atol));
    const Array most = options.max_steps.value_or(10 * b.size());
    using Counted = std::pair<State, Array>;
    const auto goes_on = [&](const Counted& now) {
      return (squared_norm(now.first[1]) > enough) & (now.second < most);
    };
    const auto advance = [&](const Counted& now) { return Counted{step(now.first), now.second + 1}; };
    const State last = while_loop(goes_on, advance, Counted{first, 0}).first;
    return where(isnan(squared_norm(last[1])), NAN, last[0]);
  }
};

Array conjugate_gradients(const System& system) {
  using State = std::array<Array, 4>;
  const Array z = system.preconditioned(system.residual);
  return system.iterate(State{system.start, system.residual, z, real(inner(system.residual, z))},
                        [&](const State& now) {
                          const auto& [x, r, p, energy] = now;
                          const Array moved = system.product(p);
                          const Array length = energy / real(inner(p, moved));
                          const Array next = r - length * moved, direction = system.preconditioned(next);
                          const Array next_energy = real(inner(next, direction));
                          return State{x + length * p, next, direction + next_energy / energy * p, next_energy};
                        });
}

// Van der Vorst (1992). Where the shadow residual has become orthogonal to the true one, it starts again from there.
Array stabilised_biconjugate_gradients(const System& system) {
  using State = std::array<Array, 4>;
  return system.iterate(State{system.start, system.residual, system.residual, system.residual}, [&](const State& now) {
    const auto& [x, r, shadow, p] = now;
    const Array y = system.preconditioned(p), v = system.product(y);
    const Array rho = inner(shadow, r), alpha = ratio_or_zero(rho, inner(shadow, v));
    const Array s = r - alpha * v, z = system.preconditioned(s), t = system.product(z);
    const Array omega = ratio_or_zero(inner(t, s), squared_norm(t));
    const Array next = s - omega * t;
    const Array beta = ratio_or_zero(inner(shadow, next) * alpha, rho * omega);
    return State{x + alpha * y + omega * z, next, where(beta == 0, next, shadow), next + beta * (p - omega * v)};
  });
}

// Arnoldi's directions are recombined so that their products are orthonormal. The least residual then takes no small
// system to solve.
Array restarted_minimal_residuals(const System& system) {
  using State = std::array<Array, 2>;
  const Shape& shape = system.b.shape();
  const int64_t size = system.b.size(), depth = std::min(system.options.restart, size);
  const double eps = finfo(system.b.dtype()).eps;
  // Twice is enough for Gram and Schmidt. It gives the weights taken off, what is left, and the inverse of its norm.
  const auto orthogonal_to = [&](const Array& rows, const Array& v) {
    const Array first = matmul(conj(rows), v), weights = first + matmul(conj(rows), v - matmul(first, rows));
    const Array rest = v - matmul(weights, rows), norm = vector_norm(rest);
    return std::array{weights, rest, where(norm > 8 * eps * vector_norm(v), 1 / norm, 0)};
  };
  return system.iterate(State{system.start, system.residual}, [&](const State& now) {
    using Spaces = std::array<Array, 4>;
    const auto extend = [&](const Array& k, const Spaces& before) {
      const auto& [latest, basis, directions, products] = before;
      const auto fresh = orthogonal_to(basis, latest);
      const Array unit = fresh[1] * fresh[2], direction = system.preconditioned(reshape(unit, shape));
      const Array moved = ravel(system.product(direction));
      const auto [weights, rest, scale] = orthogonal_to(products, moved);
      return Spaces{moved, basis.at(k).set(unit),
                    directions.at(k).set((ravel(direction) - matmul(weights, directions)) * scale),
                    products.at(k).set(rest * scale)};
    };
    const Array none = zeros({depth, size}, system.b.dtype());
    const Spaces spaces = fori_loop(0, depth, extend, Spaces{ravel(now[1]), none, none, none});
    const Array x = now[0] + reshape(matmul(matmul(conj(spaces[3]), ravel(now[1])), spaces[2]), shape);
    return State{x, system.b - system.product(x)};
  });
}

Array solve_by(Array (*method)(const System&), const Operator& product, const Operand& b,
               const KrylovOptions& options) {
  if (options.guess && options.guess->shape() != b.shape())
    fail("the guess is {}, and b {}", type_name(*options.guess), type_name(b));
  const Solver solve = [&](const Operator& own, const Array& side) { return method({own, side, options}); };
  const bool symmetric = method == conjugate_gradients && !is_complex(b.dtype());
  return custom_linear_solve(product, b, solve, {symmetric ? Solver() : solve, symmetric});
}

}  // namespace

Array cg(const Operator& product, const Operand& b, const KrylovOptions& options) {
  const Scope scope("solvers::cg", b.where);
  return solve_by(conjugate_gradients, product, b, options);
}

Array bicgstab(const Operator& product, const Operand& b, const KrylovOptions& options) {
  const Scope scope("solvers::bicgstab", b.where);
  return solve_by(stabilised_biconjugate_gradients, product, b, options);
}

Array gmres(const Operator& product, const Operand& b, const KrylovOptions& options) {
  const Scope scope("solvers::gmres", b.where);
  if (options.restart < 1) fail("restart must be positive, not {}", options.restart);
  return solve_by(restarted_minimal_residuals, product, b, options);
}

}  // namespace ramie::solvers
