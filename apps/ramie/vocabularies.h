#pragma once

#include "examples.h"

// Which values get rows of their own, and from when. Only a row's past decides how it is seen.

namespace ramie::app {

/// Counts a column's values in bounded memory: when it is full, it forgets the rarer half.
class Census {
 public:
  explicit Census(size_t most) : most_(most) {}

  void add(std::span<const std::uint64_t> values, bool is_held_out);
  /// Gives the column the new values that deserve rows. Its old values keep theirs.
  void extend(Column& column) const;

 private:
  size_t most_;
  Vocabulary seen_;
  bool has_forgotten_ = false;
};

/// Reads the training rows, to find when each fresh value had come as often as its column needs, or else first came.
void date_values(Log& log, const Extras& extras, const Holdout& holdout, const Order& order, Schema& schema);

/// After that, puts the fresh values in that order. Those from `late` on are the newcomers.
void order_by_arrival(Column& column, Moment late);

}  // namespace ramie::app
