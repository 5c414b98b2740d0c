#pragma once

#include "run_logs.h"

namespace ramie::app {

/// What training must know of its rows.
struct Survey {
  Holdout holdout;
  int64_t training_rows = 0, validation_rows = 0;
  double mean_weight = 1;
  double log_odds = 0;
  Order order = {};
};

/// Checks every row. It fills in the schema or, if that is an earlier model's, adds the new values to its vocabularies.
Survey survey(RunLogs& logs, const TrainOptions& options, Schema& schema);

}  // namespace ramie::app
