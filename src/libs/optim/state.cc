#include "libs/optim/state.h"

namespace ramie::detail {

Array& slot(optim::State& state, std::string_view kind, const std::string& path) {
  const auto found = state.find(slot_name(kind, path));
  if (found == state.end())
    fail("the state has no {}; it was made by another optimiser, or for other parameters", slot_name(kind, path));
  return found->second;
}

Array& slot_for(optim::State& state, std::string_view kind, const NamedArrays::value_type& update) {
  Array& found = slot(state, kind, update.first);
  if (found.shape() != update.second.shape())
    fail("the state's {} is {}, but the gradient is {}", slot_name(kind, update.first), type_name(found),
         type_name(update.second));
  return found;
}

optim::State with_slots(optim::State state, std::string_view kind, const NamedArrays& params, double value) {
  for (const auto& [path, x] : params)
    state.emplace(slot_name(kind, path), full_like(widened(astype(x, x.dtype())), value));
  return state;
}

Array count_step(optim::State& state, const char* name) {
  Array& count = slot(state, name);
  return count += count < INT32_MAX;
}

const Array& param_for(const NamedArrays& params, const std::string& path, const char* needed_by) {
  if (params.empty()) fail("{} needs the parameters; pass them to update after the state", needed_by);
  return params.at(path);
}

}  // namespace ramie::detail
