#include "ramie/optim/transformation.h"

#include "core/ops/scaling.h"
#include "core/tracing/slots.h"
#include "libs/optim/state.h"

namespace ramie::detail {

optim::State init_optimizer(const optim::GradientTransformation& optimizer, const Tree& params, SourceLocation where) {
  const Scope scope("optim::init", where);
  const NamedArrays named = by_path(trainable_part(params));
  for (const auto& [path, x] : named) {
    if (!is_floating(x.dtype()))
      fail("parameters must be floats, but {} is {}", path.empty() ? "this" : path, type_name(x));
  }
  return Access::state(optimizer).init(named);
}

Tree update_optimizer(const optim::GradientTransformation& optimizer, Tree grads, optim::State& state,
                      const Tree& params, SourceLocation where) {
  const Scope scope("optim::update", where);
  grads = trainable_part(grads);
  NamedArrays updates = by_path(grads);
  const NamedArrays all = by_path(params);
  NamedArrays matching;
  for (auto& [path, g] : updates) {
    g = widened(as_floating(g));
    if (all.empty()) continue;
    if (!all.contains(path) || all.at(path).shape() != g.shape())
      fail("the gradient at {} is {}, but there is no such parameter", path, type_name(g));
    matching.emplace(path, all.at(path));
  }
  Access::state(optimizer).update(updates, state, matching);
  for (size_t i = 0; const std::string& path : grads.structure.paths()) {
    if (!updates.contains(path)) fail("the transformation gave no update for {}", path);
    grads.leaves[i++] = updates.at(path);
  }
  return grads;
}

Tree apply_updates(Tree params, const Tree& updates, SourceLocation where) {
  const Scope scope("apply_updates", where);
  match_leaves(params.structure, updates.structure);
  Slots slots = slots_of(params);
  for (auto slot = slots.begin(); const Slot& update : slots_of(updates)) {
    Slot& param = *slot++;
    if (!param.trainable() || !update.value.defined()) continue;
    if (!param.value.defined() || param.value.shape() != update.value.shape())
      fail("the update at {} is {}, but there is no such parameter", path_of(param, params.structure),
           type_name(update.value));
    param.value = promote_to(param.value + update.value, weak_dtype(param.value));
  }
  return refilled(params.structure, slots);
}

Array global_norm(const Arrays& arrays) {
  Arrays parts;
  Array greatest = 0.0;
  for (const Array& x : arrays) {
    parts.push_back(is_handle(x) ? type_of(x).resource->norm(x) : widened(as_floating(x)));
    greatest = maximum(greatest, reshape(greatest_size(parts.back(), {}), {}));
  }
  const Array scale = scale_for_squares(greatest);
  Array squares = 0.0;
  for (const Array& x : parts) squares += sum(square(x / scale));
  return sqrt(squares) * scale;
}

}  // namespace ramie::detail
