#pragma once

#include <string_view>
#include <vector>

#include "ramie/array.h"

// Effects that work on traced values too. They happen when the program runs, once and in order.

namespace ramie::debug {

/// Prints a line, with one of the values in place of each `{}`. Write `{{` and `}}` for braces.
void print(std::string_view format, const std::vector<Array>& values = {}, SourceLocation where = {});

/// Throws an `Error` with that text unless every element of `condition` holds.
void check(const Operand& condition, std::string_view format, const std::vector<Array>& values = {});

}  // namespace ramie::debug
