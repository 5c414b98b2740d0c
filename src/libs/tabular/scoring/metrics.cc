#include "libs/tabular/scoring/metrics.h"

#include <fmt/ranges.h>
#include <cmath>
#include <nlohmann/json.hpp>

namespace ramie::detail::tabular {

constexpr double kLogits = 16.2;

void Metrics::add(double prediction, double target, double weight) {
  constexpr double kLeast = 1e-7;  // About what a float32 resolves near 1.
  if (!std::isfinite(prediction)) refuse<Error>("the model has diverged; train it with a lower --learning-rate");
  if (std::isnan(target)) return;
  ++rows_;
  weight_ += weight;
  targets_ += weight * target;
  if (label_.is_number()) {
    const double error = (prediction - label_.center) / label_.spread - target;
    loss_ += weight * error * error / 2;
    distances_ += weight * std::abs(error);
    squares_ += weight * target * target;
    return;
  }
  const double p = std::clamp(prediction, kLeast, 1 - kLeast);
  loss_ -= weight * std::log(target > 0 ? p : 1 - p);
  predicted_ += weight * p;
  by_logit_[static_cast<size_t>((std::log(p / (1 - p)) / kLogits + 1) / 2 * static_cast<double>(by_logit_.size()))]
           [target > 0] += weight;
  excess_by_tenth_[static_cast<size_t>(10 * p)] += weight * (p - target);
}

double Metrics::loss_of_constant(double output) const {
  const double mean = targets_ / weight_;
  return label_.is_number() ? (squares_ / weight_ + output * output) / 2 - mean * output
                            : std::log1p(std::exp(output)) - mean * output;
}

double Metrics::loss_of_best_constant() const {
  const double mean = targets_ / weight_;
  return loss_of_constant(label_.is_number() ? mean : std::log(mean / (1 - mean)));
}

double Metrics::auc() const {
  double below = 0;
  double pairs = 0;
  for (const auto [negative, positive] : by_logit_) {
    pairs += positive * (below + negative / 2);
    below += negative;
  }
  return pairs / (below * targets_);
}

Evaluation::Figures Metrics::figures() const {
  if (label_.is_number())
    return {{"rmse", label_.spread * std::sqrt(2 * loss())},
            {"mae", label_.spread * distances_ / weight_},
            {"r2", 1 - loss() / loss_of_best_constant()}};
  double excess = 0;
  for (const double own : excess_by_tenth_) excess += std::fabs(own);
  return {{"auc", auc()},
          {"log_loss", loss()},
          {"calibration", predicted_ / targets_},
          {"calibration_error", excess / weight_}};
}

Metrics::Points Metrics::roc() const {
  Points points = {{0, 0}};
  std::array<double, 2> above = {};
  for (const auto& [negative, positive] : std::vector(by_logit_.rbegin(), by_logit_.rend())) {
    above = {above[0] + negative / (weight_ - targets_), above[1] + positive / targets_};
    if (above[0] + above[1] > points.back()[0] + points.back()[1] + 0.01) points.push_back(above);
  }
  points.push_back({1, 1});
  return points;
}

Metrics::Points Metrics::calibration() const {
  Points points;
  double weight = 0, predicted = 0, positive = 0;
  for (size_t i = 0; i < by_logit_.size(); ++i) {
    const double own = by_logit_[i][0] + by_logit_[i][1],
                 logit = (2 * static_cast<double>(i) / static_cast<double>(by_logit_.size()) - 1) * kLogits;
    weight += own, predicted += own / (1 + std::exp(-logit)), positive += by_logit_[i][1];
    if (10 * weight < weight_ && (i + 1 < by_logit_.size() || 20 * weight < weight_)) continue;
    points.push_back({predicted / weight, positive / weight});
    weight = predicted = positive = 0;
  }
  return points;
}

void AllMetrics::add(std::span<const float> predictions, std::span<const float> targets, double weight) {
  ++rows;
  for (size_t i = 0; i < size(); ++i) (*this)[i].add(predictions[i], targets[i], weight);
}

double AllMetrics::loss() const {
  double sum = 0;
  for (const Metrics& own : *this) sum += own.rows() > 0 ? own.loss() : 0;
  return sum;
}

Evaluation AllMetrics::evaluation() const {
  Evaluation all{rows};
  for (const Metrics& own : *this) all.labels.emplace_back(own.label().name(), own.figures());
  return all;
}

std::string figures_as_text(const Evaluation& evaluation) {
  static const std::map<std::string, std::string> capitals = {
      {"auc", "AUC"}, {"rmse", "RMSE"}, {"mae", "MAE"}, {"r2", "R2"}, {"ndcg", "NDCG"}};
  std::vector<std::string> parts;
  for (const auto& [label, figures] : evaluation.labels) {
    if (evaluation.labels.size() > 1) parts.push_back(in_quotes(label) + ":");
    for (auto [name, value] : figures) {
      const int digits = name == "users" || name == "k" ? 0 : name == "calibration" ? 3 : 4;
      std::ranges::replace(name, '_', ' ');
      parts.push_back(fmt::format("{} {:.{}f}", capitals.contains(name) ? capitals.at(name) : name, value, digits));
    }
  }
  return fmt::to_string(fmt::join(parts, "  "));
}

}  // namespace ramie::detail::tabular

namespace ramie::tabular {

using namespace detail::tabular;

std::string to_string(const Evaluation& evaluation) {
  return fmt::format("{} rows  {}", evaluation.rows, figures_as_text(evaluation));
}

std::string to_json(const Evaluation& evaluation) {
  nlohmann::ordered_json all = {{"rows", evaluation.rows}};
  for (const auto& [label, figures] : evaluation.labels) {
    for (const auto& [name, value] : figures) (evaluation.labels.size() > 1 ? all["labels"][label] : all)[name] = value;
  }
  return all.dump();
}

}  // namespace ramie::tabular
