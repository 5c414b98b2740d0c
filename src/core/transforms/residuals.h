#pragma once

#include "core/transforms/program_transforms.h"
#include "ramie/memory_report.h"

namespace ramie::detail {

/// Each residual, with where it comes from. `inputs` names those of the known half.
std::vector<StoredValue> describe_residuals(const Split& halves, const std::vector<std::string>& inputs);

}  // namespace ramie::detail
