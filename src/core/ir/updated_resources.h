#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

/// The inputs that are resources which the program updates in place. Throws if it uses any again afterwards, for which
/// it would need a copy.
Mask updated_resources(const Program& program);

}  // namespace ramie::detail
