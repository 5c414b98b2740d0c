#pragma once

#include "core/ops/promotion.h"
#include "ramie/optim/transformation.h"

// How transformations keep their arrays in the one flat state.

namespace ramie::detail {

inline std::string slot_name(std::string_view kind, const std::string& path) {
  return path.empty() ? std::string(kind) : fmt::format("{}.{}", kind, path);
}

/// Throws if it is not there.
Array& slot(optim::State& state, std::string_view kind, const std::string& path = "");
/// The same for one with the shape of an update.
Array& slot_for(optim::State& state, std::string_view kind, const NamedArrays::value_type& update);
/// Adds a slot for each parameter.
optim::State with_slots(optim::State state, std::string_view kind, const NamedArrays& params, double value = 0);
inline optim::State counter(const char* name = "count") { return {{name, zeros({}, int32)}}; }
/// Counts a step, short of overflow, and gives the new count.
Array count_step(optim::State& state, const char* name = "count");

/// The parameter that an update is for. Throws if the caller gave none.
const Array& param_for(const NamedArrays& params, const std::string& path, const char* needed_by);

}  // namespace ramie::detail
