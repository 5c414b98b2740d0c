#pragma once

#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "ramie/jit.h"
#include "ramie/nn/module.h"

namespace ramie::nn {

/// What a call wrote: an entry for each variable of its arguments, which is empty if that did not change.
using Changes = std::vector<std::optional<Array>>;

}  // namespace ramie::nn

namespace ramie::detail {

/// Runs the cached trace of `method`, and gives the pair of its result and its changes. `method` gives the pair of its
/// result and its arguments as it left them.
Tree replay(JitCache& traces, Function method, Tree arguments, SourceLocation where);
/// Gives each change to `write`, with its variable's position and path, unless any would be lost. `variables` say which
/// are the same; a null one is const.
using WriteChange = FunctionRef<void(std::size_t, const Array&, FunctionRef<std::string()> path)>;
void write_back(const nn::Changes& changes, std::span<const void* const> variables, FunctionRef<Structure()> arguments,
                WriteChange write, SourceLocation where);

/// A null variable belongs to a const argument.
void write_back(const nn::Changes& changes, const std::vector<Variable*>& variables, FunctionRef<Structure()> arguments,
                SourceLocation where);

/// A transform on the type-erased layer, which is called as `transform(replay, arguments, where)`.
struct BuiltIn {
  friend bool operator==(const BuiltIn&, const BuiltIn&) = default;
};

/// What can be part of a cache key.
template <class F>
concept Keyable = std::is_empty_v<F> || std::equality_comparable<F>;

/// F as a function of these parameter types, with the traces that all its calls share.
template <class F, class... P>
struct Method {
  static_assert(Keyable<F>,
                "a lifted function is part of a cache key, so it cannot capture: pass it what it needs as arguments");

  using Arguments = std::tuple<P...>;
  using Returned = std::invoke_result_t<const F&, P&...>;
  using Result = std::conditional_t<std::is_void_v<Returned>, std::tuple<>, Natural<Returned>>;
  template <class G>
  using With = Method<G, P...>;

  static Tree flatten(const auto&... args) {
    Tree tree{{{{Structure::Kind::sequence, sizeof...(P)}}}, {}};
    (append(tree, pass_as<P>(args)), ...);
    return tree;
  }

  Tree operator()(Tree arguments) const {
    static auto* const traces = new JitCache;
    const auto run = [this](Tree tracers) {
      auto own = unflatten<Arguments>(std::move(tracers));
      Tree result = Tree::sequence({});
      if constexpr (std::is_void_v<Returned>)
        std::apply(f, own);
      else
        result = detail::flatten(pass_as<Result>(std::apply(f, own)));
      return Tree::sequence({std::move(result), detail::flatten(own)});
    };
    if constexpr (!std::is_empty_v<F>) arguments.structure.nodes[0].value = std::make_shared<Fixed<F>>(f);
    return replay(*traces, run, std::move(arguments), where);
  }

  /// The same with its types, for a user's transform.
  auto typed() const {
    return [*this](const P&... args) { return unflatten<std::pair<Result, nn::Changes>>((*this)(flatten(args...))); };
  }

  F f;
  SourceLocation where;
};

template <class F, class... Args, std::size_t... I>
Method<F, Parameter<F, I, Args>...> method_for(std::index_sequence<I...>);
template <class F, class... Args>
using MethodFor = decltype(method_for<F, Args...>(std::index_sequence_for<Args...>()));

/// An argument that is converted for the call is not a tree, and has no variables.
template <class P, class Arg>
decltype(auto) for_writing(Arg& arg) {
  if constexpr (std::is_base_of_v<P, Arg> || std::same_as<P, std::remove_const_t<Arg>>) {
    return static_cast<std::conditional_t<std::is_const_v<Arg>, const P&, P&>>(arg);
  } else {
    static const std::tuple<> kNone;
    return (kNone);
  }
}

/// Writes a call's changes into its arguments, and gives its result.
template <class Both, class F, class... P, class... Args>
auto deliver(const Method<F, P...>& method, Both outcome, Args&... args) {
  auto arguments = std::tie(for_writing<P>(args)...);
  write_back(std::get<1>(outcome), variables_in(arguments), [&] { return structure_of(arguments); }, method.where);
  return std::get<0>(std::move(outcome));
}

/// The one mechanism: flatten, transform the cached trace, and write the changes back.
template <class Transform, class F, class... Args>
auto call_lifted(const Transform& transform, const F& f, SourceLocation where, Args&... args) {
  using Typed = MethodFor<F, Args...>;
  const Typed method{f, where};
  if constexpr (std::is_base_of_v<BuiltIn, Transform>) {
    using Both = std::pair<typename Typed::Result, nn::Changes>;
    return deliver(method, unflatten<Both>(transform(method, Typed::flatten(args...), where)), args...);
  } else {
    return deliver(method,
                   std::apply(transform(method.typed()), unflatten<typename Typed::Arguments>(Typed::flatten(args...))),
                   args...);
  }
}

/// A function under a lifted transform. It compares as its parts do, so it can be lifted in turn.
template <class F, class Transform>
struct LiftedFunction {
  using Parameters = typename Signature<F>::Parameters;

  auto operator()(auto&&... args) const { return call_lifted(transform, f, where, args...); }

  friend bool operator==(const LiftedFunction& a, const LiftedFunction& b)
    requires Keyable<F> && Keyable<Transform>
  {
    const auto same = []<class T>(const T& x, const T& y) {
      if constexpr (std::is_empty_v<T>)
        return true;
      else
        return x == y;
    };
    return same(a.f, b.f) && same(a.transform, b.transform);
  }

  F f;
  Transform transform;
  SourceLocation where;
};

/// A module's `operator()` as a function.
template <class M>
struct CallModule {
  using Parameters =
      decltype(std::tuple_cat(std::declval<std::tuple<M>>(), std::declval<typename Signature<M>::Parameters>()));
  auto operator()(M& module, auto&... args) const { return module(args...); }
};

}  // namespace ramie::detail

namespace ramie::nn {

/// A module whose calls go through a transform. It has the fields and paths of M.
template <class M, class Transform>
class Lifted : public M {
 public:
  using Parameters = typename detail::Signature<M>::Parameters;

  Lifted() = default;
  Lifted(M module, Transform given = {}) : M(std::move(module)), transform_(std::move(given)) {}
  /// As M is constructed.
  template <class A, class B, class... Rest>
    requires std::constructible_from<M, A, B, Rest...>
  Lifted(A&& a, B&& b, Rest&&... rest) : M(std::forward<A>(a), std::forward<B>(b), std::forward<Rest>(rest)...) {}

  template <class... Args>
  auto operator()(Args&&... args) & {
    return detail::call_lifted(transform_, detail::CallModule<M>(), {nullptr, 0}, static_cast<M&>(*this), args...);
  }
  /// For a temporary too, whose changes would be lost.
  template <class... Args>
  auto operator()(Args&&... args) const& {
    return detail::call_lifted(transform_, detail::CallModule<M>(), {nullptr, 0}, static_cast<const M&>(*this),
                               args...);
  }

  // A field with no name adds nothing to a path.
  static constexpr const char* ramie_field_names() { return ",transform"; }
  auto ramie_fields() {
    return [&](auto tie) { return tie(static_cast<M&>(*this), transform_); };
  }
  auto ramie_fields() const {
    return [&](auto tie) { return tie(static_cast<const M&>(*this), transform_); };
  }
  static auto ramie_fields_must_list_every_field() {
    return [](const auto& /*self*/) {};
  }

 private:
  Transform transform_;
};

/// Makes a transform of functions one of modules. `lift(transform)(module)` is a `Lifted` module, and
/// `lift(transform)(f)` a function like `f`, which may be a pointer to a method, and may change any module that it is
/// passed.
///
/// `transform` gets a function of the same arguments that changes none of them and gives `std::pair{result, Changes}`,
/// and must make one that gives such a pair too.
template <class Transform>
auto lift(Transform transform, SourceLocation where = {}) {
  return [transform = std::move(transform), where]<class Target>(Target target) {
    if constexpr (detail::Record<Target>)
      return Lifted<Target, Transform>(std::move(target), transform);
    else
      return detail::LiftedFunction<Target, Transform>{std::move(target), transform, where};
  };
}

}  // namespace ramie::nn
