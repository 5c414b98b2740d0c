#include "vocabularies.h"

#include <cmath>
#include <numeric>

namespace ramie::app {
namespace {

constexpr float kLeastCountOfNumber = 3;
constexpr double kMostSingleShare = 0.2;  // With more, a column has names of rows, which would only be learnt by heart.
constexpr size_t kMostMomentsKept = 16;
constexpr Moment kAlways = {-HUGE_VAL, 0}, kNever = {HUGE_VAL, 0};

/// Finds the moment of the n-th occurrence of each value.
class Arrivals {
 public:
  /// Moments that come in order need not be kept.
  Arrivals(size_t values, size_t n, bool are_in_order)
      : n_(n),
        kept_(are_in_order ? 1 : std::min(n, kMostMomentsKept)),
        counts_(values),
        earliest_(values * kept_, kNever),
        are_in_order_(are_in_order) {}

  /// Gives whether it is the value's first.
  bool add(size_t value, Moment moment) {
    Moment& latest = *std::ranges::max_element(std::span(earliest_).subspan(value * kept_, kept_));
    if (are_in_order_ ? counts_[value] + 1 == n_ : moment < latest) latest = moment;
    return counts_[value]++ == 0;
  }

  Moment nth(size_t value) const { return std::ranges::max(std::span(earliest_).subspan(value * kept_, kept_)); }

 private:
  size_t n_, kept_;
  std::vector<size_t> counts_;
  std::vector<Moment> earliest_;
  bool are_in_order_;
};

}  // namespace

void Census::add(std::span<const std::uint64_t> values, bool is_held_out) {
  for (const std::uint64_t hash : values) seen_.add(hash, is_held_out ? 0 : 1);
  if (seen_.size() + 1 < 2 * most_) return;
  seen_.prune(most_);
  has_forgotten_ = true;
}

void Census::extend(Column& column) const {
  const auto singles = static_cast<double>(std::ranges::count(seen_.counts(), 1));
  const double all = std::accumulate(seen_.counts().begin(), seen_.counts().end(), 0.0);
  float needed = column.role == Column::Role::number ? kLeastCountOfNumber : singles > kMostSingleShare * all ? 2 : 0;
  Vocabulary fresh;
  for (size_t i = 0; i < seen_.size(); ++i) {
    if (seen_.counts()[i] >= needed && !column.vocabulary.find(seen_.hashes()[i]))
      fresh.add(seen_.hashes()[i], seen_.counts()[i]);
  }
  const size_t room = most_ - std::min(most_, column.vocabulary.size());
  if (has_forgotten_ || fresh.size() > room) {
    fresh.prune(room);
    if (fresh.size() > 0) needed = std::ranges::min(fresh.counts());
  }
  column.needed = static_cast<size_t>(needed);
  column.first_fresh = column.vocabulary.size();
  column.folds_case = column.role != Column::Role::number;
  for (const std::uint64_t hash : fresh.hashes()) column.vocabulary.add(hash);
}

void date_values(Log& log, const Extras& extras, const Holdout& holdout, const Order& order, Schema& schema) {
  std::vector<Arrivals> arrivals;
  for (const Column& column : schema.columns)
    arrivals.emplace_back(column.vocabulary.size(), std::max<size_t>(column.needed, 1), order.is_by_moment);
  ExampleReader reader(log, schema, extras);
  log.for_each([&](Record& record) {
    try {
      if (holdout.has(record, reader)) return;
      reader.read(record);
    } catch (const BadRow&) {
      return;  // The survey has reported it.
    }
    const Moment moment = order.moment_of(record, reader.time);
    for (size_t i = 0; i < arrivals.size(); ++i) {
      Column& column = schema.columns[i];
      for (size_t j = 0; j < reader.features.values(i).size(); ++j) {
        const std::uint64_t hash = reader.features.values(i)[j];
        const std::optional<size_t> value = column.vocabulary.find(hash);
        if (value && arrivals[i].add(*value, moment) && column.folds_case)
          column.add_spelling(hash, reader.features.texts(i)[j]);
      }
    }
  });
  for (size_t i = 0; i < arrivals.size(); ++i) {
    Column& column = schema.columns[i];
    column.since.assign(column.first_fresh, kAlways);
    while (column.since.size() < column.vocabulary.size()) column.since.push_back(arrivals[i].nth(column.since.size()));
  }
}

void order_by_arrival(Column& column, Moment late) {
  std::vector<std::pair<Moment, size_t>> dated;
  for (const Moment& moment : column.since) dated.emplace_back(moment, dated.size());
  std::ranges::sort(dated);
  Vocabulary ordered;
  for (const auto& [moment, value] : dated) {
    column.since[ordered.size()] = moment;
    ordered.add(column.vocabulary.hashes()[value]);
  }
  column.vocabulary = std::move(ordered);
  const auto first_from = [&](Moment moment) {
    return std::ranges::lower_bound(column.since, moment) - column.since.begin();
  };
  column.in_use = first_from(kNever);
  // Where values must earn their rows, the row for unknown ones has enough to learn from.
  column.first_newcomer = first_from(column.needed == 0 ? late : kNever);
}

}  // namespace ramie::app
