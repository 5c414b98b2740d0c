#pragma once

#include "libs/tabular/network.h"

namespace ramie::detail::tabular {

/// The planner's plan for all the devices, within what `--sharding` says.
embedding::Proposal plan_for(const Schema& schema, const TrainOptions& options, int64_t batch_size);

}  // namespace ramie::detail::tabular
