#pragma once

#include <array>
#include <cmath>

#include "ramie/detail/tape.h"
#include "ramie/eigen.h"
#include "ramie/least_squares.h"

// Residuals that were written for Ceres, as they stand. It does not need Ceres. Include it before the functors, so that
// they find `ceres::sin` and its kin.

namespace ramie::detail::taped {

/// The T of such a functor: a double whose comparisons give `bool`.
class Scalar {
 public:
  Scalar() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Scalar(Number given) {
    const auto number = static_cast<double>(given);
    if (Tape* tape = Tape::current) {
      id_ = tape->place = hash_combine(tape->place, 0);
      if (tape->places) tape->places->push_back(id_);
      if (tape->skims) {
        tape->numbers.push_back(number);
        return;
      }
      if (const auto found = tape->stand_ins.find(id_); found != tape->stand_ins.end()) value_ = found->second;
    }
    if (!value_.defined()) value_ = astype(number, float64);
  }
  Scalar(Array value, std::uint64_t id) : value_(std::move(value)), id_(id) {}

  Array value() const { return value_.defined() ? value_ : astype(0, float64); }
  std::uint64_t id() const { return id_; }

  /// Each call has a lambda of its own, and so an address that names the operation.
  template <class F, class... Operands>
  static Scalar apply(F f, const Operands&... x) {
    static char name;
    auto id = static_cast<std::uint64_t>(reinterpret_cast<std::uintptr_t>(&name));
    ((id = hash_combine(id, x.id_)), ...);
    return {Tape::is_skimming() ? Array() : f(x.value()...), id};
  }
  bool truth() const { return Tape::current ? Tape::current->decide(id_, value_) : static_cast<bool>(value_); }

#define RAMIE_ARITHMETIC(op)                                                   \
  friend Scalar operator op(const Scalar& a, const Scalar& b) {                \
    return apply([](const Array& x, const Array& y) { return x op y; }, a, b); \
  }                                                                            \
  Scalar& operator op##=(const Scalar & b) { return *this = *this op b; }
#define RAMIE_COMPARISON(op)                                                           \
  friend bool operator op(const Scalar& a, const Scalar& b) {                          \
    return apply([](const Array& x, const Array& y) { return x op y; }, a, b).truth(); \
  }
  // clang-format off
  RAMIE_ARITHMETIC(+) RAMIE_ARITHMETIC(-) RAMIE_ARITHMETIC(*) RAMIE_ARITHMETIC(/)
  RAMIE_COMPARISON(<) RAMIE_COMPARISON(<=) RAMIE_COMPARISON(>) RAMIE_COMPARISON(>=) RAMIE_COMPARISON(==) RAMIE_COMPARISON(!=)
#undef RAMIE_ARITHMETIC
#undef RAMIE_COMPARISON
  Scalar operator+() const { return *this; }
  // clang-format on
  Scalar operator-() const {
    return apply([](const Array& x) { return -x; }, *this);
  }

 private:
  Array value_;
  std::uint64_t id_ = 0;
};

// clang-format off
#define RAMIE_SCALAR_FUNCTIONS(UNARY, BINARY, TEST)                                                             \
  UNARY(abs, abs) UNARY(fabs, abs) UNARY(floor, floor) UNARY(ceil, ceil) UNARY(sqrt, sqrt) UNARY(cbrt, cbrt)    \
  UNARY(exp, exp) UNARY(exp2, exp2) UNARY(expm1, expm1) UNARY(log, log) UNARY(log2, log2) UNARY(log10, log10)   \
  UNARY(log1p, log1p) UNARY(sin, sin) UNARY(cos, cos) UNARY(tan, tan) UNARY(asin, asin) UNARY(acos, acos)       \
  UNARY(atan, atan) UNARY(sinh, sinh) UNARY(cosh, cosh) UNARY(tanh, tanh) UNARY(erf, erf) UNARY(erfc, erfc)     \
  BINARY(atan2, atan2) BINARY(pow, pow) BINARY(hypot, hypot) BINARY(fmin, minimum) BINARY(fmax, maximum)        \
  BINARY(copysign, copysign) TEST(isfinite, isfinite) TEST(isinf, isinf) TEST(isnan, isnan) TEST(signbit, signbit)
#define RAMIE_UNARY(name, op) \
  inline Scalar name(const Scalar& a) { return Scalar::apply([](const Array& x) { return ramie::op(x); }, a); }
#define RAMIE_BINARY(name, op) \
  inline Scalar name(const Scalar& a, const Scalar& b) { return Scalar::apply([](const Array& x, const Array& y) { return ramie::op(x, y); }, a, b); }
#define RAMIE_TEST(name, op) \
  inline bool name(const Scalar& a) { return Scalar::apply([](const Array& x) { return ramie::op(x); }, a).truth(); }
RAMIE_SCALAR_FUNCTIONS(RAMIE_UNARY, RAMIE_BINARY, RAMIE_TEST)
#undef RAMIE_UNARY
#undef RAMIE_BINARY
#undef RAMIE_TEST
inline Scalar hypot(const Scalar& a, const Scalar& b, const Scalar& c) { return sqrt(a * a + b * b + c * c); }
// clang-format on
inline int fpclassify(const Scalar& a) { return a == 0 ? FP_ZERO : FP_NORMAL; }

/// The functor's residuals. Where it returns false they are NaN, which the solver does not step to. `elements` are
/// those of all the blocks, or none while it is skimmed.
template <int Count, int... Sizes>
std::array<Scalar, Count> call(const auto& functor, std::span<const Array> elements) {
  std::tuple<std::array<Scalar, Sizes>...> all;
  std::size_t next = 0;
  const auto fill = [&](auto& block) {
    for (Scalar& x : block) x = {elements.empty() ? Array() : elements[next], next + 1}, ++next;
  };
  std::apply([&](auto&... block) { (fill(block), ...); }, all);
  std::array<Scalar, Count> residuals;
  if (!std::apply([&](const auto&... block) { return functor(block.data()..., residuals.data()); }, all))
    residuals.fill(NAN);
  return residuals;
}

/// Only scalars enter and leave the paths, so that a batch of them is one loop.
template <int Count, int... Sizes>
Array residuals_of(const auto& functor, std::span<const Array> blocks, const Tape::StandIns& stand_ins = {}) {
  const auto path = [&](const std::vector<Array>& elements) {
    Tape tape;
    tape.stand_ins = stand_ins;
    std::vector<Array> values;
    for (const Scalar& residual : call<Count, Sizes...>(functor, elements)) values.push_back(residual.value());
    return values;
  };
  return stack(ramie::trace_branches(path)(elements_of_blocks(blocks, {Sizes...})));
}

template <class Functor, int Count, int... Sizes>
struct Function {
  using Parameters = decltype(std::tuple{Array(Sizes)...});
  Functor functor;

  template <std::same_as<Array>... Blocks>
    requires(sizeof...(Blocks) == sizeof...(Sizes))
  Array operator()(const Blocks&... blocks) const {
    return residuals_of<Count, Sizes...>(functor, std::array{blocks...});
  }
};

}  // namespace ramie::detail::taped

RAMIE_EIGEN_SCALAR(ramie::detail::taped::Scalar);

namespace ceres {
#define RAMIE_USE(name, op) using ramie::detail::taped::name, std::name;
RAMIE_SCALAR_FUNCTIONS(RAMIE_USE, RAMIE_USE, RAMIE_USE)
using ramie::detail::taped::fpclassify;
#undef RAMIE_USE
#undef RAMIE_SCALAR_FUNCTIONS
}  // namespace ceres

namespace ramie {

/// A functor as a function from its blocks to its residuals, for any transform. The sizes are those of
/// `ceres::AutoDiffCostFunction`: the count of residuals, and then of each block.
template <int Count, int... Sizes>
auto ceres_function(auto functor) {
  return detail::taped::Function<decltype(functor), Count, Sizes...>{std::move(functor)};
}

/// One residual for each functor. They may differ in their numbers, which become the data, but not in their steps.
template <int Count, int... Sizes, class Functor>
solvers::Residuals ceres_residuals(const std::vector<Functor>& functors, const solvers::Read (&reads)[sizeof...(Sizes)],
                                   solvers::Loss loss = {}, SourceLocation where = {}) {
  using namespace detail;
  if (functors.empty()) throw Error("ceres_residuals needs at least one functor");
  // This bounds the paths, and gives the functor's static scalars their values.
  ramie::eval_shape(ceres_function<Count, Sizes...>(functors[0]), placeholder({Sizes}, float64)...);
  const auto run = [&](std::size_t i) {
    for (const taped::Scalar& residual : taped::call<Count, Sizes...>(functors[i], {}))
      Tape::current->shape = hash_combine(Tape::current->shape, residual.id());
  };
  const Skimmed skimmed = skim(functors.size(), run, where);
  const auto function = [first = functors[0], columns = skimmed.columns](const std::vector<Array>& x) {
    Tape::StandIns stand_ins;
    for (const auto& [place, column] : columns) stand_ins[place] = x[sizeof...(Sizes)][column];
    return taped::residuals_of<Count, Sizes...>(first, x, stand_ins);
  };
  return {function, {std::begin(reads), std::end(reads)}, {skimmed.data}, std::move(loss)};
}

}  // namespace ramie
