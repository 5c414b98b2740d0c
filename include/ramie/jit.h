#pragma once

#include <memory>
#include <string>
#include <utility>

#include "ramie/compiled.h"
#include "ramie/detail/function.h"
#include "ramie/memory_report.h"

namespace ramie {

struct JitOptions {
  /// The arguments that a call consumes: their memory is reused, and every handle to them dies.
  Shape donate_argnums = {};
};

namespace detail {

/// The traces of one jitted function.
class JitCache {
 public:
  JitCache();
  ~JitCache();
  JitCache(const JitCache&) = delete;
  JitCache& operator=(const JitCache&) = delete;

  /// A leaf of `arguments` that is the only handle to its memory may be overwritten, but not if the call throws.
  Tree call(Function f, Tree& arguments, const JitOptions& options, SourceLocation where);
  std::string traced_text(Function f, Tree arguments, SourceLocation where);
  std::string compiled_text(Function f, Tree arguments, SourceLocation where);
  MemoryReport memory(Function f, Tree arguments, SourceLocation where);
  Compiled compile(Function f, Tree arguments, const CompileOptions& options, SourceLocation where);

 private:
  class Traces;
  std::unique_ptr<Traces> traces_;
};

Tree eval_shape(Function f, Tree arguments, SourceLocation where);

template <class F, class... Args, std::size_t... I>
TypedCall<F, std::conditional_t<std::same_as<std::decay_t<Args>, Buffer>, Buffer, Parameter<F, I, Args>>...> jit_call(
    std::index_sequence<I...>);

/// As `Call`, but a buffer stays one whatever the parameter, and so is not copied.
template <class F, class... Args>
using JitCall = decltype(jit_call<F, Args...>(std::index_sequence_for<Args...>()));

}  // namespace detail

/// What `jit` returns. Copies share one function and its traces. Calls are thread-safe.
template <class F>
class Jitted {
 public:
  using Parameters = typename detail::Signature<F>::Parameters;

  /// An rvalue that is the only handle to its array is donated: the results may reuse its memory.
  template <class... Args>
  auto operator()(Args&&... args) const {
    using Typed = detail::JitCall<F, Args...>;
    detail::Tree arguments = Typed::flatten(std::forward<Args>(args)...);
    try {
      return detail::unflatten<typename Typed::Result>(
          state_->cache.call(Typed::erase(state_->f), arguments, state_->options, state_->where));
    } catch (...) {
      [&, parts = arguments.children()]<std::size_t... I>(std::index_sequence<I...>) {
        (give_back<std::tuple_element_t<I, typename Typed::Arguments>, Args>(args, parts[I]), ...);
      }(std::index_sequence_for<Args...>());
      throw;
    }
  }

  /// The program that these arguments trace to, as text.
  template <class... Args>
  std::string traced_text(const Args&... args) const {
    using Typed = detail::JitCall<F, Args...>;
    return state_->cache.traced_text(Typed::erase(state_->f), Typed::flatten(args...), state_->where);
  }

  /// The kernels and steps that it compiles to, as text.
  template <class... Args>
  std::string compiled_text(const Args&... args) const {
    using Typed = detail::JitCall<F, Args...>;
    return state_->cache.compiled_text(Typed::erase(state_->f), Typed::flatten(args...), state_->where);
  }

  /// The memory that a call with such arguments will take. It is compiled, but not run.
  template <class... Args>
  MemoryReport memory(const Args&... args) const {
    using Typed = detail::JitCall<F, Args...>;
    return state_->cache.memory(Typed::erase(state_->f), Typed::flatten(args...), state_->where);
  }

  /// A handle for calls with arguments of these types, which may be placeholders. Nothing is run.
  template <class... Args>
  Compiled compile(const Args&... args) const {
    return compile(CompileOptions(), args...);
  }
  template <class... Args>
  Compiled compile(const CompileOptions& options, const Args&... args) const {
    using Typed = detail::JitCall<F, Args...>;
    return state_->cache.compile(Typed::erase(state_->f), Typed::flatten(args...), options, state_->where);
  }

 private:
  friend struct detail::Access;
  Jitted(F f, JitOptions options, SourceLocation where)
      : state_(std::make_shared<State>(std::move(f), std::move(options), where)) {}

  struct State {
    State(F function, JitOptions given, SourceLocation line)
        : f(std::move(function)), options(std::move(given)), where(line) {}
    F f;
    JitOptions options;
    SourceLocation where;
    detail::JitCache cache;
  };

  /// A call that fails leaves an argument that was moved in as it was.
  template <class Parameter, class Arg>
  static void give_back(std::remove_reference_t<Arg>& arg, const detail::Tree& taken) {
    if constexpr (std::same_as<Parameter, Arg>) {
      const Array* leaf = taken.leaves.data();
      detail::for_each_leaf(arg, [&](Array& moved) { moved = *leaf++; });
    }
  }

  std::shared_ptr<State> state_;
};

/// `f`, traced once for each combination of argument types and static values, and compiled to native code.
template <class F>
Jitted<F> jit(F f, JitOptions options = {}, SourceLocation where = {}) {
  return detail::Access::make<Jitted<F>>(std::move(f), std::move(options), where);
}

/// An array with a shape and a dtype but no elements, for `eval_shape`, `saved_residuals` and the methods of `Jitted`.
Array placeholder(const Shape& shape, DType dtype, SourceLocation where = {});

/// What `f(args...)` would return, with placeholders for its arrays. Nothing is computed or allocated.
template <class F, class... Args>
auto eval_shape(F f, const Args&... args) {
  using Typed = detail::JitCall<F, Args...>;
  return detail::unflatten<typename Typed::Result>(
      detail::eval_shape(Typed::erase(f), Typed::flatten(args...), {nullptr, 0}));
}

}  // namespace ramie
