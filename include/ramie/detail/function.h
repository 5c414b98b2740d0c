#pragma once

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ramie/array.h"
#include "ramie/detail/flatten.h"
#include "ramie/detail/function_ref.h"

// The bridge from typed C++ functions to the type-erased layer, whose functions take and return trees.

namespace ramie::detail {

/// A tree of any type.
struct Tree {
  Structure structure;
  Arrays leaves;

  static Tree leaf(Array x) { return {Structure::leaf(), {std::move(x)}}; }
  static Tree sequence(const std::vector<Tree>& children);
  std::vector<Tree> children() const;
};

/// A user's function: from a sequence of arguments to a result.
using Function = FunctionRef<Tree(Tree)>;

/// Adds a subtree. The arrays of an rvalue are moved out of it.
template <class T>
void append(Tree& tree, T&& value) {
  walk(
      static_cast<std::conditional_t<std::is_lvalue_reference_v<T>, const std::remove_reference_t<T>&, T&>>(value),
      [&](auto& leaf) {
        if constexpr (std::is_lvalue_reference_v<T>)
          tree.leaves.push_back(leaf);
        else
          tree.leaves.push_back(std::move(leaf));
      },
      [&](const auto& /*part*/, const auto& make_node) { tree.structure.nodes.push_back(make_node()); });
}

template <class T>
Tree flatten(T&& value) {
  Tree tree;
  append(tree, std::forward<T>(value));
  return tree;
}

template <class T>
T unflatten(Tree&& tree) {
  if constexpr (!std::is_void_v<T>) {
    const Structure::Node* nodes = tree.structure.nodes.data();
    Array* leaves = tree.leaves.data();
    return rebuild<T>(nodes, leaves);
  }
}

/// The type under which a value crosses a transform when no parameter says: numbers are traced.
template <class T, class Plain = std::decay_t<T>>
using Natural = std::conditional_t<std::same_as<Plain, Operand> || ReadsAsArray<Plain> || Complex<Plain> ||
                                       EigenValue<Plain> || (Number<Plain> && !std::same_as<Plain, bool>),
                                   Array, std::conditional_t<std::same_as<Plain, char*>, const char*, Plain>>;

/// Whether it is a matrix of Eigen's, or a struct with one.
template <class T>
constexpr bool has_matrices() {
  if constexpr (Record<T>) {
    return []<class... Field>(std::tuple<Field&...>*) {
      return (has_matrices<std::remove_const_t<Field>>() || ...);
    }(static_cast<decltype(tree::Fields<T>::of(std::declval<T&>()))*>(nullptr));
  } else {
    return EigenValue<T>;
  }
}

/// The same for an argument. What is templated on its scalar gets `Array` for that.
template <class T>
struct TracedAs : std::type_identity<Natural<T>> {};
template <EigenValue T>
struct TracedAs<T> : std::type_identity<typename EigenLeaf<T>::Traced> {};
template <template <class> class Struct, std::floating_point Scalar>
  requires(Record<Struct<Scalar>> && has_matrices<Struct<Scalar>>())
struct TracedAs<Struct<Scalar>> : std::type_identity<Struct<Array>> {};

/// A matrix is one array of any shape until a function is given it, since `vmap` and Jacobians add axes.
template <class T>
using Unshaped = std::conditional_t<EigenValue<T>, Array, T>;

template <class Result, class... Parameters>
std::tuple<std::decay_t<Parameters>...>* parameters_of(std::function<Result(Parameters...)>*);

/// The parameter types of a callable as a tuple, which is empty if it is generic or overloaded.
template <class F>
struct Signature {
  using Parameters = std::tuple<>;
};
template <class F>
  requires requires { typename F::Parameters; }
struct Signature<F> {
  using Parameters = typename F::Parameters;
};
template <class F>
  requires(
      !requires { typename F::Parameters; } && requires(F f) { std::function{std::move(f)}; })
struct Signature<F> {
  using Erased = decltype(std::function{std::declval<F>()});
  using Parameters = std::remove_pointer_t<decltype(parameters_of(std::declval<Erased*>()))>;
};

template <class Result, class Class, class... P>
struct Signature<Result (Class::*)(P...)> {
  using Parameters = std::tuple<Class, std::decay_t<P>...>;
};
template <class Result, class Class, class... P>
struct Signature<Result (Class::*)(P...) const> : Signature<Result (Class::*)(P...)> {};

template <class F, std::size_t I, class Arg>
auto parameter_type() {
  using Declared = typename Signature<std::decay_t<F>>::Parameters;
  if constexpr (I >= std::tuple_size_v<Declared>)
    return std::type_identity<typename TracedAs<std::decay_t<Arg>>::type>();
  else if constexpr (std::same_as<std::tuple_element_t<I, Declared>, Operand>)
    return std::type_identity<Array>();
  else
    return std::type_identity<std::tuple_element_t<I, Declared>>();
}

/// The type as which F takes its I-th argument.
template <class F, std::size_t I, class Arg>
using Parameter = typename decltype(parameter_type<F, I, Arg>())::type;

/// `value` as a T, with no copy if it is one.
template <class T, class Value>
decltype(auto) pass_as(Value&& value) {
  using From = std::remove_cvref_t<Value>;
  if constexpr (std::same_as<T, From>) {
    return std::forward<Value>(value);
  } else if constexpr (EigenValue<From>) {
    return [&]() -> T { return EigenLeaf<From>::to_array(value); }();
  } else if constexpr (Record<T> && Record<From> && !std::convertible_to<Value, T>) {
    static_assert(std::string_view(tree::Fields<T>::names) == tree::Fields<From>::names, "the structs differ");
    T result{};
    const auto assign = []<class Field>(Field& field, const auto& source) {
      if constexpr (Number<Field> && std::same_as<decltype(source), const Array&>)
        require_untraced(source), field = source.template item<Field>();
      else
        field = pass_as<Field>(source);
    };
    const auto assign_all = [&](auto&... fields) {
      std::apply([&](const auto&... sources) { (assign(fields, sources), ...); }, tree::Fields<From>::of(value));
    };
    std::apply(assign_all, tree::Fields<T>::of(result));
    return result;
  } else {
    return [&]() -> T { return std::forward<Value>(value); }();
  }
}

inline constexpr std::size_t kMostPaths = 64;
/// `f(arguments)`, with a `cond` for each `if` in it on a traced value.
Tree trace_branches(Function f, const Tree& arguments, std::size_t max_paths = kMostPaths,
                    SourceLocation where = {nullptr, 0});

/// A call of F with these parameter types.
template <class F, class... P>
struct TypedCall {
  static_assert(std::is_invocable_v<F&, P...>,
                "the function cannot be called with these arguments: check their number and their types");

  using Arguments = std::tuple<P...>;
  using Result = Natural<std::invoke_result_t<F&, P...>>;

  template <class... Args>
  static Tree flatten(Args&&... args) {
    Tree tree;
    tree.structure.nodes.push_back({Structure::Kind::sequence, sizeof...(P)});
    (append(tree, pass_as<Unshaped<P>>(std::forward<Args>(args))), ...);
    return tree;
  }

  /// `f` as a `Function`.
  static auto erase(F& f) {
    const auto erased = [&f](Tree arguments) -> Tree {
      if constexpr (std::is_void_v<Result>) {
        std::apply(f, unflatten<Arguments>(std::move(arguments)));
        return Tree::sequence({});
      } else {
        return detail::flatten(pass_as<Result>(std::apply(f, unflatten<Arguments>(std::move(arguments)))));
      }
    };
    // Code that is written for Eigen's scalars branches on them.
    if constexpr ((has_matrices<P>() || ...))
      return [erased](Tree arguments) { return trace_branches(erased, arguments); };
    else
      return erased;
  }
};

template <class F, class... Args, std::size_t... I>
TypedCall<F, Parameter<F, I, Args>...> typed_call(std::index_sequence<I...>);

/// The call of F with arguments of these types.
template <class F, class... Args>
using Call = decltype(typed_call<std::remove_reference_t<F>, Args...>(std::index_sequence_for<Args...>()));

/// `f` under a transform that keeps its types. `transform(function, arguments)` is that, on the type-erased layer.
template <class F, class Transform>
struct Transformed {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  Transform transform;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    return unflatten<typename Typed::Result>(transform(Typed::erase(f), Typed::flatten(args...)));
  }
};

template <class F, class Transform>
Transformed<F, Transform> transformed(F f, Transform transform) {
  return {std::move(f), std::move(transform)};
}

}  // namespace ramie::detail
