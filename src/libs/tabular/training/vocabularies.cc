#include "libs/tabular/training/vocabularies.h"

#include <cmath>
#include <numeric>

namespace ramie::detail::tabular {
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

  /// Adds those of the other processes. They are not in order.
  void merge(const Log& log) {
    if (!log.is_shared()) return;
    const std::vector<std::string> all = log.gather(bytes_of<Moment>(earliest_));
    std::ranges::fill(earliest_, kNever);
    for (const std::string& theirs : all) {
      for (size_t i = 0; const Moment& moment : values_in<Moment>(theirs)) add(i++ / kept_, moment);
    }
  }

  Moment nth(size_t value) const { return std::ranges::max(std::span(earliest_).subspan(value * kept_, kept_)); }

 private:
  size_t n_, kept_;
  std::vector<size_t> counts_;
  std::vector<Moment> earliest_;
  bool are_in_order_;
};

void merge_spellings(const Log& log, Column& column) {
  using Spelling = std::pair<std::uint64_t, std::uint64_t>;
  for (const std::string& theirs :
       log.gather(bytes_of<Spelling>(std::vector<Spelling>(column.spellings.begin(), column.spellings.end())))) {
    for (const auto& [lower, own] : values_in<Spelling>(theirs)) column.add_spelling(own, lower);
  }
}

}  // namespace

void Census::add(const ParsedColumn& cells, std::span<const std::optional<bool>> is_held_out) {
  for (size_t row = 0; row < is_held_out.size(); ++row) {
    cells.look_ahead(seen_, row);
    if (!is_held_out[row]) continue;
    for (const std::uint64_t hash : cells.values(row)) seen_.add(hash, is_held_out[row] == true ? 0 : 1);
    forget_if_full();
  }
}

void Census::forget_if_full() {
  if (seen_.size() + 1 < 2 * most_) return;
  seen_.prune(most_);
  has_forgotten_ = true;
}

void Census::extend(const Log& log, Column& column) && {
  const std::vector<std::string> hashes = log.gather(bytes_of<std::uint64_t>(seen_.hashes())),
                                 counts = log.gather(bytes_of<float>(seen_.counts()));
  has_forgotten_ = summed(log, {has_forgotten_ ? 1.0 : 0})[0] > 0;
  seen_ = {};
  for (size_t process = 0; process < hashes.size(); ++process) {
    const std::vector<float> theirs = values_in<float>(counts[process]);
    for (size_t i = 0; const std::uint64_t hash : values_in<std::uint64_t>(hashes[process]))
      seen_.add(hash, theirs[i++]);
    forget_if_full();
  }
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
  seen_ = {};
}

void date_values(Log& log, const Extras& extras, const Holdout& holdout, const Order& order, Schema& schema) {
  std::vector<Arrivals> arrivals;
  // A listed history's values are read after the item's, and so out of order.
  const bool are_in_order = order.is_by_moment && schema.history_from.empty();
  for (const Column& column : schema.columns)
    arrivals.emplace_back(column.vocabulary.size(), std::max<size_t>(column.needed, 1), are_in_order);
  Reader reader(schema, extras);
  log.for_each_own([&](Chunk& chunk) {
    chunk.keep_rows([&](size_t row) { return holdout.has(chunk, row, reader) == false; });
    reader.read(chunk);
    for (size_t feature = 0; feature < reader.features.size(); ++feature) {
      const ParsedColumn& cells = reader.features[feature];
      const size_t i = owner_of(schema, feature);
      Column& column = schema.columns[i];
      chunk.for_each_sound([&](size_t row) {
        cells.look_ahead(column.vocabulary, row);
        for (size_t j = 0; j < cells.values(row).size(); ++j) {
          const std::optional<size_t> value = column.vocabulary.find(cells.values(row)[j]);
          if (value && arrivals[i].add(*value, order.moment_of(chunk.places[row], reader.times[row])) &&
              column.folds_case)
            column.add_spelling(cells.values(row)[j], cells.texts(row)[j]);
        }
      });
    }
  });
  for (size_t i = 0; i < arrivals.size(); ++i) {
    Column& column = schema.columns[i];
    arrivals[i].merge(log);
    merge_spellings(log, column);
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

}  // namespace ramie::detail::tabular
