#pragma once

#include "libs/io/file.h"

namespace ramie::detail {

/// Calls `visit(name, contents)` for each member of a zip archive, stored or deflated. Throws if it is damaged.
void for_each_member(const InputFile& archive, FunctionRef<void(std::string, std::string)> visit);

}  // namespace ramie::detail
