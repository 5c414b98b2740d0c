#pragma once

#include <string>

#include "ramie/array.h"

namespace ramie::detail {

/// One whole table, as a lookup of all its rows.
Array traced_weights(const Array& handle, const std::string& table, SourceLocation where);

}  // namespace ramie::detail
