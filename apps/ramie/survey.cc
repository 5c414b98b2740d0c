#include "survey.h"

#include <cmath>

#include "inference.h"

namespace ramie::app {
namespace {

const float kLeastCount = getenv("MINC") ? atof(getenv("MINC")) : 2;
const float kLeastCountOfNumber = getenv("MINN") ? atof(getenv("MINN")) : 10;

/// Counts a column's values in bounded memory: when it is full, it forgets the rarer half.
class Census {
 public:
  explicit Census(size_t most) : most_(most) {}

  void add(std::span<const std::uint64_t> values) {
    for (const std::uint64_t hash : values) seen_.add(hash);
    if (seen_.size() + 1 >= 2 * most_) seen_.prune(most_);
  }

  /// The column's old values keep their rows.
  void extend(Column& column) {
    Vocabulary fresh;
    for (size_t i = 0; i < seen_.size(); ++i)
      (column.vocabulary.find(seen_.hashes()[i]) ? column.vocabulary : fresh).add(seen_.hashes()[i], seen_.counts()[i]);
    seen_ = {};
    fresh.prune(most_ - std::min(most_, column.vocabulary.size()),
                column.role == Column::Role::number ? kLeastCountOfNumber : kLeastCount);
    for (size_t i = 0; i < fresh.size(); ++i) column.vocabulary.add(fresh.hashes()[i], fresh.counts()[i]);
  }

 private:
  size_t most_;
  Vocabulary seen_;
};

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

Survey survey(Log& log, Log* validation, const TrainOptions& options, Schema& schema) {
  const Sample sample(log);
  if (sample.rows == 0) refuse(Exit::bad_input, "{} has no rows", options.files[0]);
  if (options.init_from.empty()) {
    infer_columns(log, sample, options, schema);
    infer_labels(log, sample, options, schema);
  }
  ExampleReader reader(log, schema, options.extras);
  Survey found{choose_holdout(sample, options, reader)};

  std::vector<Census> censuses(schema.columns.size(), Census(options.max_ids));
  std::array<double, 2> weights = {};
  IdWatch ids(schema.columns, options);
  check_rows(log, reader, [&](const Record& record) {
    ids.look_at(log, record, reader);
    if (found.holdout.has(record, reader)) return void(found.validation_rows += reader.weight > 0);
    ++found.training_rows;
    weights[reader.label > 0] += reader.weight;
    for (size_t i = 0; i < censuses.size(); ++i) censuses[i].add(reader.features.values(i));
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
  for (size_t i = 0; i < censuses.size(); ++i) censuses[i].extend(schema.columns[i]);
  found.mean_weight = (weights[0] + weights[1]) / static_cast<double>(found.training_rows);
  found.log_odds = std::log(weights[1] / weights[0]);
  warn_of_leaks(sample, schema, reader);
  return found;
}

}  // namespace ramie::app
