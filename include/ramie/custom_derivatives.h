#pragma once

#include <utility>

#include "ramie/detail/function.h"

namespace ramie {
namespace detail {

/// `rule` takes the arguments and their tangents, each as a sequence, and gives the result and its tangent.
Tree call_with_jvp(Function f, Function rule, const Tree& arguments, SourceLocation where);

/// `forward` takes the arguments and gives the result and residuals. `backward` takes those and the result's cotangent,
/// and gives a sequence with a cotangent for each argument; one with no arrays stands for zeros.
Tree call_with_vjp(Function f, Function forward, Function backward, const Tree& arguments, SourceLocation where);

template <class F, class Rule>
struct CustomJvp {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  mutable Rule rule;
  SourceLocation where;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    using Result = typename Typed::Result;
    const auto erased_rule = [&](Tree both) {
      auto [primals, tangents] = unflatten<std::array<typename Typed::Arguments, 2>>(std::move(both));
      return flatten(std::pair<Result, Result>(std::apply(rule, std::tuple_cat(primals, tangents))));
    };
    return unflatten<Result>(call_with_jvp(Typed::erase(f), erased_rule, Typed::flatten(args...), where));
  }
};

template <class F, class Forward, class Backward>
struct CustomVjp {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  mutable Forward forward;
  mutable Backward backward;
  SourceLocation where;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    using Result = typename Typed::Result;
    using Residuals = std::tuple_element_t<1, decltype(std::apply(forward, std::declval<typename Typed::Arguments>()))>;
    const auto erased_forward = [&](Tree arguments) {
      return flatten(std::apply(forward, unflatten<typename Typed::Arguments>(std::move(arguments))));
    };
    const auto erased_backward = [&](Tree both) {
      auto cotangents = std::apply(backward, unflatten<std::tuple<Residuals, Result>>(std::move(both)));
      if constexpr (sizeof...(Args) == 1)
        return Tree::sequence({flatten(cotangents)});
      else
        return flatten(cotangents);
    };
    return unflatten<Result>(
        call_with_vjp(Typed::erase(f), erased_forward, erased_backward, Typed::flatten(args...), where));
  }
};

}  // namespace detail

/// `f` with a derivative of your own, in both modes. `rule(args..., tangents...)` returns the pair of the result and
/// its tangent, which must be linear in the tangents.
template <class F, class Rule>
auto custom_jvp(F f, Rule rule, SourceLocation where = {}) {
  return detail::CustomJvp<F, Rule>{std::move(f), std::move(rule), where};
}

/// `f` with a reverse-mode derivative of your own. `forward(args...)` returns the pair of the result and any residuals.
/// `backward(residuals, cotangent)` returns the argument's cotangent, or a tuple with one (or `std::nullopt`) for each.
template <class F, class Forward, class Backward>
auto custom_vjp(F f, Forward forward, Backward backward, SourceLocation where = {}) {
  return detail::CustomVjp<F, Forward, Backward>{std::move(f), std::move(forward), std::move(backward), where};
}

}  // namespace ramie
