#pragma once

#include <array>
#include <vector>

#include "libs/tabular/labels.h"
#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

/// How well predictions fit one label, in memory that does not grow with their number.
class Metrics {
 public:
  explicit Metrics(Label label = {}) : label_(std::move(label)), by_logit_(label_.is_number() ? 0 : 1 << 17) {}

  /// `target` is as `LabelReader` gives it.
  void add(double prediction, double target, double weight);

  const Label& label() const { return label_; }
  int64_t rows() const { return rows_; }
  /// The log loss or, for a number, half the squared error in spreads.
  double loss() const { return loss_ / weight_; }
  /// That of giving every row one output of a network.
  double loss_of_constant(double output) const;
  double loss_of_best_constant() const;
  /// NaN unless there are both classes.
  double auc() const;
  Evaluation::Figures figures() const;

  using Points = std::vector<std::array<double, 2>>;
  /// The shares of the negative and of the positive rows above some thresholds.
  Points roc() const;
  /// The mean probability and the share of positives, in each tenth of the rows.
  Points calibration() const;

 private:
  Label label_;
  int64_t rows_ = 0;
  double weight_ = 0, loss_ = 0, predicted_ = 0, targets_ = 0, squares_ = 0, distances_ = 0;
  std::vector<std::array<double, 2>> by_logit_;
  std::array<double, 10> excess_by_tenth_{};
};

/// Those of each label.
struct AllMetrics : std::vector<Metrics> {
  explicit AllMetrics(const std::vector<Label>& labels) : std::vector<Metrics>(labels.begin(), labels.end()) {}

  void add(std::span<const float> predictions, std::span<const float> targets, double weight);
  /// The sum over the labels that some row has.
  double loss() const;
  Evaluation evaluation() const;

  int64_t rows = 0;
};

/// On one line, without the number of rows.
std::string figures_as_text(const Evaluation& evaluation);

}  // namespace ramie::detail::tabular
