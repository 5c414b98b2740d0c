#include "libs/tabular/training/survey.h"

#include <cmath>

#include "libs/tabular/logs/row_sample.h"
#include "libs/tabular/scoring/drift.h"
#include "libs/tabular/training/roles.h"
#include "libs/tabular/training/targets.h"
#include "libs/tabular/training/vocabularies.h"

namespace ramie::detail::tabular {
namespace {

constexpr double kHeldOutShare = 0.1;
constexpr double kMostHeldOut = 100'000;
constexpr double kEarlyShare = 0.8;
constexpr double kSortedness = 50;  // How many times less often than by chance the labels of a sorted log change.

/// From the sample, or else from the whole log.
DateOrder order_of_times(Log& log, Chunk& sample, const Reader& reader) {
  DateOrders orders;
  const auto add = [&](Chunk& chunk) {
    chunk.for_each_sound([&](size_t row) { orders.add(chunk.columns[reader.time_position()][row]); });
  };
  add(sample);
  if (orders.is_in_doubt()) log.for_each(add);
  return orders.likeliest();
}

/// The moment at which the last part of the training rows begins. The reader has read them.
Moment late_moment(Chunk& training, const Order& order, const Reader& reader) {
  std::vector<Moment> moments;
  training.for_each_sound(
      [&](size_t row) { moments.push_back(order.moment_of(training.places[row], reader.times[row])); });
  std::ranges::sort(moments);
  return moments.empty() ? Moment() : moments[static_cast<size_t>(kEarlyShare * static_cast<double>(moments.size()))];
}

/// Finds how the rows are arranged.
class OrderWatch {
 public:
  void add(bool label, double time) {
    changes_ += rows_[0] + rows_[1] > 0 && label != label_;
    is_by_time_ &= time >= time_;
    ++rows_[label];
    std::tie(label_, time_) = std::pair{label, time};
  }

  Order order(const Log& log) const {
    const std::vector<double> all = summed(log, {rows_[0], rows_[1], changes_});
    const bool is_by_label = kSortedness * all[2] < 2 * all[0] * all[1] / (all[0] + all[1]);
    return {is_by_label, is_by_time_ && !is_by_label && !log.is_shared()};
  }

 private:
  std::array<double, 2> rows_ = {};
  double changes_ = 0, time_ = -HUGE_VAL;
  bool label_ = false, is_by_time_ = true;
};

Holdout choose_holdout(const Log& log, RowSample& sample, const TrainOptions& options, const Schema& schema,
                       const Reader& reader) {
  if (options.valid) return {};
  const double share = std::min(kHeldOutShare, kMostHeldOut / static_cast<double>(sample.of));
  std::vector<double> times;
  if (!options.time.empty() || schema.is_sequential())
    sample.rows.for_each_sound([&](size_t row) { times.push_back(reader.time_of(sample.rows, row)); });
  if (times.empty()) return {share, static_cast<double>(options.seed % 10) / 10};
  std::ranges::sort(times);
  const double late = times[static_cast<size_t>((1 - share) * static_cast<double>(times.size() - 1))];
  const auto second = std::ranges::upper_bound(times, times[0]);
  if (second == times.end())
    refuse<InputError>("{}: column {}: the rows all have one time, so none are the latest", log.name(),
                       in_quotes(options.time));
  return {.from_time = std::max(late, *second)};
}

/// Calls `take` for each of this process's chunks, once the reader has read it.
void check_rows(Log& log, Reader& reader, TakeChunk take) {
  log.for_each_own([&](Chunk& chunk) {
    reader.read(chunk);
    log.skip_faults(chunk);
    take(chunk);
  });
  log.report_skipped();
}

/// The sample that decided the roles can have missed the one cell which shows that a column is of ids.
class IdWatch {
 public:
  IdWatch(const Columns& columns, const TrainOptions& options) : columns_(columns) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i].role == Column::Role::number && !is_named(options.numbers, columns[i].name)) watched_.push_back(i);
    }
  }

  void look_at(const Log& log, const Chunk& chunk) {
    std::erase_if(watched_, [&](size_t i) {
      const auto cell = std::ranges::find_if(chunk.columns[i], is_written_as_an_id);
      if (cell == chunk.columns[i].end()) return false;
      warn(log.listener(),
           "warning: {}: column {}: {} is taken as a number; if it is an id, name the column with --category",
           log.place_of(chunk.places[cell - chunk.columns[i].begin()]), in_quotes(columns_[i].name), in_quotes(*cell));
      return true;
    });
  }

 private:
  const Columns& columns_;
  std::vector<size_t> watched_;
};

/// Sums over the sound rows.
class Totals {
 public:
  explicit Totals(const Schema& schema) : schema_(schema), sums_(kFirstLabel + 2 * schema.labels.size()) {}

  void add(const Reader& reader, size_t row, bool is_held_out) {
    const std::span labels = reader.labels(row);
    const double weight = reader.weights[row];
    if (schema_.is_two_tower() && !labels.empty() && labels[0] == 0) return;
    if (is_held_out) return void(sums_[kValidation] += weight > 0 ? 1 : 0);
    ++sums_[kTraining], sums_[kWeight] += weight;
    for (const ParsedColumn& column : reader.features) sums_[kIds] += static_cast<double>(column.values(row).size());
    for (size_t i = 0; i < labels.size(); ++i) {
      if (!std::isnan(labels[i]))
        sums_[kFirstLabel + 2 * i] += weight, sums_[kFirstLabel + 2 * i + 1] += weight * labels[i];
    }
  }

  int64_t validation_rows(const Log& log) const { return static_cast<int64_t>(summed(log, sums_)[kValidation]); }

  void fill_in(const Log& log, Survey& found) const {
    const std::vector<double> all = summed(log, sums_);
    std::tie(found.training_rows, found.mean_weight, found.mean_ids) =
        std::tuple{static_cast<int64_t>(all[kTraining]), all[kWeight] / all[kTraining], all[kIds] / all[kTraining]};
    for (const Label& label : schema_.labels) {
      const double weight = all[kFirstLabel + 2 * found.constants.size()],
                   mean = all[kFirstLabel + 2 * found.constants.size() + 1] / weight;
      if (weight == 0 || (!label.is_number() && !schema_.is_two_tower() && (mean == 0 || mean == 1))) {
        const bool lacks_negative = weight > 0 && mean == 1;
        refuse<InputError>(
            "{}: column {}: there is only one class: no row to train on is {}", log.name(), in_quotes(label.column),
            label.kind == Label::Kind::classes ? in_quotes(lacks_negative ? label.negative : label.positive)
                                               : (lacks_negative ? "other than " : "") + label.name());
      }
      found.constants.push_back(label.is_number() ? mean : std::log(mean / (1 - mean)));
    }
    if (all[kWeight] == 0) refuse<InputError>("{} has no row to train on", log.name());
  }

 private:
  enum : unsigned char { kTraining, kValidation, kWeight, kIds, kFirstLabel };  // Then each label's weight and sum.

  const Schema& schema_;
  std::vector<double> sums_;
};

/// The pass that reads every cell, and gives the columns their vocabularies.
void count_all(RunLogs& logs, const TrainOptions& options, Schema& schema, Survey& found) {
  Log& log = logs.training;
  Reader reader(schema, logs.extras);
  std::vector<Census> censuses(schema.columns.size(), Census(options.max_ids));
  IdWatch ids(schema.columns, options);
  OrderWatch rows;
  ErrorValues errors(schema.columns);
  Totals totals(schema);
  std::vector<std::optional<bool>> is_held_out;
  check_rows(log, reader, [&](Chunk& chunk) {
    ids.look_at(log, chunk);
    errors.add(chunk, reader);
    is_held_out.assign(chunk.size(), std::nullopt);
    chunk.for_each_sound([&](size_t row) {
      is_held_out[row] = found.holdout.has(chunk, row, reader);
      rows.add(!schema.labels.empty() && reader.labels(row)[0] > 0, reader.times[row]);
      totals.add(reader, row, is_held_out[row] == true);
    });
    for (size_t i = 0; i < reader.features.size(); ++i)
      censuses[owner_of(schema, i)].add(reader.features[i], is_held_out);
  });
  errors.report(log);
  totals.fill_in(log, found);
  if (logs.validation) {
    Reader own(schema, logs.validation_extras);
    check_rows(*logs.validation, own,
               [&](Chunk& chunk) { chunk.for_each_sound([&](size_t row) { totals.add(own, row, true); }); });
  }
  const Log& validation = logs.validation ? *logs.validation : log;
  found.validation_rows = totals.validation_rows(validation);
  if (found.validation_rows == 0)
    refuse<InputError>("{}: there are too few rows to validate on any", validation.name());
  found.order = rows.order(log);
  if (found.order.is_by_label && schema.is_sequential() && options.time.empty())
    refuse<InputError>("{} is sorted by its label, and so not by time; name the column of times with --time",
                       log.name());
  for (size_t i = 0; i < censuses.size(); ++i) std::move(censuses[i]).extend(log, schema.columns[i]);
}

}  // namespace

Survey survey(RunLogs& logs, const TrainOptions& options, Schema& schema) {
  Log& log = logs.training;
  RowSample sample = sample_rows(log);
  if (sample.of == 0) refuse<InputError>("{} has no rows", log.name());
  if (options.init_from.empty()) infer_labels(log, sample.rows, options, schema);
  const Reader extras(schema, logs.extras);
  if (!options.time.empty()) schema.time_order = order_of_times(log, sample.rows, extras);
  Survey found{choose_holdout(log, sample, options, schema, extras)};
  sample.rows.keep_rows([&](size_t row) { return found.holdout.has(sample.rows, row, extras) != true; });
  infer_columns(log, sample.rows, options, logs.first_new_column, schema);
  if (schema.is_two_tower()) choose_towers(log, sample.rows, schema);
  logs.choose(schema);

  count_all(logs, options, schema, found);
  date_values(log, logs.extras, found.holdout, found.order, schema);
  Reader reader(schema, logs.extras);
  reader.read(sample.rows);
  const Moment late = late_moment(sample.rows, found.order, reader);
  for (Column& column : schema.columns) order_by_arrival(column, late);
  if (!schema.is_two_tower()) warn_of_leaks(sample.rows, schema, reader, log.listener());
  return found;
}

}  // namespace ramie::detail::tabular
