#include "libs/tabular/scoring/drift.h"

namespace ramie::detail::tabular {

void ErrorValues::add(const Chunk& chunk, const Reader& reader) {
  for (size_t i = 0; i < counts_.size(); ++i) {
    for (size_t row = 0; row < chunk.size() && columns_[i].role == Column::Role::number; ++row)
      counts_[i] +=
          reader.features[i].numbers(row).empty() && chunk.is_sound(row) && is_an_error_value(chunk.columns[i][row])
              ? 1
              : 0;
  }
}

void ErrorValues::report(const Log& log) const {
  for (size_t i = 0; const double count : summed(log, counts_)) {
    if (count > 0)
      warn(log.listener(), "column {}: cells such as inf or #DIV/0! taken as missing: {}", in_quotes(columns_[i].name),
           count);
    ++i;
  }
}

void Drift::add(const Chunk& chunk, const Reader& reader) {
  rows_ += std::ssize(chunk) - std::ssize(chunk.faults);
  for (size_t i = 0; i < counts_.size(); ++i) {
    Counts& counts = counts_[i];
    const ParsedColumn& cells = reader.features[i];
    for (size_t row = 0; row < chunk.size(); ++row) {
      if (!chunk.is_sound(row)) continue;
      counts.missing += cells.values(row).empty() && cells.numbers(row).empty();
      counts.magnitude.add(cells.numbers(row));
      for (size_t j = 0; cells.numbers(row).empty() && j < cells.values(row).size(); ++j, ++counts.values)
        counts.unknown += !schema_.columns[owner_of(schema_, i)].find(cells.values(row)[j], cells.texts(row)[j]);
    }
  }
}

void Drift::report(const Listener& listener) const {
  constexpr int64_t kLeastToJudge = 10;
  constexpr double kMostFactor = 20;
  for (size_t i = 0; i < counts_.size(); ++i) {
    const Column& column = schema_.columns[owner_of(schema_, i)];
    const auto& [missing, values, unknown, magnitude] = counts_[i];
    const std::string name = in_quotes(i < schema_.columns.size() ? column.name : schema_.history_from);
    const double usually_present = (1 - column.missing_share) * static_cast<double>(rows_);
    if (i < schema_.columns.size() && usually_present >= kLeastToJudge &&
        10 * static_cast<double>(rows_ - missing) < usually_present) {
      warn(listener, "warning: the column {} is empty in {} of {} rows, and was in {:.0f}% in training", name, missing,
           rows_, 100 * column.missing_share);
    }
    if (values >= kLeastToJudge && 10 * unknown > 9 * values && column.vocabulary.size() > 0)
      warn(listener, "warning: the model has never seen {} of the {} values in the column {}", unknown, values, name);
    if (magnitude.count < kLeastToJudge || column.magnitude == 0) continue;
    const double factor = magnitude.value() / column.magnitude;
    if (factor > kMostFactor || factor < 1 / kMostFactor) {
      warn(listener, "warning: the numbers in the column {} are about {:.0f} times {} than in training", name,
           std::max(factor, 1 / factor), factor > 1 ? "larger" : "smaller");
    }
  }
}

}  // namespace ramie::detail::tabular
