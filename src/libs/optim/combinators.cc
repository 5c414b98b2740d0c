#include "libs/optim/state.h"

// The transformations that are made of others.

namespace ramie::optim {

using namespace detail;

namespace {

constexpr std::string_view kInner = "inner";

void nest(State& state, std::string_view name, const State& inner) {
  for (const auto& [key, x] : inner) state.insert_or_assign(slot_name(name, key), x);
}

/// The part of the state that is under a name.
State nested(const State& state, std::string_view name) {
  const std::string prefix = std::string(name) + ".";
  State inner;
  if (const auto whole = state.find(std::string(name)); whole != state.end()) inner.emplace("", whole->second);
  for (auto entry = state.lower_bound(prefix); entry != state.end() && entry->first.starts_with(prefix); ++entry)
    inner.emplace_hint(inner.end(), entry->first.substr(prefix.size()), entry->second);
  return inner;
}

State with_inner(State state, const GradientTransformation& inner, const NamedArrays& params) {
  nest(state, kInner, Access::state(inner).init(params));
  return state;
}

/// Applies `inner` if the scalar `wanted` holds. Otherwise its state stays, and the updates are zeros.
void update_if(const Array& wanted, const GradientTransformation& inner, NamedArrays& updates, State& state,
               const NamedArrays& params) {
  const State before = nested(state, kInner);
  State after = before;
  Access::state(inner).update(updates, after, params);
  for (auto& [key, x] : after) x = where(wanted, x, before.at(key));
  for (auto& [path, x] : updates) x = where(wanted, x, 0);
  nest(state, kInner, after);
}

}  // namespace

ParamMask::ParamMask(nn::Filter filter)
    : state_([filter = std::move(filter)](const std::string& path, const Array& /*x*/) {
        return filter.matches(nn::Role::param, "params", path);
      }) {}

GradientTransformation chain(std::vector<GradientTransformation> stages) {
  const auto all = std::make_shared<const std::vector<GradientTransformation>>(std::move(stages));
  return {[all](const NamedArrays& params) {
            State state;
            for (size_t i = 0; i < all->size(); ++i)
              nest(state, std::to_string(i), Access::state((*all)[i]).init(params));
            return state;
          },
          [all](NamedArrays& updates, State& state, const NamedArrays& params) {
            for (size_t i = 0; i < all->size(); ++i) {
              State own = nested(state, std::to_string(i));
              Access::state((*all)[i]).update(updates, own, params);
              nest(state, std::to_string(i), own);
            }
          }};
}

GradientTransformation masked(const GradientTransformation& inner, const ParamMask& mask) {
  const auto chosen = [chooses = Access::state(mask)](NamedArrays arrays) {
    std::erase_if(arrays, [&](const auto& entry) { return !chooses(entry.first, entry.second); });
    return arrays;
  };
  return {
      [chosen, init = Access::state(inner).init](const NamedArrays& params) {
        const NamedArrays own = chosen(params);
        if (own.empty() && !params.empty())
          fail("a mask chooses none of the parameters, whose paths are like {}", params.begin()->first);
        return init(own);
      },
      [chosen, update = Access::state(inner).update](NamedArrays& updates, State& state, const NamedArrays& params) {
        NamedArrays own = chosen(params.empty() ? updates : params);
        const NamedArrays own_params = params.empty() ? params : own;
        for (auto& [path, x] : own) x = updates.at(path);
        update(own, state, own_params);
        for (const auto& [path, x] : own) updates.insert_or_assign(path, x);
      }};
}

GradientTransformation multi_steps(GradientTransformation inner, int64_t every_k, SourceLocation where) {
  const Scope scope("multi_steps", where);
  if (every_k < 1) fail("needs at least one step, not {}", every_k);
  return {[=](const NamedArrays& params) {
            return with_inner(with_slots(counter("mini_step"), "mean", params), inner, params);
          },
          [=](NamedArrays& updates, State& state, const NamedArrays& params) {
            const Array count = count_step(state, "mini_step");
            const Array is_last = count >= every_k;
            for (auto& update : updates) {
              Array& mean = slot_for(state, "mean", update);
              update.second = mean + (update.second - mean) / count;
              mean = ramie::where(is_last, 0, update.second);
            }
            slot(state, "mini_step") = ramie::where(is_last, 0, count);
            update_if(is_last, inner, updates, state, params);
          }};
}

GradientTransformation apply_if_finite(GradientTransformation inner, int64_t max_consecutive_errors) {
  return {[=](const NamedArrays& params) { return with_inner(counter("notfinite_count"), inner, params); },
          [=](NamedArrays& updates, State& state, const NamedArrays& params) {
            Array finite = true;
            for (const auto& [path, x] : updates) finite = finite & all(isfinite(x));
            const Array errors = where(finite, 0, count_step(state, "notfinite_count"));
            slot(state, "notfinite_count") = errors;
            update_if(finite | (errors > max_consecutive_errors), inner, updates, state, params);
          }};
}

GradientTransformation with_master_weights(GradientTransformation inner) {
  return {[=](NamedArrays params) {
            for (auto& [path, x] : params) x = widened(x);
            State state = with_inner({}, inner, params);
            nest(state, "master", params);
            return state;
          },
          [=](NamedArrays& updates, State& state, const NamedArrays& params) {
            NamedArrays masters;
            for (const auto& update : updates) masters.emplace(update.first, slot_for(state, "master", update));
            State own = nested(state, kInner);
            Access::state(inner).update(updates, own, masters);
            nest(state, kInner, own);
            for (auto& [path, x] : updates)
              x = (slot(state, "master", path) += x) - param_for(params, path, "with_master_weights");
          }};
}

}  // namespace ramie::optim
