#include "core/ops/derivatives.h"
#include "core/tracing/trace.h"
#include "ramie/autodiff.h"
#include "ramie/control_flow.h"
#include "ramie/ravel.h"
#include "ramie/solvers.h"

namespace ramie::solvers {
namespace {

using namespace detail;
using List = std::vector<Array>;
using Slope = std::function<Array(const Array& y, const Array& t)>;

// Dormand and Prince's tableau, whose last row is the step itself, and Shampine's weights for the curve within a step.
constexpr double kStageTimes[] = {1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1};
constexpr double kStages[][7] = {{1. / 5},
                                 {3. / 40, 9. / 40},
                                 {44. / 45, -56. / 15, 32. / 9},
                                 {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
                                 {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
                                 {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}};
constexpr double kError[] = {71. / 57600, 0, -71. / 16695, 71. / 1920, -17253. / 339200, 22. / 525, -1. / 40};
constexpr double kBulge[] = {-12715105075. / 11282082432,  0,
                             87487479700. / 32700410799,   -10690763975. / 1880347072,
                             701980252875. / 199316789632, -1453857185. / 822651844,
                             69997945. / 29380423};

/// The last step that was taken, and the size of the next.
struct Progress {
  Array y, slope, earlier_y, earlier_slope, bulge, t, earlier_t, size;
  RAMIE_FIELDS(y, slope, earlier_y, earlier_slope, bulge, t, earlier_t, size);
};

Array combination(const List& slopes, const double* weights, const Array& size) {
  Array total = 0;
  for (size_t k = 0; k < slopes.size(); ++k) {
    if (weights[k] != 0) total += weights[k] * slopes[k];
  }
  return astype(size * total, slopes[0].dtype());
}

struct Integrator {
  Slope slope;
  OdeOptions limits;

  /// The root mean square, in units of the tolerance at the larger of two states.
  Array norm(const Array& x, const Array& y, const Array& other) const {
    const Array tolerance = limits.atol + limits.rtol * maximum(abs(y), abs(other));
    return sqrt(sum(squared_size(x / tolerance)) / std::max<int64_t>(x.size(), 1));
  }

  /// The first size is Hairer, Nørsett and Wanner's.
  Progress start(const Array& y, const Array& t) const {
    const Array own = slope(y, t), extent = norm(y, y, y), speed = norm(own, y, y);
    const Array probe = astype(where(minimum(extent, speed) < 1e-5, 1e-6, 0.01 * extent / speed), t.dtype());
    const Array later = slope(astype(y + probe * own, y.dtype()), t + probe);
    const Array pace = maximum(speed, norm(later - own, y, y) / probe);
    const Array size = minimum(100 * probe, pow(0.01 / maximum(pace, 1e-15), 0.2));
    return {y, own, y, own, zeros_like(y), t, t, astype(size, t.dtype())};
  }

  Progress attempt(const Progress& at) const {
    // The step is what the time can represent, and no less than moves it.
    const Array soonest = nextafter(at.t, INFINITY);
    const Array t = maximum(at.t + astype(minimum(at.size, limits.max_step_size), at.t.dtype()), soonest);
    const Array size = t - at.t;
    List slopes = {at.slope};
    Array y;
    for (size_t k = 0; k < std::size(kStages); ++k) {
      y = at.y + combination(slopes, kStages[k], size);
      slopes.push_back(slope(y, at.t + kStageTimes[k] * size));
    }
    const Array error = astype(norm(combination(slopes, kError, size), at.y, y), t.dtype());
    const Progress taken{y, slopes.back(), at.y, at.slope, combination(slopes, kBulge, size), t, at.t, size};
    Progress next = tree::map([&](const Array& a, const Array& b) { return where(error <= 1, a, b); }, taken, at);
    next.size = size * where(isnan(error), 0.2, clip(0.9 * pow(error, -0.2), 0.2, 10));
    next.size = where(~(error <= 1) & (t == soonest), NAN, next.size);  // It cannot go on.
    return next;
  }

  /// Goes on until it has passed the time, and gives the state there too.
  std::pair<Progress, Array> reach(const Progress& from, const Array& t) const {
    using Counted = std::pair<Progress, Array>;
    const auto goes_on = [&](const Counted& now) {
      return (now.first.t < t) & (now.second < limits.max_steps) & (now.first.size > 0);
    };
    const auto advance = [&](const Counted& now) { return Counted{attempt(now.first), now.second + 1}; };
    const Progress at = while_loop(goes_on, advance, Counted{from, 0}).first;
    const Array size = at.t - at.earlier_t, s = where(size == 0, 1, (t - at.earlier_t) / size);
    const Array rise = at.y - at.earlier_y, bend = size * at.earlier_slope - rise;
    const Array y =
        at.earlier_y + s * (rise + (1 - s) * (bend + s * (rise - size * at.slope - bend + (1 - s) * at.bulge)));
    return {at, astype(where((t >= at.earlier_t) & (t <= at.t), where(t == at.t, at.y, y), NAN), at.y.dtype())};
  }
};

/// The equation, with all that it captured as operands.
struct InitialValue {
  Array y0, times;
  List captured;
  std::array<Array, 4> limits;
  RAMIE_FIELDS(y0, times, captured, limits);

  OdeOptions options() const { return {limits[0], limits[1], limits[2], limits[3]}; }
};

Array slope_at(const Program& program, const List& captured, const Array& y, const Array& t) {
  return evaluate(program, concat(Arrays(), captured, Arrays{y, t}))[0];
}

Array solution_of(const Program& program, const InitialValue& problem) {
  const Integrator integrator{[&](const Array& y, const Array& t) { return slope_at(program, problem.captured, y, t); },
                              problem.options()};
  const auto reach = [&](const Progress& from, const Array& t) { return integrator.reach(from, t); };
  return ramie::scan(reach, integrator.start(problem.y0, problem.times[0]), problem.times).second;
}

/// Back from each time to the one before, with the state, its cotangent and that of what was captured. Each of those is
/// another call of `odeint`, which has derivatives in turn.
InitialValue cotangents_of(const Program& program, const InitialValue& problem, const Array& ys,
                           const Array& cotangents) {
  const Mask varies = mask_of(problem.captured, [](const Array& x) { return is_inexact(x.dtype()); });
  const auto adjoint_slope = [&](const List& state, const Array& minus_t) {
    const auto f = [&](const Array& y, const List& own) {
      return slope_at(program, spread(own, varies, filter(problem.captured, ~varies)), y, -minus_t);
    };
    const auto [slope, pull_back] = ramie::vjp(f, std::tuple{state[0], filter(problem.captured, varies)});
    const auto [by_y, by_captured] = pull_back(state[1]);
    return concat(List{-slope, by_y}, by_captured);
  };
  const auto effect_of_time = [&](const Array& y, const Array& t, const Array& cotangent) {
    return astype(sum(slope_at(program, problem.captured, y, t) * cotangent), t.dtype());
  };
  const auto go_back = [&](List totals, const std::array<Array, 4>& interval) {
    const auto& [y, cotangent, t, earlier] = interval;
    totals[0] += cotangent;
    const auto flat = ravel_pytree(concat(List{y}, totals));
    const auto slope = [&](const Array& x, const Array& at) {
      return ravel_pytree(adjoint_slope(flat.second(x), at)).first;
    };
    const Array end = odeint(slope, flat.first, -stack({t, earlier}), problem.options())[1];
    return std::pair{tail(flat.second(end), 1), effect_of_time(y, t, cotangent)};
  };
  const List none = tree::map(zeros_like, concat(List{problem.y0}, filter(problem.captured, varies)));
  const std::array intervals{ys[Slice{1}], cotangents[Slice{1}], problem.times[Slice{1}], problem.times[Slice{0, -1}]};
  const auto [totals, by_times] = ramie::scan(go_back, none, intervals, {.reverse = true});
  const Array by_start = -effect_of_time(problem.y0, problem.times[0], totals[0]);
  const InitialValue zeros = tree::map([](const Array& x) { return zeros_like(x); }, problem);
  return {totals[0] + cotangents[0], concatenate({expand_dims(by_start, 0), by_times}),
          spread(tail(totals, 1), varies, filter(zeros.captured, ~varies)), zeros.limits};
}

}  // namespace

Array odeint(const std::function<Array(const Array&, const Array&)>& slope, const Operand& y0, const Operand& times,
             const OdeOptions& options) {
  const Scope scope("solvers::odeint", y0.where);
  if (times.ndim() != 1 || times.size() == 0)
    fail("the times must be a vector with elements, not {}", type_name(times));
  const Array y = astype(y0, inexact(weak_dtype(y0)).dtype), t = astype(times, floating(weak_dtype(times)).dtype);
  const auto checked = [&](const Arrays& at) {
    const Array own = slope(at[0], at[1]);
    if (own.shape() != y.shape() || (is_complex(own.dtype()) && !is_complex(y.dtype())))
      fail("y0 is {}, so its slope cannot be {}", type_name(y), type_name(own));
    return Arrays{astype(promote_to(own, weak_dtype(y)), y.dtype())};
  };
  const Closure closure = close_over(checked, {type_of(y), type_of(t).with_shape({})});
  const auto plain = [&](const InitialValue& problem) { return solution_of(*closure.program, problem); };
  std::function<Array(const InitialValue&)> solve;
  const auto forward = [&](const InitialValue& problem) {
    const Array ys = solve(problem);
    return std::pair{ys, std::pair{problem, ys}};
  };
  const auto backward = [&](const std::pair<InitialValue, Array>& kept, const Array& cotangents) {
    return cotangents_of(*closure.program, kept.first, kept.second, cotangents);
  };
  solve = custom_vjp(plain, forward, backward);
  return solve(
      {y, t, concat(List(), closure.captured), {options.rtol, options.atol, options.max_steps, options.max_step_size}});
}

}  // namespace ramie::solvers
