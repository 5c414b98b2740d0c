#pragma once

#include "libs/tabular/folder.h"
#include "log.h"

namespace ramie::app {

/// The columns that are not features. An empty name stands for none.
struct Extras {
  std::string label, weight, time;
};

/// The features' names, and then the extras'.
std::vector<std::string> names_of(const Columns& columns, const Extras& extras);

/// Reads rows of a log, whose chosen columns are those names. Each thread needs its own.
class ExampleReader {
 public:
  ExampleReader(const Log& log, const Schema& schema, Extras extras);

  /// Throws `BadRow`.
  void read(const Record& record);
  /// Only splits it.
  std::span<const std::string_view> cells_of(const Record& record);
  /// In seconds, or in whatever unit a plain number has.
  double time_of(const Record& record);
  bool is_positive(const Record& record);

  /// Of the row that was read last.
  std::string_view cell(size_t column) const { return cells_[column]; }

  ParsedRow features;
  float label = 0, weight = 1;
  double time = 0;

 private:
  double time_from(std::string_view cell, Decimal decimal) const;

  const Log& log_;
  const Schema& schema_;
  Extras extras_;
  std::string positive_, negative_;
  Splitter splitter_;
  std::vector<std::string_view> cells_;
};

/// How the rows of a training log are arranged.
struct Order {
  bool is_by_label = false;  ///< Then their places say nothing of when they came.
  bool is_by_moment = true;

  Moment moment_of(const Record& record, double time) const;
};

/// Which rows of a log are held out for validation: the latest, or else a share that is spread evenly.
struct Holdout {
  double share = 0;
  double phase = 0;
  std::optional<double> from_time = {};

  bool has(const Record& record, ExampleReader& reader) const;
};

}  // namespace ramie::app
