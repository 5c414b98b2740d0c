#pragma once

#include "libs/tabular/training/run_logs.h"

namespace ramie::detail::tabular {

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
  double constant_loss = 1e300;                   ///< On the validation rows, of always giving the training rows' mean.
  size_t window = 1 << 18;                        ///< The rows among which they are shuffled.
  double taste = 0, half_life = 0;                ///< The best `Blend`.
  std::vector<std::array<double, 2>> curve = {};  ///< The epochs and the loss of each validation.

  Order order() const { return {is_by_label, is_by_moment}; }
  Holdout holdout() const { return {share, phase, from_time.empty() ? std::nullopt : std::optional(from_time[0])}; }
};

std::string to_text(const Progress& progress);
Progress progress_from(const std::string& text);

/// All that decides the result, as far as it can be told quickly.
std::string fingerprint(const TrainOptions& options, const RunLogs& logs);
/// Throws, and names the difference, unless two fingerprints agree.
void require_unchanged(const std::string& present, const std::string& earlier);

}  // namespace ramie::detail::tabular
