#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "ramie/error.h"

/// Process-wide settings. Each starts from the environment variable `RAMIE_<NAME>`; docs/guide.md lists them.
namespace ramie::config {

using Value = std::variant<bool, std::int64_t, std::string>;

/// Changes a setting, such as `update("enable_x64", true)`. JAX's prefix `jax_` is accepted.
void update(std::string_view name, const Value& value, SourceLocation where = {});

/// The current value of a setting.
Value read(std::string_view name, SourceLocation where = {});

}  // namespace ramie::config
