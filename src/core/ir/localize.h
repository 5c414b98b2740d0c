#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

/// The program as the body of a host region, where there is only one place: its moves go, and its host regions are
/// inlined. Throws if it has a device region.
ProgramPtr localized(const ProgramPtr& program);

}  // namespace ramie::detail
