#pragma once

#include <map>
#include <string>
#include <utility>

#include "ramie/detail/function.h"

namespace ramie {
namespace detail {

/// A derivative at a point.
struct LinearMap {
  Arrays residuals;
  std::function<Tree(const Arrays& residuals, const Tree& given, SourceLocation)> apply;

  Tree operator()(const Tree& given, SourceLocation where) const { return apply(residuals, given, where); }
};

/// Which arguments to differentiate by, and whether the function returns a pair whose second part is only carried
/// along.
struct DiffOptions {
  Shape argnums;
  bool has_aux = false;
  /// The function is complex and has a complex derivative, so its result may be complex where it could not otherwise.
  bool holomorphic = false;
  bool allow_int = false;  ///< An integer's derivative is then a zero.
};

/// The function's whole result, with its derivative: a sequence over `argnums`.
struct ValueAndDerivative {
  Tree value, derivative;
};

ValueAndDerivative jvp(Function f, const Tree& primals, const Tree& tangents, bool has_aux, SourceLocation where);
std::pair<Tree, LinearMap> linearize(Function f, const Tree& primals, bool has_aux, SourceLocation where);
std::pair<Tree, LinearMap> vjp(Function f, const Tree& primals, bool has_aux, SourceLocation where);
ValueAndDerivative value_and_grad(Function f, const Tree& arguments, const DiffOptions& options, const char* name,
                                  SourceLocation where);

enum class Mode : bool { forward, reverse };

/// The derivative is a sequence with an entry for each leaf of the result.
ValueAndDerivative jacobian(Function f, const Tree& arguments, const DiffOptions& options, Mode mode,
                            SourceLocation where);

/// The point at which `jvp`, `linearize` and `vjp` work is a `std::tuple` of the arguments, or else the one argument.
template <class F, class Primal>
struct Point {
  using Typed = Call<F, Primal>;
  using Type = std::tuple_element_t<0, typename Typed::Arguments>;
  static Tree flatten(const auto& x) { return Typed::flatten(x); }
  static Type unflatten(Tree tree) { return std::get<0>(detail::unflatten<std::tuple<Type>>(std::move(tree))); }
};
template <class F, class... Primals>
struct Point<F, std::tuple<Primals...>> {
  using Typed = Call<F, Primals...>;
  using Type = typename Typed::Arguments;
  static Tree flatten(const auto& xs) {
    return std::apply([](const auto&... x) { return Typed::flatten(x...); }, xs);
  }
  static Type unflatten(Tree tree) { return detail::unflatten<Type>(std::move(tree)); }
};

/// The derivatives by the chosen arguments: a tuple of them, or the one alone.
template <class Arguments, std::size_t... Argnums>
auto unflatten_derivatives(Tree&& tree) {
  auto all = unflatten<std::tuple<Unshaped<std::tuple_element_t<Argnums, Arguments>>...>>(std::move(tree));
  if constexpr (sizeof...(Argnums) == 1)
    return std::get<0>(std::move(all));
  else
    return all;
}

/// An argument with Eigen's matrices has a gradient of its own type.
template <class Arg, class Gradient>
auto like_argument(Gradient gradient) {
  if constexpr (EigenValue<Arg>)
    return pass_as<typename EigenLeaf<Arg>::Object>(gradient);
  else if constexpr (has_matrices<Arg>())
    return Arg(pass_as<Arg>(gradient));
  else
    return gradient;
}

template <class Given, std::size_t... Argnums>
auto like_arguments(auto gradients) {
  if constexpr (sizeof...(Argnums) == 1) {
    return like_argument<std::tuple_element_t<Argnums, Given>...>(std::move(gradients));
  } else {
    const auto each = [](auto&... gradient) {
      return std::tuple{like_argument<std::tuple_element_t<Argnums, Given>>(std::move(gradient))...};
    };
    return std::apply(each, gradients);
  }
}

}  // namespace detail

/// For `grad` and its kin: a promise that a complex function has a complex derivative, which is then what they give.
inline constexpr struct Holomorphic {
} holomorphic;

namespace detail {

template <class F, bool WithValue, std::size_t... Argnums>
struct Grad {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  SourceLocation where;
  bool holomorphic = false;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    using Result = typename Typed::Result;
    constexpr bool has_aux = TupleLike<Result>;
    auto [value, derivative] =
        value_and_grad(Typed::erase(f), Typed::flatten(args...), {{Argnums...}, has_aux, holomorphic},
                       WithValue ? "value_and_grad" : "grad", where);
    auto grads = like_arguments<std::tuple<std::decay_t<Args>...>, Argnums...>(
        unflatten_derivatives<typename Typed::Arguments, Argnums...>(std::move(derivative)));
    if constexpr (WithValue)
      return std::pair{unflatten<Result>(std::move(value)), std::move(grads)};
    else if constexpr (has_aux)
      return std::pair{std::move(grads), std::get<1>(unflatten<Result>(std::move(value)))};
    else
      return grads;
  }
};

template <class F, Mode M, std::size_t... Argnums>
struct Jacobian {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  SourceLocation where;
  bool holomorphic = false;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    using Result = typename Typed::Result;
    constexpr auto row_of = unflatten_derivatives<typename Typed::Arguments, Argnums...>;
    using Row = decltype(row_of({}));
    auto [value, derivative] =
        jacobian(Typed::erase(f), Typed::flatten(args...), {{Argnums...}, false, holomorphic}, M, where);
    if constexpr (std::same_as<Result, Array>) {
      return row_of(std::move(derivative.children()[0]));
    } else if constexpr (std::same_as<Row, Array>) {
      return unflatten<Result>({value.structure, derivative.leaves});
    } else {
      std::map<std::string, Row> rows;
      const std::vector<std::string> paths = value.structure.paths();
      for (Tree& row : derivative.children()) rows.emplace(paths[rows.size()], row_of(std::move(row)));
      return rows;
    }
  }
};

}  // namespace detail

/// The gradient of `f`, which returns a scalar, by its first argument. `grad<0, 2>(f)` gives a tuple of two gradients.
/// If `f` returns `std::pair{scalar, aux}`, the result is `std::pair{gradient, aux}`.
template <std::size_t First = 0, std::size_t... More, class F>
auto grad(F f, SourceLocation where = {}) {
  return detail::Grad<F, false, First, More...>{std::move(f), where};
}

template <std::size_t First = 0, std::size_t... More, class F>
auto grad(F f, Holomorphic /*promise*/, SourceLocation where = {}) {
  return detail::Grad<F, false, First, More...>{std::move(f), where, true};
}

/// As `grad`, giving the pair of what `f` returns and the gradient.
template <std::size_t First = 0, std::size_t... More, class F>
auto value_and_grad(F f, SourceLocation where = {}) {
  return detail::Grad<F, true, First, More...>{std::move(f), where};
}

/// The pair of `f(primal)` and its derivative along `tangent`. For several arguments, pass a `std::tuple` of each.
template <class F, class Primal, class Tangent>
auto jvp(F f, const Primal& primal, const Tangent& tangent, SourceLocation where = {}) {
  using Point = detail::Point<F, Primal>;
  using Result = typename Point::Typed::Result;
  auto [value, derivative] =
      detail::jvp(Point::Typed::erase(f), Point::flatten(primal), Point::flatten(tangent), false, where);
  return std::pair{detail::unflatten<Result>(std::move(value)), detail::unflatten<Result>(std::move(derivative))};
}

/// The pair of `f(primal)` and the function from a tangent of `primal` to the tangent of the result.
template <class F, class Primal>
auto linearize(F f, const Primal& primal, SourceLocation where = {}) {
  using Point = detail::Point<F, Primal>;
  using Result = typename Point::Typed::Result;
  auto both = detail::linearize(Point::Typed::erase(f), Point::flatten(primal), false, where);
  return std::pair{detail::unflatten<Result>(std::move(both.first)),
                   [map = std::move(both.second)](const typename Point::Type& tangent, SourceLocation line = {}) {
                     return detail::unflatten<Result>(map(Point::flatten(tangent), line));
                   }};
}

/// The pair of `f(primal)` and the function from a cotangent of the result to the cotangent of `primal`.
template <class F, class Primal>
auto vjp(F f, const Primal& primal, SourceLocation where = {}) {
  using Point = detail::Point<F, Primal>;
  using Result = typename Point::Typed::Result;
  auto both = detail::vjp(Point::Typed::erase(f), Point::flatten(primal), false, where);
  return std::pair{detail::unflatten<Result>(std::move(both.first)),
                   [map = std::move(both.second)](const Result& cotangent, SourceLocation line = {}) {
                     return Point::unflatten(map(detail::flatten(cotangent), line));
                   }};
}

/// The Jacobian of `f`, by forward mode. A block has the result's axes and then the argument's. If either the result or
/// the argument is a tree, the Jacobian is that tree; if both are, it maps each path of the result to the argument's
/// tree.
template <std::size_t First = 0, std::size_t... More, class F>
auto jacfwd(F f, SourceLocation where = {}) {
  return detail::Jacobian<F, detail::Mode::forward, First, More...>{std::move(f), where};
}

template <std::size_t First = 0, std::size_t... More, class F>
auto jacfwd(F f, Holomorphic /*promise*/, SourceLocation where = {}) {
  return detail::Jacobian<F, detail::Mode::forward, First, More...>{std::move(f), where, true};
}

/// As `jacfwd`, by reverse mode: the better choice when the result is smaller than the argument.
template <std::size_t First = 0, std::size_t... More, class F>
auto jacrev(F f, SourceLocation where = {}) {
  return detail::Jacobian<F, detail::Mode::reverse, First, More...>{std::move(f), where};
}

template <std::size_t First = 0, std::size_t... More, class F>
auto hessian(F f, SourceLocation where = {}) {
  return jacfwd<First, More...>(jacrev<First, More...>(std::move(f), where), where);
}

}  // namespace ramie
