#pragma once

#include "options.h"
#include "row_sample.h"

namespace ramie::app {

/// The header's columns that are features, with no roles yet.
Columns features_in(const Log& log, const TrainOptions& options);

/// Gives the columns their roles and the numbers their buckets and scales, unless the options say otherwise.
void infer_columns(Log& log, const RowSample& sample, const TrainOptions& options, Schema& schema);

}  // namespace ramie::app
