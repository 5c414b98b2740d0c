#pragma once

#include "ramie/memory_report.h"
#include "transforms/program_transforms.h"

namespace ramie::detail {

/// Each residual, with where it comes from. `inputs` names those of the known half.
std::vector<StoredValue> describe_residuals(const Split& halves, const std::vector<std::string>& inputs);

}  // namespace ramie::detail
