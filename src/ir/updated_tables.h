#pragma once

#include "ir/program.h"

namespace ramie::detail {

/// The inputs that are embedding tables which the program updates in place. Throws if it uses any again afterwards, for
/// which it would need a copy.
Mask updated_tables(const Program& program);

}  // namespace ramie::detail
