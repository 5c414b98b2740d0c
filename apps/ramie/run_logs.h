#pragma once

#include "options.h"

namespace ramie::app {

/// The files of a run, with the model's columns chosen.
struct RunLogs {
  /// The schema is empty, or an earlier model's. What it or the options leave open is settled from the other, and from
  /// the headers.
  RunLogs(TrainOptions& options, Schema& schema);

  Log training;
  std::optional<Log> validation;
};

}  // namespace ramie::app
