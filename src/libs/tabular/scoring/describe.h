#pragma once

#include "libs/tabular/schema.h"

namespace ramie::detail::tabular {

/// What it predicts, and a line for each column.
std::string describe(const Schema& schema);

}  // namespace ramie::detail::tabular
