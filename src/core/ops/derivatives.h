#pragma once

#include "core/ops/promotion.h"
#include "ramie/custom_derivatives.h"

namespace ramie::detail {

/// A function for a transform to call, in which errors and nodes still name the user's line.
auto as_library_code(const auto& f) {
  return [f](const auto&... arguments) -> decltype(f(arguments...)) {
    const Scope scope(Scope::current_name(), Scope::current_location());
    return f(arguments...);
  };
}

auto with_derivative(const auto& f, const auto& rule) { return custom_jvp(as_library_code(f), as_library_code(rule)); }

}  // namespace ramie::detail
