#pragma once

#include <condition_variable>
#include <thread>

#include "examples.h"

namespace ramie::app {

/// One process's rows of a batch. Those that are bad, or only fill it, have no weight.
struct Batch {
  Inputs inputs;
  Array labels, weights;
  RAMIE_FIELDS(inputs, labels, weights);
};

/// One pass over a log.
struct Pass {
  Extras extras;
  Holdout holdout;
  bool takes_held_out = false;
  int64_t batch_size = 0;
  double mean_weight = 1;
  /// For training: it decides the order of the rows, and their noise.
  std::optional<std::uint64_t> seed = {};
  int64_t first_batch = 0;
  std::optional<Order> order = {};  ///< If it is the training log.
};

/// Makes a pass's batches on a thread of its own, a few ahead.
///
/// Every process cuts the whole log into rows and shuffles them alike, which is cheap, and then parses only its share
/// of each batch. So all have equally many batches, and the batches do not depend on how many processes there are.
class Batches {
 public:
  Batches(Log& log, const Schema& schema, const Pass& pass);

  /// Nothing at the end.
  std::optional<Batch> next();

 private:
  void produce(Log& log, const Schema& schema, const Pass& pass, const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Batch> ready_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace ramie::app
