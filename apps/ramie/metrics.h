#pragma once

#include <array>
#include <vector>

#include "report.h"

namespace ramie::app {

/// How well probabilities fit labels, in memory that does not grow with their number.
class Metrics {
 public:
  void add(double probability, bool label, double weight);

  int64_t rows() const { return rows_; }
  /// NaN unless there are both labels.
  double auc() const;
  double log_loss() const { return loss_ / weight_; }
  double positive_share() const { return positive_ / weight_; }
  /// That of giving every row one probability.
  double log_loss_of(double constant) const;
  /// The mean probability over the share of positives: 1 at best.
  double calibration() const { return predicted_ / positive_; }
  /// The mean distance between the two within each tenth of the range of probabilities: 0 at best.
  double calibration_error() const;

  std::string to_string() const;
  std::string to_json() const;

 private:
  int64_t rows_ = 0;
  double weight_ = 0, loss_ = 0, predicted_ = 0, positive_ = 0;
  std::vector<std::array<double, 2>> by_logit_{1 << 17};
  std::array<double, 10> excess_by_tenth_{};
};

}  // namespace ramie::app
