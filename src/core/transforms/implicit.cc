#include "core/ops/derivatives.h"
#include "core/transforms/rules.h"
#include "ramie/autodiff.h"
#include "ramie/debug.h"
#include "ramie/solvers.h"

namespace ramie {
namespace detail {
namespace {

using solvers::Operator;
using List = std::vector<Array>;

/// It owns all that it needs, since a solver may keep it.
Operator as_operator(const Closure& closure) {
  return [closure](const Array& x) {
    const Type& type = closure.program->type(closure.program->inputs().back());
    if (x.shape() != type.shape) fail("the function takes {}, not {}", to_string(type), type_name(x));
    return evaluate(*closure.program, concat(closure.captured, Arrays{promote_to(x, {type.dtype, false})}))[0];
  };
}

Array checked_like(const Array& y, const Array& x, const char* name) {
  if (y.shape() != x.shape() || promote(weak_dtype(y), weak_dtype(x)).dtype != x.dtype())
    fail("{} must give {}, not {}", name, type_name(x), type_name(y));
  return astype(y, x.dtype());
}

Closure close_operator(const Operator& f, const Type& type, const char* name) {
  return close_over([&](const Arrays& x) { return Arrays{checked_like(f(x[0]), x[0], name)}; }, {type});
}

Closure close_solver(const SolverWithExtras& solve, const Closure& function, const Type& type) {
  const auto solved = [&](const Arrays& x) {
    Arrays results = concat(Arrays(), solve(as_operator(function), x[0]));
    results[0] = checked_like(results[0], x[0], "the solver");
    return results;
  };
  return close_over(solved, {type});
}

SolverWithExtras without_extras(const solvers::Solver& solve) {
  return [&solve](const Operator& f, const Array& x) { return std::vector{solve(f, x)}; };
}

}  // namespace

std::vector<Array> custom_linear_solve(const Operator& product, const Operand& b, const SolverWithExtras& solve,
                                       const solvers::LinearSolveOptions& options) {
  const Scope scope("custom_linear_solve", b.where);
  const Array side = astype(b, inexact(weak_dtype(b)).dtype);
  const Type& type = type_of(side);
  Closure forward = close_operator(product, type, "the product");
  Closure solution = close_solver(solve, forward, type);

  const auto solve_transposed = [&](const Array& y) {
    if (options.symmetric)
      return options.transpose_solve ? options.transpose_solve(as_operator(forward), y) : as_operator(solution)(y);
    if (!options.transpose_solve) {
      debug::check(false, "custom_linear_solve needs transpose_solve or symmetric for reverse mode");
      return y;
    }
    const Mask linear = concat(Mask(forward.captured.size()), Mask{true});
    const Closure backward{transpose_program(*forward.program, linear, {true}, {true}).program, forward.captured};
    return options.transpose_solve(as_operator(backward), y);
  };
  // All three programs have the solver's types.
  const auto with_extras = [&](const Operator& f) {
    const auto padded = [&](const Arrays& x) {
      Arrays results = {checked_like(f(x[0]), x[0], "the solver")};
      for (const Type& extra : tail(solution.program->output_types(), 1)) results.push_back(zeros_of(extra));
      return results;
    };
    return close_over(padded, {type});
  };
  Closure transposed = with_extras(solve_transposed);
  forward = with_extras(as_operator(forward));
  const Arrays captured = share_captures(std::array{&solution, &forward, &transposed});
  const Operation op{Primitive::linear_solve, {}, {solution.program, forward.program, transposed.program}};
  const Arrays results = bind_all(op, concat(captured, Arrays{side}));
  return {results.begin(), results.end()};
}

std::vector<Array> custom_root(const Operator& f, const Operand& guess, const SolverWithExtras& solve,
                               const solvers::Solver& tangent_solve) {
  const Scope scope("custom_root", guess.where);
  const Array start = astype(guess, inexact(weak_dtype(guess)).dtype);
  const Type& type = type_of(start);
  Closure function = close_operator(f, type, "the function");
  Closure solution = close_solver(solve, function, type);
  const auto solve_at = [&](const Arrays& at) {
    const Operator slope = ramie::linearize(as_operator(function), at[0]).second;
    return Arrays{checked_like(tangent_solve(slope, at[1]), at[1], "tangent_solve")};
  };
  Closure tangent = close_over(solve_at, {type, type});
  const Arrays captured = share_captures(std::array{&function, &solution, &tangent});

  // f(x, p) = 0, so f_x dx = -f_p dp.
  const auto plain = [&](const List& operands) {
    return concat(List(), evaluate(*solution.program, concat(Arrays(), operands)));
  };
  std::function<List(const List&)> root;
  const auto rule = [&](const List& operands, const List& tangents) {
    const List results = root(operands);
    Duals at{concat(Arrays(), head(operands, captured.size()), Arrays{results[0]}), Arrays(operands.size())};
    for (size_t i = 0; i < captured.size(); ++i)
      at.tangents[i] = is_inexact(captured[i].dtype()) ? tangents[i] : Array();
    const Array change = or_zeros(evaluate_jvp(*function.program, at).tangents[0], results[0]);
    List moves = {-evaluate(*tangent.program, concat(at.primals, Arrays{change}))[0]};
    for (const Array& extra : tail(results, 1)) moves.push_back(zeros_like(extra));
    return std::pair{results, moves};
  };
  root = with_derivative(plain, rule);
  return root(concat(List(), captured, List{start}));
}

}  // namespace detail

Array solvers::custom_linear_solve(const Operator& product, const Operand& b, const Solver& solve,
                                   const LinearSolveOptions& options) {
  return detail::custom_linear_solve(product, b, detail::without_extras(solve), options)[0];
}

Array solvers::custom_root(const Operator& f, const Operand& guess, const Solver& solve, const Solver& tangent_solve) {
  return detail::custom_root(f, guess, detail::without_extras(solve), tangent_solve)[0];
}

}  // namespace ramie
