#pragma once

#include "libs/tabular/reader.h"

// Which values get rows of their own, and from when. Only a row's past decides how it is seen.

namespace ramie::detail::tabular {

/// Counts a column's values in bounded memory: when it is full, it forgets the rarer half.
class Census {
 public:
  explicit Census(size_t most) : most_(most) {}

  /// Of the rows for which that is known.
  void add(const ParsedColumn& cells, std::span<const std::optional<bool>> is_held_out);
  /// Gives the column the new values that deserve rows, by the counts of all the processes. Its old values keep theirs.
  void extend(const Log& log, Column& column) &&;

 private:
  void forget_if_full();

  size_t most_;
  Vocabulary seen_;
  bool has_forgotten_ = false;
};

/// Reads the training rows, to find when each fresh value had come as often as its column needs, or else first came.
void date_values(Log& log, const Extras& extras, const Holdout& holdout, const Order& order, Schema& schema);

/// After that, puts the fresh values in that order. Those from `late` on are the newcomers.
void order_by_arrival(Column& column, Moment late);

}  // namespace ramie::detail::tabular
