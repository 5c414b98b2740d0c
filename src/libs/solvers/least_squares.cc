#include "core/ops/promotion.h"
#include "libs/solvers/levenberg_marquardt.h"
#include "ramie/autodiff.h"
#include "ramie/custom_op.h"
#include "ramie/jit.h"
#include "ramie/lie.h"
#include "ramie/solvers.h"

namespace ramie::solvers {
namespace {

using namespace detail;
using SharedMethod = std::shared_ptr<const LevenbergMarquardt>;
using ArrayList = BlockModel::List;

ArrayList in_float64(ArrayList arrays) {
  for (Array& x : arrays) x = astype(x, float64);
  return arrays;
}

ArrayList held(ArrayList arrays) {
  for (Array& x : arrays) x = stop_gradient(x);
  return arrays;
}

/// The solver as an operation of a traced program.
Solution solved_later(const SharedMethod& method, const ArrayList& start, const ArrayList& parameters) {
  const Solution like{start, placeholder({}, float64), placeholder({}, int32), placeholder({}, bool_)};
  const auto solve = [method, where = Scope::current_location()](const ArrayList& values, const ArrayList& given) {
    const Scope scope("least_squares", where);
    return method->solve(values, given);
  };
  return pure_callback(solve, like)(held(start), held(parameters));
}

/// `values` again, now as a function of the parameters and the fixed blocks: where the cost's gradient is zero.
ArrayList as_stationary_point(const SharedMethod& method, const ArrayList& values, const ArrayList& parameters) {
  const BlockModel& model = method->layout.model;
  const auto cost = [&](const Array& step) { return model.cost(model.moved(values, step), parameters); };
  const auto divide = [method, where = Scope::current_location()](const ArrayList& hessians, const Array& b) {
    const Scope scope("the derivative of least_squares", where);
    NormalEquations equations(method->layout);
    equations.assemble(hessians);
    equations.factorize();
    std::vector<double> x = b.to_vector<double>();
    equations.solve(x);
    return array(std::move(x));
  };
  const auto by_hessian = [&](const Operator& /*product*/, const Array& b) {
    return pure_callback(divide, b)(model.hessians(held(values), held(parameters)), b);
  };
  const auto tangent_solve = [&](const Operator& product, const Array& b) {
    return custom_linear_solve(product, b, by_hessian, {.symmetric = true});
  };
  const auto stay = [](const Operator& /*gradient*/, const Array& origin) { return origin; };
  return model.moved(values, custom_root(grad(cost), zeros({model.step_size()}, float64), stay, tangent_solve));
}

}  // namespace

Manifold rotations() { return {3, so3::plus}; }
Manifold poses() { return {6, se3::plus}; }

Loss huber(const Array& scale) {
  return [scale](const Array& s) {
    const auto [a, squared] = as_floats(scale, s);
    const Array is_near = squared <= a * a;
    return where(is_near, squared, 2 * a * sqrt(where(is_near, 1, squared)) - a * a);
  };
}

Loss soft_l1(const Array& scale) {
  return [scale](const Array& s) { return 2 * s / (sqrt(1 + s / scale / scale) + 1); };
}

Loss cauchy(const Array& scale) {
  return [scale](const Array& s) { return log1p(s / scale / scale) * scale * scale; };
}

Loss tukey(const Array& scale) {
  return [scale](const Array& s) {
    const Array ratio = s / scale / scale, part = where(ratio < 1, ratio, 1);
    return (part - part * part + part * part * part / 3) * scale * scale;
  };
}

void ResidualFunction::require_count(size_t given, size_t taken) {
  if (given != taken) fail("a residual has {} blocks and data, but its function takes {}", given, taken);
}

std::string to_string(const Iteration& iteration) {
  return fmt::format("{:4}  cost {:.6e}  gradient {:.1e}  step {:.1e}  damping {:.1e}{}", iteration.number,
                     iteration.cost, iteration.gradient, iteration.step, iteration.damping,
                     iteration.accepted ? "" : "  rejected");
}

Solution least_squares(const Problem& problem, const LeastSquaresOptions& options, SourceLocation where) {
  const Scope scope("least_squares", where);
  if (problem.unknowns.empty()) fail("the problem has no unknowns");
  ArrayList start, parameters;
  const auto method = std::make_shared<const LevenbergMarquardt>(BlockModel(problem, parameters), options);
  for (const Unknowns& unknowns : problem.unknowns) start.push_back(astype(unknowns.blocks, float64));
  Solution solution = Trace::current() ? solved_later(method, start, parameters) : method->solve(start, parameters);
  if (Trace::derivative_order() > 0) {
    const BlockModel& model = method->layout.model;
    solution.blocks = as_stationary_point(method, model.mixed(solution.blocks, start), parameters);
    solution.cost = model.cost(solution.blocks, parameters);
  }
  return solution;
}

Array covariances(const Problem& problem, const Solution& solution, const Read& blocks, SourceLocation where) {
  const Scope scope("covariances", where);
  if (Trace::current()) fail("it cannot be traced; call it outside jit, vmap and grad");
  if (!std::ranges::equal(
          solution.blocks, problem.unknowns, {}, [](const Array& x) { return x.shape(); },
          [](const Unknowns& each) { return each.blocks.shape(); }))
    fail("the solution is not of this problem");
  ArrayList parameters;
  const LevenbergMarquardt method(BlockModel(problem, parameters), {});
  const NormalLayout& layout = method.layout;
  if (blocks.unknowns >= layout.model.kinds.size() || !is_integer(blocks.blocks.dtype()))
    fail<IndexError>("there are no blocks {} of unknowns {}", type_name(blocks.blocks), blocks.unknowns);
  NormalEquations equations(layout);
  method.linearize(in_float64(solution.blocks), parameters, equations);
  equations.factorize();

  const BlockModel::Kind& kind = layout.model.kinds[blocks.unknowns];
  std::vector<double> all;
  for (const int64_t block : blocks.blocks.to_vector<int64_t>()) {
    if (block < 0 || block >= kind.count) fail<IndexError>("unknowns {} have no block {}", blocks.unknowns, block);
    const int64_t start = layout.starts[kind.first_block + block];
    for (int64_t i = 0; i < kind.width; ++i) {
      std::vector<double> column(layout.starts.back());
      column[start + i] = 1;
      equations.solve(column);
      all.insert(all.end(), column.begin() + start, column.begin() + start + kind.width);
    }
  }
  return array(std::move(all), joined({blocks.blocks.shape(), Shape{kind.width, kind.width}}));
}

}  // namespace ramie::solvers
