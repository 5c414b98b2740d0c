#pragma once

#include "libs/tabular/training/run_logs.h"

namespace ramie::detail::tabular {

/// What training must know of its rows.
struct Survey {
  Holdout holdout;
  int64_t training_rows = 0, validation_rows = 0;  ///< For a two-tower model, the positive ones.
  double mean_weight = 1;
  double mean_ids = 0;                 ///< In a row.
  std::vector<double> constants = {};  ///< The best output for each label that is the same for all rows.
  Order order = {};
};

/// Checks every row. It fills in the schema or, if that is an earlier model's, adds the new values to its vocabularies.
Survey survey(RunLogs& logs, const TrainOptions& options, Schema& schema);

}  // namespace ramie::detail::tabular
