#include "drift.h"

namespace ramie::app {

void ErrorValues::add(const ExampleReader& reader) {
  for (size_t i = 0; i < counts_.size(); ++i) {
    counts_[i] += columns_[i].role == Column::Role::number && reader.features.numbers(i).empty() &&
                  is_an_error_value(reader.cell(i));
  }
}

void ErrorValues::report() const {
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] > 0)
      say(stderr, "column {}: cells such as inf or #DIV/0! taken as missing: {}", in_quotes(columns_[i].name),
          counts_[i]);
  }
}

void Drift::add(const ParsedRow& row) {
  ++rows_;
  for (size_t i = 0; i < counts_.size(); ++i) {
    Counts& counts = counts_[i];
    counts.missing += row.values(i).empty() && row.numbers(i).empty();
    counts.magnitude.add(row.numbers(i));
    for (size_t j = 0; row.numbers(i).empty() && j < row.values(i).size(); ++j, ++counts.values)
      counts.unknown += !columns_[i].find(row.values(i)[j], row.texts(i)[j]);
  }
}

void Drift::warn() const {
  constexpr int64_t kLeastToJudge = 10;
  constexpr double kMostFactor = 20;
  for (size_t i = 0; i < counts_.size(); ++i) {
    const Column& column = columns_[i];
    const auto& [missing, values, unknown, magnitude] = counts_[i];
    const std::string name = in_quotes(column.name);
    const double usually_present = (1 - column.missing_share) * static_cast<double>(rows_);
    if (usually_present >= kLeastToJudge && 10 * static_cast<double>(rows_ - missing) < usually_present) {
      say(stderr, "warning: the column {} is empty in {} of {} rows, and was in {:.0f}% in training", name, missing,
          rows_, 100 * column.missing_share);
    }
    if (values >= kLeastToJudge && 10 * unknown > 9 * values && column.vocabulary.size() > 0)
      say(stderr, "warning: the model has never seen {} of the {} values in the column {}", unknown, values, name);
    if (magnitude.count < kLeastToJudge || column.magnitude == 0) continue;
    const double factor = magnitude.value() / column.magnitude;
    if (factor > kMostFactor || factor < 1 / kMostFactor) {
      say(stderr, "warning: the numbers in the column {} are about {:.0f} times {} than in training", name,
          std::max(factor, 1 / factor), factor > 1 ? "larger" : "smaller");
    }
  }
}

}  // namespace ramie::app
