#pragma once

#include "examples.h"

namespace ramie::app {

/// A fair sample of a log's rows, of bounded size and in the log's order.
struct RowSample {
  explicit RowSample(Log& log);

  /// Calls `visit(record)`, but passes over bad rows, which the pass over the whole log reports.
  void for_each_sound(detail::FunctionRef<void(const Record&)> visit) const;

  std::vector<Record> records;
  int64_t rows = 0;  ///< Of the whole log.
};

}  // namespace ramie::app
