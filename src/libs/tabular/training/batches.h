#pragma once

#include <condition_variable>
#include <thread>

#include "libs/tabular/reader.h"

namespace ramie::detail::tabular {

/// One pass over a log.
struct Pass {
  Extras extras;
  Holdout holdout;
  bool takes_held_out = false;
  int64_t batch_size = 0;
  /// For training, its noise also decides the order of the rows.
  Circumstances circumstances = {};
  size_t window = 0;  ///< The rows among which they are shuffled.
  int64_t first_batch = 0;
  /// How many rows it takes. Where processes read the same rows, each can then tell which it need not parse.
  std::optional<int64_t> rows = {};
};

int64_t count_rows(Log& log, const Schema& schema, const Pass& pass);

/// Makes a pass's batches on a thread of its own, a few ahead. All processes get equally many.
///
/// Unless the log is shared out, they all shuffle its rows alike and take their part of each batch, so the batches do
/// not depend on how many processes there are.
class Batches {
 public:
  Batches(Log& log, const Schema& schema, const Pass& pass);

  /// Nothing at the end.
  std::optional<Batch> next();

 private:
  std::optional<Batch> next_own();
  void produce(const Pass& pass, const std::stop_token& stop);

  Log& log_;
  const Schema& schema_;
  int64_t share_;  ///< This process's rows of a batch.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> ready_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace ramie::detail::tabular
