#include "metrics.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace ramie::app {

void Metrics::add(double probability, bool label, double weight) {
  constexpr double kLeast = 1e-7;  // About what a float32 resolves near 1.
  constexpr double kLogits = 16.2;
  if (std::isnan(probability)) refuse(Exit::failure, "the model has diverged; train it with a lower --learning-rate");
  const double p = std::clamp(probability, kLeast, 1 - kLeast);
  ++rows_;
  weight_ += weight;
  loss_ -= weight * std::log(label ? p : 1 - p);
  predicted_ += weight * p;
  positive_ += weight * label;
  by_logit_[static_cast<size_t>((std::log(p / (1 - p)) / kLogits + 1) / 2 * static_cast<double>(by_logit_.size()))]
           [label] += weight;
  excess_by_tenth_[static_cast<size_t>(10 * p)] += weight * (p - label);
}

double Metrics::log_loss_of(double constant) const {
  return -positive_share() * std::log(constant) - (1 - positive_share()) * std::log1p(-constant);
}

double Metrics::auc() const {
  double below = 0;
  double pairs = 0;
  for (const auto [negative, positive] : by_logit_) {
    pairs += positive * (below + negative / 2);
    below += negative;
  }
  return pairs / (below * positive_);
}

double Metrics::calibration_error() const {
  double sum = 0;
  for (const double excess : excess_by_tenth_) sum += std::fabs(excess);
  return sum / weight_;
}

std::string Metrics::to_string() const {
  return fmt::format("AUC {:.4f}  log loss {:.4f}  calibration {:.3f}  calibration error {:.4f}", auc(), log_loss(),
                     calibration(), calibration_error());
}

std::string Metrics::to_json() const {
  return nlohmann::ordered_json{{"rows", rows_},
                                {"auc", auc()},
                                {"log_loss", log_loss()},
                                {"calibration", calibration()},
                                {"calibration_error", calibration_error()}}
      .dump();
}

}  // namespace ramie::app
