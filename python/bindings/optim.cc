#include <nanobind/stl/map.h>
#include <ramie/optim.h>

#include "transforms.h"

namespace ramie::python {
namespace {

using namespace optim;
using Inner = const GradientTransformation&;
using Rate = const Schedule&;

void bind_schedules(nb::module_& m) {
  nb::class_<Schedule>(m, "Schedule", "A function from the count of steps to a value.")
      .def("__call__",
           [](Rate self, nb::handle count) { return released([&, step = to_array(count)] { return self(step); }); });
  m.def("schedule_from", [](nb::callable f) {
    return Schedule([call = from_callable<Array>(std::move(f))](A count) { return call(count); });
  });
  define(m, "constant_schedule", constant_schedule);
  define(m, "polynomial_schedule", polynomial_schedule);
  define(m, "cosine_decay_schedule", cosine_decay_schedule);
  define(
      m, "warmup_cosine_decay_schedule", +[](A first, A peak, A warmup, A decay, A last, At at) {
        return warmup_cosine_decay_schedule({first, peak, warmup, decay, last}, at);
      });
  define(
      m, "exponential_decay",
      +[](A first, const Operand& steps, double rate, A begin, bool staircase, const std::optional<Array>& last) {
        return exponential_decay(first, steps, rate, {begin, staircase, last});
      });
  define(m, "piecewise_constant_schedule", piecewise_constant_schedule);
  define(m, "join_schedules", join_schedules);
}

void bind_transformation(nb::module_& m) {
  nb::class_<GradientTransformation>(m, "Optimizer")
      .def("__init__", [](GradientTransformation* self, nb::callable init, nb::callable update) {
        auto step = from_callable<std::pair<NamedArrays, State>>(std::move(update));
        new (self) GradientTransformation(from_callable<State>(std::move(init)),
                                          [step](NamedArrays& updates, State& state, const NamedArrays& params) {
                                            std::tie(updates, state) = step(updates, state, params);
                                          });
      });
  define_transform(
      m, "init_optimizer",
      +[](At at, Inner optimizer, const Tree& params) { return detail::init_optimizer(optimizer, params, at); });
  m.def(
      "update_optimizer",
      [](Inner optimizer, nb::handle grads, const nb::dict& given, nb::handle params) {
        State state;
        for (const auto [name, x] : given) state.emplace(nb::cast<std::string>(name), to_array(x));
        const Tree updates = released([&, g = flatten(grads), p = flatten(params), at = user_line()] {
          return detail::update_optimizer(optimizer, g, state, p, at);
        });
        return nb::make_tuple(unflatten(updates), std::move(state));
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
  define_transform(
      m, "apply_updates",
      +[](At at, const Tree& params, const Tree& updates) { return detail::apply_updates(params, updates, at); });
  define_transform(m, "global_norm", +[](At /*at*/, const Tree& tree) { return detail::global_norm(tree.leaves); });

  nb::class_<ParamMask>(m, "ParamMask").def("__init__", [](ParamMask* self, nb::callable chooses) {
    new (self) ParamMask(from_callable<bool>(std::move(chooses)));
  });
  define(m, "chain", chain);
  define(m, "masked", masked);
  define(m, "multi_steps", multi_steps);
  define(m, "apply_if_finite", apply_if_finite);
  define(m, "with_master_weights", with_master_weights);
}

void bind_optimizers(nb::module_& m) {
  using Real = double;
  using Mask = const std::optional<ParamMask>&;
  using Momentum = std::optional<double>;
  define(m, "sgd", +[](Rate rate, Momentum momentum, bool nesterov) { return sgd(rate, {momentum, nesterov}); });
  define(m, "adam", +[](Rate rate, Real b1, Real b2, Real eps, Real root) { return adam(rate, {b1, b2, eps, root}); });
  define(m, "adagrad", +[](Rate rate, Real initial, Real eps) { return adagrad(rate, {initial, eps}); });
  define(
      m, "adamw", +[](Rate rate, Real b1, Real b2, Real eps, Real root, A decay, Mask mask) {
        return adamw(rate, {b1, b2, eps, root, decay, mask});
      });
  define(
      m, "lamb", +[](Rate rate, Real b1, Real b2, Real eps, Real root, A decay, Mask mask) {
        return lamb(rate, {b1, b2, eps, root, decay, mask});
      });
  define(
      m, "rmsprop",
      +[](Rate rate, Real decay, Real eps, Real initial, bool in_sqrt, bool centered, Momentum momentum,
          bool nesterov) { return rmsprop(rate, {decay, eps, initial, in_sqrt, centered}, {momentum, nesterov}); });
}

}  // namespace

void bind_optim(nb::module_& m) {
  bind_optimizers(m);
  bind_schedules(m);
  bind_transformation(m);
  define(m, "set_to_zero", set_to_zero);
  define(m, "scale", scale);
  define(m, "scale_by_learning_rate", scale_by_learning_rate);
  define(m, "clip_updates", optim::clip);
  define(m, "clip_by_global_norm", clip_by_global_norm);
  define(m, "add_decayed_weights", add_decayed_weights);
  define(m, "momentum", optim::trace);
  define(m, "scale_by_trust_ratio", scale_by_trust_ratio);
  define(
      m, "scale_by_adam",
      +[](double b1, double b2, double eps, double root) { return scale_by_adam({b1, b2, eps, root}); });
  define(m, "scale_by_rss", +[](double initial, double eps) { return scale_by_rss({initial, eps}); });
  define(
      m, "scale_by_rms", +[](double decay, double eps, double initial, bool in_sqrt, bool centered) {
        return scale_by_rms({decay, eps, initial, in_sqrt, centered});
      });
}

}  // namespace ramie::python
