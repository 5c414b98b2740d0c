#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "ramie/buffer.h"
#include "ramie/detail/function_ref.h"
#include "ramie/ops/layout.h"

namespace ramie::backward {

/// Each list has an entry for each position of the result, or is empty.
struct Options {
  /// Which gradients to compute; by default, all.
  detail::SmallVector<bool, 4> required = {};
  /// Where to put them; by default, in new arrays.
  detail::SmallVector<std::optional<Buffer>, 4> out = {};
  /// By default, the current queue.
  std::optional<int> queue_id = {};
};

/// For each input that is an array or a buffer of floats: its gradient, the buffer that holds that, or nothing if it
/// was not required.
using Gradients = detail::SmallVector<std::optional<ArrayOrBuffer>, 4>;

enum class Gelu : bool { exact, tanh };

}  // namespace ramie::backward

namespace ramie::detail {

/// What a backward op is called with, after the gradient.
struct BackwardArguments {
  SmallVector<ArrayOrBuffer, 4> values;
  Axes fixed;  ///< The one argument, if any, that the program depends on.

  void add(ArrayOrBuffer value) { values.push_back(std::move(value)); }
  void add(const Axes& axes) { fixed = axes; }
  void add(std::int64_t number) { fixed = number; }
  void add(const Shape& shape) { fixed = shape; }
  void add(backward::Gelu kind) { fixed = static_cast<std::int64_t>(kind); }
};

/// The compiled derivatives of one forward function.
class BackwardCache {
 public:
  using Forward = FunctionRef<Array(const Arrays& values, const Axes& fixed)>;

  BackwardCache();
  ~BackwardCache();
  BackwardCache(const BackwardCache&) = delete;
  BackwardCache& operator=(const BackwardCache&) = delete;

  /// The values that are marked `constant` get no gradient, whatever they are.
  backward::Gradients call(const char* name, Forward forward, const ArrayOrBuffer& grad,
                           const BackwardArguments& arguments, std::span<const bool> constant,
                           const backward::Options& options, SourceLocation where) const;

 private:
  struct Traces;
  std::unique_ptr<Traces> traces_;
};

/// A parameter of an op in the table.
struct OpSlot {
  enum Kind : unsigned char { input, constant, fixed };

  const char* name;
  Kind kind = input;
  std::optional<double> fallback = {};  ///< NaN if it may be absent.
};

struct TableOp;
std::vector<const TableOp*> backward_table();
const TableOp& backward_op(std::string_view name);
const char* name_of(const TableOp& op);
std::span<const OpSlot> slots_of(const TableOp& op);
backward::Gradients call_backward(const TableOp& op, const ArrayOrBuffer& grad, BackwardArguments& arguments,
                                  const backward::Options& options, SourceLocation where);

template <std::size_t N>
struct OpName {
  constexpr OpName(const char (&given)[N]) { std::copy_n(given, N, text); }
  char text[N];
};

template <OpName Name, class... Parameters>
struct BackwardForm {
  backward::Gradients operator()(const ArrayOrBuffer& grad, Parameters... parameters,
                                 const backward::Options& options = {}, SourceLocation where = {}) const {
    static const TableOp& op = backward_op(Name.text);
    BackwardArguments arguments;
    (arguments.add(std::move(parameters)), ...);
    return call_backward(op, grad, arguments, options, where);
  }
};

/// The form with the parameters of `Form`, and those with one, two and so on of `Optional` after them.
template <class Form, class... Optional>
struct BackwardForms : Form {};
template <OpName Name, class... Parameters, class Next, class... Rest>
struct BackwardForms<BackwardForm<Name, Parameters...>, Next, Rest...>
    : BackwardForm<Name, Parameters...>, BackwardForms<BackwardForm<Name, Parameters..., Next>, Rest...> {
  using BackwardForm<Name, Parameters...>::operator();
  using BackwardForms<BackwardForm<Name, Parameters..., Next>, Rest...>::operator();
};

template <OpName Name, class... Optional>
using Unary = BackwardForms<BackwardForm<Name, ArrayOrBuffer>, Optional...>;
template <OpName Name, class... Optional>
using Binary = BackwardForms<BackwardForm<Name, ArrayOrBuffer, ArrayOrBuffer>, Optional...>;
template <OpName Name, class... Optional>
using Ternary = BackwardForms<BackwardForm<Name, ArrayOrBuffer, ArrayOrBuffer, ArrayOrBuffer>, Optional...>;

/// What `backward::of` returns, for a function of as many arrays as there are `Values`.
template <class F, class... Values>
class BackwardOf {
 public:
  explicit BackwardOf(F f) : state_(std::make_shared<State>(std::move(f))) {}

  backward::Gradients operator()(const ArrayOrBuffer& grad, const Values&... values,
                                 const backward::Options& options = {}, SourceLocation where = {}) const {
    const auto forward = [&](const Arrays& arrays, const Axes& /*none*/) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) -> Array {
        return state_->f(arrays[I]...);
      }(std::index_sequence_for<Values...>());
    };
    return state_->cache.call("backward::of", forward, grad, {{values...}}, {}, options, where);
  }

 private:
  struct State {
    explicit State(F function) : f(std::move(function)) {}
    F f;
    BackwardCache cache;
  };
  std::shared_ptr<State> state_;
};

/// Finds how many arrays `f` takes.
template <class... Values, class F>
auto backward_of(F f) {
  if constexpr (std::invocable<F&, std::conditional_t<true, const Array&, Values>...>) {
    return BackwardOf<F, Values...>(std::move(f));
  } else {
    static_assert(sizeof...(Values) < 16, "backward::of needs a function of arrays alone, and at most 16");
    if constexpr (sizeof...(Values) < 16) return backward_of<Values..., ArrayOrBuffer>(std::move(f));
  }
}

}  // namespace ramie::detail
