#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ramie/detail/function.h"
#include "ramie/view.h"

// Your own code as an operation, inside compiled programs too. It must be pure: a call may be repeated, merged with an
// equal one or dropped, and may run on any thread. An exception in it reaches whoever ran the program.

namespace ramie {

class Op;

/// The functions outlive the call that records them, so they must own what they capture. Each rule is written with
/// ordinary operations, and is given the op itself.
struct CustomOp {
  using List = std::vector<Array>;

  std::string name;
  /// Arrays or placeholders with the types of the results.
  std::function<List(const List& operands)> result_types;
  /// Writes every element of the results.
  std::function<void(std::span<const ConstView> operands, std::span<const View> results)> compute;

  /// The tangents of the results, which must be linear in those of the operands. It gives both modes.
  std::function<List(const Op& self, const List& operands, const List& results, const List& tangents)> jvp = {};
  /// Or else the cotangents of the operands, for reverse mode alone.
  std::function<List(const Op& self, const List& operands, const List& results, const List& cotangents)> vjp = {};
  /// The results for a batch, along a new first axis, as the `batched` operands are. Without it, `vmap` loops.
  std::function<List(const Op& self, const List& operands, const std::vector<bool>& batched)> batch = {};

  /// Whether `compute` allocates or locks, so that `Jitted::compile` should refuse it.
  bool allocates = false;
  /// Each call then runs once and in order, as printing does, and need have no results.
  bool has_effects = false;
};

/// A function from arrays to arrays, which every transform can take.
class Op {
 public:
  explicit Op(CustomOp definition, SourceLocation where = {});
  std::vector<Array> operator()(const std::vector<Array>& operands, SourceLocation where = {}) const;

 private:
  std::shared_ptr<const CustomOp> definition_;
};

/// What `vmap` does with a callback.
enum class VmapMethod : unsigned char {
  sequential,     ///< Calls it for each element.
  expand_dims,    ///< Calls it once, with a first axis of size 1 on the arguments that are not mapped.
  broadcast_all,  ///< Calls it once, with those repeated.
};

namespace detail {

Tree call_back(std::function<Tree(Tree)> f, const Tree& like, const Tree& arguments, VmapMethod method,
               bool has_effects, SourceLocation where);

template <class F, class Result>
auto callback_of(F f, const Result& like, VmapMethod method, bool has_effects, SourceLocation where) {
  return [f = std::make_shared<F>(std::move(f)), like = flatten(like), method, has_effects,
          where]<class... Args>(const Args&... args) {
    using Typed = Call<F, Args...>;
    const auto erased = [f](Tree arguments) { return Typed::erase(*f)(std::move(arguments)); };
    return unflatten<Result>(call_back(erased, like, Typed::flatten(args...), method, has_effects, where));
  };
}

}  // namespace detail

/// A function that calls `f` when the program runs, on arrays that have values. `like` is a tree of arrays or
/// placeholders with the types of `f`'s result. It has no derivative unless you give it one with `custom_jvp`.
template <class F, class Result>
auto pure_callback(F f, Result like, VmapMethod method = VmapMethod::sequential, SourceLocation where = {}) {
  return detail::callback_of(std::move(f), like, method, false, where);
}

/// The same for a function with effects, which is called once for each call, and in order. It may return nothing.
template <class F, class Result = std::tuple<>>
auto io_callback(F f, Result like = {}, SourceLocation where = {}) {
  return detail::callback_of(std::move(f), like, VmapMethod::sequential, true, where);
}

}  // namespace ramie
