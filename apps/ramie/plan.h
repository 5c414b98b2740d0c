#pragma once

#include "options.h"

namespace ramie::app {

/// The planner's plan for all the devices, within what `--sharding` says.
embedding::Proposal plan_for(const Schema& schema, const TrainOptions& options, int64_t batch_size);

}  // namespace ramie::app
