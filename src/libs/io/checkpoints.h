#pragma once

#include "ramie/detail/function.h"

namespace ramie::detail {

/// Throws for a part of a module that its filter has left empty.
void require_something_to_save(const Tree& tree);

}  // namespace ramie::detail
