#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ramie/detail/function.h"
#include "ramie/nn/filter.h"
#include "ramie/optim/schedules.h"
#include "ramie/tree.h"

// Optimisers are chains of gradient transformations, as in Optax. They work on any tree, and of a module on the
// parameters that are not frozen.

namespace ramie::optim {

/// An optimiser's arrays, under names such as `1.0.mu.blocks.0.weight`. Its floats are float32 at least.
using State = NamedArrays;

class GradientTransformation {
 public:
  /// The two see trees as arrays by path. `params` is empty if the caller gave none.
  using Init = std::function<State(const NamedArrays& params)>;
  using Update = std::function<void(NamedArrays& updates, State& state, const NamedArrays& params)>;

  GradientTransformation(Init on_init, Update on_update) : state_{std::move(on_init), std::move(on_update)} {}

  template <class Params>
  State init(const Params& params, SourceLocation where = {}) const;

  /// The pair of the updates, a tree like the gradients, and the next state. Only some need the parameters.
  template <class Grads, class Params = std::tuple<>>
  std::pair<Grads, State> update(const Grads& grads, State state, const Params& params = {},
                                 SourceLocation where = {}) const;

 private:
  friend struct detail::Access;
  struct {
    Init init;
    Update update;
  } state_;
};

/// Chooses parameters: a filter, or a function of the path and the array.
class ParamMask {
 public:
  ParamMask(nn::Filter filter);
  template <std::predicate<const std::string&, const Array&> F>
  ParamMask(F f) : state_(std::move(f)) {}

 private:
  friend struct detail::Access;
  std::function<bool(const std::string& path, const Array& x)> state_;
};

/// Each in turn.
GradientTransformation chain(std::vector<GradientTransformation> stages);
/// `inner` on the chosen parameters. The updates of the others pass unchanged. It is an error if none is chosen.
GradientTransformation masked(const GradientTransformation& inner, const ParamMask& mask);
/// Averages the gradients of `every_k` calls and then applies `inner`. The calls between give zeros.
GradientTransformation multi_steps(GradientTransformation inner, std::int64_t every_k, SourceLocation where = {});
/// Skips a step whose gradients are not all finite, unless more than so many in a row were skipped.
GradientTransformation apply_if_finite(GradientTransformation inner, std::int64_t max_consecutive_errors);
/// For parameters stored in a half type: `inner` trains float32 copies in the state, which the parameters follow.
GradientTransformation with_master_weights(GradientTransformation inner);

}  // namespace ramie::optim

namespace ramie::detail {

optim::State init_optimizer(const optim::GradientTransformation& optimizer, const Tree& params, SourceLocation where);
Tree update_optimizer(const optim::GradientTransformation& optimizer, Tree grads, optim::State& state,
                      const Tree& params, SourceLocation where);
Tree apply_updates(Tree params, const Tree& updates, SourceLocation where);
Array global_norm(const Arrays& arrays);

}  // namespace ramie::detail

namespace ramie::optim {

template <class Params>
State GradientTransformation::init(const Params& params, SourceLocation where) const {
  return detail::init_optimizer(*this, detail::flatten(params), where);
}

template <class Grads, class Params>
std::pair<Grads, State> GradientTransformation::update(const Grads& grads, State state, const Params& params,
                                                       SourceLocation where) const {
  detail::Tree updates = detail::update_optimizer(*this, detail::flatten(grads), state, detail::flatten(params), where);
  return {detail::unflatten<Grads>(std::move(updates)), std::move(state)};
}

/// The parameters plus their updates, each in its own dtype. A variable that is frozen, or has no update, is kept.
template <class Params>
Params apply_updates(const Params& params, const Params& updates, SourceLocation where = {}) {
  return detail::unflatten<Params>(detail::apply_updates(detail::flatten(params), detail::flatten(updates), where));
}

/// The Euclidean norm of all a tree's elements.
template <class T>
Array global_norm(const T& tree) {
  return detail::global_norm(tree::leaves(tree));
}

}  // namespace ramie::optim
