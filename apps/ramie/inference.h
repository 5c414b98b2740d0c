#pragma once

#include "options.h"

// What can be told from a sample of a log's rows.

namespace ramie::app {

/// A fair sample of bounded size, in the order of the log.
struct Sample {
  explicit Sample(Log& log);

  std::vector<Record> records;
  int64_t rows = 0;  ///< Of the whole log.
};

/// The header's columns that are features, with no roles yet.
Columns features_in(const Log& log, const TrainOptions& options);

/// Gives the columns their roles and the numbers their buckets and scales, unless the options say otherwise.
void infer_columns(Log& log, const Sample& sample, const TrainOptions& options, Schema& schema);
/// Finds the label's two values, and which is the positive one.
void infer_labels(Log& log, const Sample& sample, const TrainOptions& options, Schema& schema);

Holdout choose_holdout(const Sample& sample, const TrainOptions& options, ExampleReader& reader);

/// Warns of each column that predicts the label almost perfectly by itself.
void warn_of_leaks(const Sample& sample, const Schema& schema, ExampleReader& reader);

}  // namespace ramie::app
