#pragma once

#include "options.h"

namespace ramie::app {

/// Where a run is. A checkpoint has it, so that a resumed run goes on as if it had never stopped.
struct Progress {
  double share = 0, phase = 0;
  std::vector<double> from_time;
  int64_t training_rows = 0, validation_rows = 0;
  double mean_weight = 1;
  int64_t epoch = 0, batch = 0, steps = 0;
  double rate_factor = 1, best_loss = 1e300;
  int stale = 0;
  std::string best;
  double best_epochs = 0;
  int64_t final_epochs = 0;  ///< Not zero once they have begun. `epoch` then counts those.
  bool is_by_label = false, is_by_moment = true;
  double constant_loss = 1e300;  ///< On the validation rows, of always giving the training rows' share of positives.

  Order order() const { return {is_by_label, is_by_moment}; }
  Holdout holdout() const { return {share, phase, from_time.empty() ? std::nullopt : std::optional(from_time[0])}; }
};

std::string to_text(const Progress& progress);
Progress progress_from(const std::string& text);

/// All that decides the result, as far as it can be told quickly.
std::string fingerprint(const TrainOptions& options);
/// Throws, and names the difference, unless the options still have that fingerprint.
void require_unchanged(const TrainOptions& options, const std::string& earlier);

}  // namespace ramie::app
