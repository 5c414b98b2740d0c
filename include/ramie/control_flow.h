#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "ramie/detail/function.h"

// Control flow that transforms can see. The functions are traced, so each must give the same types every time; they may
// capture traced arrays.

namespace ramie {

struct ScanOptions {
  /// Needed only if there are no arrays to scan over.
  std::optional<std::int64_t> length = {};
  bool reverse = false;
};

struct MapOptions {
  /// So many slices go at once, by `vmap`.
  std::optional<std::int64_t> batch_size = {};
};

struct AssociativeScanOptions {
  std::int64_t axis = 0;
  bool reverse = false;
};

struct WhileOptions {
  /// Ends the loop after this many steps at the latest. Reverse-mode derivatives need it.
  std::optional<std::int64_t> max_steps = {};
};

namespace detail {

Tree cond(const Operand& predicate, Function on_true, Function on_false, const Tree& operands);
Tree switch_(const Operand& index, std::span<const Function> branches, const Tree& operands);
/// `operands` and the result are sequences of two: the carry, and xs or ys.
Tree scan(Function f, const Tree& operands, const ScanOptions& options, SourceLocation where);
Tree map(Function f, const Tree& xs, const MapOptions& options, SourceLocation where);
Tree associative_scan(Function f, Tree elements, const AssociativeScanOptions& options, SourceLocation where);
Tree while_loop(Function condition, Function body, const Tree& init, const WhileOptions& options, SourceLocation where);
Tree fori_loop(const Operand& lower, const Array& upper, Function body, const Tree& init, const WhileOptions& options);

/// `f`, with its parameters' and result's types fixed to those of another function.
template <class Result, class... P>
auto erase_as(auto& f, std::tuple<P...>* /*parameters*/) {
  return [&f](Tree arguments) {
    const auto typed = [&](P... p) -> Result {
      if constexpr (std::is_void_v<Result>)
        f(std::move(p)...);
      else
        return pass_as<Result>(f(std::move(p)...));
    };
    return TypedCall<decltype(typed), P...>::erase(typed)(std::move(arguments));
  };
}

template <class Typed>
auto erase_like(auto& f) {
  return erase_as<typename Typed::Result>(f, static_cast<typename Typed::Arguments*>(nullptr));
}

}  // namespace detail

/// `on_true(operands...)` if the scalar `predicate` holds, else `on_false(operands...)`.
template <class OnTrue, class OnFalse, class... Operands>
auto cond(const Operand& predicate, OnTrue on_true, OnFalse on_false, const Operands&... operands) {
  using Typed = detail::Call<OnTrue, Operands...>;
  return detail::unflatten<typename Typed::Result>(
      detail::cond(predicate, Typed::erase(on_true), detail::erase_like<Typed>(on_false), Typed::flatten(operands...)));
}

struct BranchOptions {
  std::size_t max_paths = detail::kMostPaths;
};

/// `f`, in which `if`, `?:` and `std::max` may test traced values. It is called for each path through them, and each
/// test becomes a `cond`, so a path that is not taken cannot spoil a derivative.
template <class F>
auto trace_branches(F f, BranchOptions options = {}, SourceLocation where = {}) {
  return detail::transformed(std::move(f), [options, where](detail::Function g, const detail::Tree& arguments) {
    return detail::trace_branches(g, arguments, options.max_paths, where);
  });
}

/// `branches[index](operands...)`, with the scalar `index` clamped.
template <class Branch, class... Operands>
auto switch_(const Operand& index, std::vector<Branch> branches, const Operands&... operands) {
  using Typed = detail::Call<Branch, Operands...>;
  std::vector<decltype(Typed::erase(branches[0]))> erased;
  erased.reserve(branches.size());
  for (Branch& branch : branches) erased.push_back(Typed::erase(branch));
  const std::vector<detail::Function> functions(erased.begin(), erased.end());
  return detail::unflatten<typename Typed::Result>(detail::switch_(index, functions, Typed::flatten(operands...)));
}

/// The same for branches of different types: `switch_(i, std::tuple{f, g, h}, x)`.
template <class First, class... Rest, class... Operands>
auto switch_(const Operand& index, std::tuple<First, Rest...> branches, const Operands&... operands) {
  using Typed = detail::Call<First, Operands...>;
  const auto run = [&](auto&... branch) {
    return detail::switch_(index, std::array<detail::Function, sizeof...(branch)>{detail::erase_like<Typed>(branch)...},
                           Typed::flatten(operands...));
  };
  return detail::unflatten<typename Typed::Result>(std::apply(run, branches));
}

/// Runs `f(carry, x) -> std::pair{carry, y}` over the leading axis of `xs`, and returns the last carry and the stacked
/// ys. Either of xs and y may be `std::nullopt`.
template <class F, class Carry, class Xs>
auto scan(F f, const Carry& init, const Xs& xs, const ScanOptions& options = {}, SourceLocation where = {}) {
  using Typed = detail::Call<F, Carry, Xs>;
  static_assert(
      requires { requires std::tuple_size<typename Typed::Result>::value == 2; },
      "a step of scan must return std::pair{carry, y}; y may be std::nullopt");
  using Result = std::pair<std::tuple_element_t<0, typename Typed::Arguments>,
                           detail::Natural<std::tuple_element_t<1, typename Typed::Result>>>;
  const auto step = detail::erase_as<Result>(f, static_cast<typename Typed::Arguments*>(nullptr));
  return detail::unflatten<Result>(detail::scan(step, Typed::flatten(init, xs), options, where));
}

/// `f` of each slice along the leading axis of `xs` in turn, stacked.
template <class F, class Xs>
auto map(F f, const Xs& xs, const MapOptions& options = {}, SourceLocation where = {}) {
  using Typed = detail::Call<F, Xs>;
  using Result = detail::Natural<typename Typed::Result>;
  const auto step = detail::erase_as<Result>(f, static_cast<typename Typed::Arguments*>(nullptr));
  return detail::unflatten<Result>(detail::map(step, Typed::flatten(xs).children()[0], options, where));
}

/// The running totals of `xs` under the associative `f(earlier, later)`, in a logarithmic number of steps. `f` is given
/// many elements at once, along the axis.
template <class F, class Xs>
Xs associative_scan(F f, const Xs& xs, const AssociativeScanOptions& options = {}, SourceLocation where = {}) {
  const auto combine = detail::erase_as<Xs>(f, static_cast<std::tuple<Xs, Xs>*>(nullptr));
  return detail::unflatten<Xs>(detail::associative_scan(combine, detail::flatten(xs), options, where));
}

/// Repeats `carry = body(carry)` while `condition(carry)` holds.
template <class Condition, class Body, class Carry>
auto while_loop(Condition condition, Body body, const Carry& init, const WhileOptions& options = {},
                SourceLocation where = {}) {
  using Result = detail::Parameter<Body, 0, Carry>;
  constexpr std::tuple<Result>* parameters = nullptr;
  return detail::unflatten<Result>(detail::while_loop(detail::erase_as<Array>(condition, parameters),
                                                      detail::erase_as<Result>(body, parameters),
                                                      detail::flatten(detail::pass_as<Result>(init)), options, where));
}

/// Repeats `carry = body(i, carry)` for i from `lower` up to `upper`. It is a scan if both are known, else a
/// while_loop.
template <class Body, class Carry>
auto fori_loop(const Operand& lower, const Operand& upper, Body body, const Carry& init,
               const WhileOptions& options = {}) {
  using Result = detail::Parameter<Body, 1, Carry>;
  const auto step = detail::erase_as<Result>(body, static_cast<std::tuple<Array, Result>*>(nullptr));
  return detail::unflatten<Result>(
      detail::fori_loop(lower, upper, step, detail::flatten(detail::pass_as<Result>(init)), options));
}

}  // namespace ramie
