#pragma once

#include "libs/tabular/events.h"
#include "libs/tabular/examples.h"
#include "libs/tabular/logs/log.h"

namespace ramie::detail::tabular {

/// The columns that are read besides the features. An empty name stands for none.
struct Extras {
  bool has_labels = false;
  std::string weight = {}, time = {};
  std::vector<std::string> kept = {};
  double first_time = 0;  ///< For a model whose rows' places stand for times.
};

/// The features' names, and then the extras'.
std::vector<std::string> names_of(const Schema& schema, const Extras& extras);
/// For a log that is to be given to a model.
Reading reading_for(const Schema& schema, const Logs& logs, const Listener& listener);

/// How the rows of a training log are arranged.
struct Order {
  bool is_by_label = false;  ///< Then their places say nothing of when they came.
  bool is_by_moment = true;

  Moment moment_of(const Place& place, double time) const;
};

/// What is known of the rows beyond their cells.
struct Circumstances {
  const Events* events = nullptr;
  std::optional<Order> order = {};  ///< If they are of the training log.
  /// With this, a newcomer is taken for unknown half of the time. So the row for those learns what to expect of the
  /// values that are yet to come, which are often unlike the merely rare.
  std::optional<std::uint64_t> noise = {};
  double mean_weight = 1;
};

/// Reads chunks whose columns are those names.
class Reader {
 public:
  Reader(const Schema& schema, Extras extras);

  // These three need no `read`.
  std::string_view label_cell(const Chunk& chunk, size_t row, size_t label) const {
    return chunk.columns[first_label_ + label][row];
  }
  /// In seconds, or in whatever unit a plain number has. Throws `BadRow`.
  double time_of(const Chunk& chunk, size_t row) const;
  /// Of the first label, if there is one. A number is if it is above its mean. Throws `BadRow`.
  bool is_positive(const Chunk& chunk, size_t row) const;
  size_t time_position() const { return first_label_ + labels_.size() + !extras_.weight.empty(); }

  /// Gives the rows that are not sound their faults.
  void read(Chunk& chunk);
  std::span<const float> labels(size_t row) const {
    return std::span(targets_).subspan(row * labels_.size(), labels_.size());
  }
  /// Nothing if the row has no user, no item or no first label.
  std::optional<Event> event(const Chunk& chunk, size_t row) const;
  /// Each sound row of the chunk that was read last.
  Examples encode(const Chunk& chunk, const Circumstances& circumstances) const;

  /// For each feature, and then the listed history if there is one.
  std::vector<ParsedColumn> features;
  std::vector<float> weights;
  std::vector<double> times;

 private:
  void read_extras(const Chunk& chunk, size_t row);

  const Schema& schema_;
  Extras extras_;
  size_t first_label_, user_, item_;
  std::vector<LabelReader> labels_;
  std::vector<float> targets_;
};

/// The column whose vocabulary has the values of one of a `Reader`'s features.
inline size_t owner_of(const Schema& schema, size_t feature) {
  return feature < schema.columns.size() ? feature : schema.position_of(schema.item);
}

/// Gives examples their histories.
class HistoryWriter {
 public:
  explicit HistoryWriter(const Schema& schema) : schema_(schema), at_(schema), item_(schema.position_of(schema.item)) {}

  /// The last of these.
  void operator()(std::span<const Event> events, Example& example, const std::optional<Moment>& moment = {}) const;

 private:
  const Schema& schema_;
  ExampleLayout at_;
  size_t item_;
};

/// Those of a log's sound rows, after the earlier ones.
Events events_in(Log& log, const Schema& schema, const Extras& extras, const Events& earlier);

/// Which rows of a log are held out for validation: the latest, or else a share that is spread evenly.
struct Holdout {
  double share = 0;
  double phase = 0;
  std::optional<double> from_time = {};

  /// Nothing if that cannot be told, as the row is bad.
  std::optional<bool> has(const Chunk& chunk, size_t row, const Reader& reader) const;
};

}  // namespace ramie::detail::tabular
