#pragma once

#include <set>
#include <string>
#include <vector>

#include "ramie/detail/structure.h"

namespace ramie::detail {

/// Any text as a name for a field that is valid in C and C++, and that no common header has a macro for.
std::string identifier_for(std::string_view text);

/// The same for a function, which must not be one of the C library's either.
std::string function_name_for(std::string_view text);

/// A distinct name for each leaf: its path or, where that has no key or is not the only one, `prefix` with its
/// position.
std::vector<std::string> field_names(const Structure& tree, std::string_view prefix, std::set<std::string> taken = {});

}  // namespace ramie::detail
