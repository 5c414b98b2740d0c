#include "survey.h"

#include <cmath>
#include <numeric>

#include "labels.h"
#include "roles.h"

namespace ramie::app {
namespace {

constexpr double kHeldOutShare = 0.1;
constexpr double kMostHeldOut = 100'000;
constexpr double kEarlyShare = 0.8;
constexpr float kLeastCountOfNumber = 10;
constexpr double kMostSingleShare = 0.2;  // With more, a column has names of rows, which would only be learnt by heart.

/// Counts a column's values in bounded memory: when it is full, it forgets the rarer half.
class Census {
 public:
  explicit Census(size_t most) : most_(most) {}

  void add(std::span<const std::uint64_t> values) {
    for (const std::uint64_t hash : values) seen_.add(hash);
    if (seen_.size() + 1 >= 2 * most_) seen_.prune(most_);
  }

  /// Gives the column what has been counted since the last time, until it has that share of the most values. Its old
  /// values keep their rows.
  void extend(Column& column, double share) {
    const auto singles = static_cast<double>(std::ranges::count(seen_.counts(), 1));
    const double all = std::accumulate(seen_.counts().begin(), seen_.counts().end(), 0.0);
    Vocabulary fresh;
    for (size_t i = 0; i < seen_.size(); ++i) {
      if (!column.vocabulary.find(seen_.hashes()[i])) fresh.add(seen_.hashes()[i], seen_.counts()[i]);
    }
    seen_ = {};
    const auto room =
        static_cast<size_t>(share * static_cast<double>(most_ - std::min(most_, column.vocabulary.size())));
    fresh.prune(room, column.role == Column::Role::number ? kLeastCountOfNumber
                      : singles > kMostSingleShare * all  ? 2
                                                          : 1);
    column.first_newcomer = column.vocabulary.size();
    for (const std::uint64_t hash : fresh.hashes()) column.vocabulary.add(hash);
  }

 private:
  size_t most_;
  Vocabulary seen_;
};

Holdout choose_holdout(const RowSample& sample, const TrainOptions& options, ExampleReader& reader) {
  if (!options.valid.empty()) return {};
  const double share = std::min(kHeldOutShare, kMostHeldOut / static_cast<double>(sample.rows));
  std::vector<double> times;
  if (!options.extras.time.empty())
    sample.for_each_sound([&](const Record& record) { times.push_back(reader.time_of(record)); });
  if (times.empty()) return {share, static_cast<double>(options.seed % 10) / 10};
  std::ranges::sort(times);
  const double late = times[static_cast<size_t>((1 - share) * static_cast<double>(times.size() - 1))];
  const auto second = std::ranges::upper_bound(times, times[0]);
  if (second == times.end())
    refuse(Exit::bad_input, "{}: column {}: the rows all have one time, so none are the latest", options.files[0],
           in_quotes(options.extras.time));
  return {.from_time = std::max(late, *second)};
}

/// Calls `visit` for each sound row, once the reader has read it.
void check_rows(Log& log, ExampleReader& reader, const auto& visit) {
  log.for_each([&](Record& record) {
    try {
      reader.read(record);
      visit(record);
    } catch (const BadRow& cause) {
      log.skip(record, cause);
    }
  });
  log.report_skipped();
}

/// The sample that decided the roles can have missed the one cell which shows that a column is of ids.
class IdWatch {
 public:
  IdWatch(const Columns& columns, const TrainOptions& options) : columns_(columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool is_asked_for = std::ranges::count(options.numbers, folded(columns[i].name), folded) > 0;
      if (columns[i].role == Column::Role::number && !is_asked_for) watched_.push_back(i);
    }
  }

  void look_at(const Log& log, const Record& record, const ExampleReader& reader) {
    std::erase_if(watched_, [&](size_t i) {
      if (!is_written_as_an_id(reader.cell(i))) return false;
      say(stderr, "warning: {}: column {}: {} is taken as a number; if it is an id, name the column with --category",
          log.place_of(record), in_quotes(columns_[i].name), in_quotes(reader.cell(i)));
      return true;
    });
  }

 private:
  const Columns& columns_;
  std::vector<size_t> watched_;
};

}  // namespace

Survey survey(RunLogs& logs, const TrainOptions& options, Schema& schema) {
  Log& log = logs.training;
  std::optional<Log>& validation = logs.validation;
  const RowSample sample(log);
  if (sample.rows == 0) refuse(Exit::bad_input, "{} has no rows", options.files[0]);
  if (options.init_from.empty()) {
    infer_columns(log, sample, options, schema);
    infer_labels(log, sample, options, schema);
  }
  ExampleReader reader(log, schema, options.extras);
  Survey found{choose_holdout(sample, options, reader)};

  std::vector<Census> censuses(schema.columns.size(), Census(options.max_ids));
  std::array<double, 2> weights = {};
  const auto extend_all = [&](double share) {
    for (size_t i = 0; i < censuses.size(); ++i) censuses[i].extend(schema.columns[i], share);
  };
  bool is_early = true;
  IdWatch ids(schema.columns, options);
  check_rows(log, reader, [&](const Record& record) {
    ids.look_at(log, record, reader);
    if (is_early && static_cast<double>(record.ordinal) >= kEarlyShare * static_cast<double>(sample.rows)) {
      is_early = false;
      extend_all(kEarlyShare);
    }
    for (size_t i = 0; i < censuses.size(); ++i) censuses[i].add(reader.features.values(i));
    if (found.holdout.has(record, reader)) return void(found.validation_rows += reader.weight > 0);
    ++found.training_rows;
    weights[reader.label > 0] += reader.weight;
  });
  if (validation) {
    ExampleReader own(*validation, schema, {options.extras.label, options.extras.weight});
    check_rows(*validation, own, [&](const Record& /*record*/) { found.validation_rows += own.weight > 0; });
  }
  if (weights[0] == 0 || weights[1] == 0) {
    refuse(Exit::bad_input, "{}: column {}: there is only one class: no row to train on is {}", options.files[0],
           in_quotes(schema.label), in_quotes(weights[0] == 0 ? schema.negative : schema.positive));
  }
  if (found.validation_rows == 0)
    refuse(Exit::bad_input, "{}: there are too few rows to validate on any",
           validation ? options.valid[0] : options.files[0]);
  extend_all(1);
  found.mean_weight = (weights[0] + weights[1]) / static_cast<double>(found.training_rows);
  found.log_odds = std::log(weights[1] / weights[0]);
  warn_of_leaks(sample, schema, reader);
  return found;
}

}  // namespace ramie::app
