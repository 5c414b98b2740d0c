#pragma once

#include "options.h"
#include "row_sample.h"

namespace ramie::app {

/// Finds the label's two values, and which is the positive one.
void infer_labels(Log& log, const RowSample& sample, const TrainOptions& options, Schema& schema);

/// Warns of each column that predicts the label almost perfectly by itself.
void warn_of_leaks(const RowSample& sample, const Schema& schema, ExampleReader& reader);

}  // namespace ramie::app
