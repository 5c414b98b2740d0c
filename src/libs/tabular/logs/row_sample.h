#pragma once

#include "libs/tabular/logs/log.h"

namespace ramie::detail::tabular {

/// A fair sample of a log's rows, of bounded size and in the log's order.
struct RowSample {
  Chunk rows;
  int64_t of = 0;  ///< The rows of the whole log.
};

/// It is the same in all processes, which call it together. It has no row that was bad as it was cut into cells.
RowSample sample_rows(Log& log);

}  // namespace ramie::detail::tabular
