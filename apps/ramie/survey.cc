#include "survey.h"

#include <cmath>

#include "drift.h"
#include "labels.h"
#include "roles.h"
#include "vocabularies.h"

namespace ramie::app {
namespace {

constexpr double kHeldOutShare = 0.1;
constexpr double kMostHeldOut = 100'000;
constexpr double kEarlyShare = 0.8;
constexpr double kSortedness = 50;  // How many times less often than by chance the labels of a sorted log change.

/// From the sample, or else from the whole log.
DateOrder order_of_times(Log& log, const RowSample& sample, ExampleReader& reader) {
  DateOrders orders;
  const auto add = [&](const Record& record) {
    try {
      orders.add(reader.cells_of(record).back());
    } catch (const BadRow&) {
      return;  // It is reported later.
    }
  };
  sample.for_each_sound(add);
  if (orders.is_in_doubt()) log.for_each(add);
  return orders.likeliest();
}

/// The moment at which the last part of the training rows begins.
Moment late_moment(const RowSample& training, const Order& order, ExampleReader& reader) {
  std::vector<Moment> moments;
  training.for_each_sound([&](const Record& record) {
    reader.read(record);
    moments.push_back(order.moment_of(record, reader.time));
  });
  std::ranges::sort(moments);
  return moments.empty() ? Moment() : moments[static_cast<size_t>(kEarlyShare * static_cast<double>(moments.size()))];
}

/// Finds how the rows are arranged.
class OrderWatch {
 public:
  void add(const ExampleReader& reader) {
    changes_ += rows_[0] + rows_[1] > 0 && reader.label != label_;
    is_by_time_ &= reader.time >= time_;
    ++rows_[reader.label > 0];
    std::tie(label_, time_) = std::pair{reader.label, reader.time};
  }

  Order order() const {
    const bool is_by_label = kSortedness * changes_ < 2 * rows_[0] * rows_[1] / (rows_[0] + rows_[1]);
    return {is_by_label, is_by_time_ && !is_by_label};
  }

 private:
  std::array<double, 2> rows_ = {};
  double changes_ = 0, time_ = -HUGE_VAL;
  float label_ = 0;
  bool is_by_time_ = true;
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
  RowSample sample(log);
  if (sample.rows == 0) refuse(Exit::bad_input, "{} has no rows", options.files[0]);
  if (options.init_from.empty()) infer_labels(log, sample, options, schema);
  ExampleReader reader(log, schema, options.extras);
  if (!options.extras.time.empty()) schema.time_order = order_of_times(log, sample, reader);
  Survey found{choose_holdout(sample, options, reader)};
  std::erase_if(sample.records, [&](const Record& record) {
    try {
      return found.holdout.has(record, reader);
    } catch (const BadRow&) {
      return false;
    }
  });
  if (options.init_from.empty()) infer_columns(log, sample, options, schema);

  std::vector<Census> censuses(schema.columns.size(), Census(options.max_ids));
  std::array<double, 2> weights = {};
  IdWatch ids(schema.columns, options);
  OrderWatch rows;
  ErrorValues errors(schema.columns);
  check_rows(log, reader, [&](const Record& record) {
    ids.look_at(log, record, reader);
    rows.add(reader);
    errors.add(reader);
    const bool is_held_out = found.holdout.has(record, reader);
    for (size_t i = 0; i < censuses.size(); ++i) censuses[i].add(reader.features.values(i), is_held_out);
    if (is_held_out) return void(found.validation_rows += reader.weight > 0);
    ++found.training_rows;
    weights[reader.label > 0] += reader.weight;
  });
  errors.report();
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
  found.order = rows.order();
  for (size_t i = 0; i < censuses.size(); ++i) censuses[i].extend(schema.columns[i]);
  censuses.clear();
  date_values(log, options.extras, found.holdout, found.order, schema);
  const Moment late = late_moment(sample, found.order, reader);
  for (Column& column : schema.columns) order_by_arrival(column, late);
  found.mean_weight = (weights[0] + weights[1]) / static_cast<double>(found.training_rows);
  found.log_odds = std::log(weights[1] / weights[0]);
  warn_of_leaks(sample, schema, reader);
  return found;
}

}  // namespace ramie::app
