#pragma once

#include <fmt/format.h>

#include <map>

#include "core/ir/program.h"
#include "plugins/gpu/render/dialect.h"

namespace ramie::detail::gpu {

/// Where the values of a chain are. A store goes to each place that a value has, and a load to the nearest.
class Memory {
 public:
  struct Place {
    std::string variable = {};  ///< It holds the one element that the thread is at.
    std::string shared = {};
    size_t row_bytes = 0;  ///< If not zero, the shared copy starts at the group's `first_row`.
    std::string global = {};
    bool is_replicated = false;  ///< The first group stores it for all.
  };

  std::string load(Var value, DType dtype, std::string_view index) const;
  /// A whole statement.
  std::string store(Var value, DType dtype, std::string_view index, std::string_view element) const;

  std::map<Var, Place> places;
};

}  // namespace ramie::detail::gpu
