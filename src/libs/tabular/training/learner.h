#pragma once

#include "ramie/spmd.h"

#include "libs/tabular/folder.h"
#include "libs/tabular/scoring/metrics.h"

namespace ramie::detail::tabular {

/// What any process can ask of all at a step.
struct Signals {
  bool checkpoint = false, stop = false;
};

/// Factors of the learning rates.
struct Rates {
  double linear = 1, deep = 1;
};

/// A network and its optimiser on the mesh of its tables.
class Learner {
 public:
  Learner(const Schema& schema, const NetworkOptions& options);

  /// Gives the sum of the batch's losses, and the signals of all the processes.
  std::pair<double, Signals> step(const Batch& batch, Rates rates = {}, Signals own = {});
  void measure(const Batch& batch, AllMetrics& metrics) const;
  /// For a two-tower model: those of the examples' users, or of their items. All processes give the same.
  Array vectors(std::span<const Example> examples, bool of_users) const;
  /// Moves the tables, if the load that they have seen calls for it. Gives the bytes that moved.
  int64_t rebalance();

  Network network;
  optim::State optimizer;

 private:
  Batch placed(const Batch& batch) const;

  using State = std::pair<Network, optim::State>;
  const Schema& schema_;
  Mesh mesh_;
  std::function<std::pair<State, Array>(State, const Batch&, const Array&, const Array&, const Array&)> step_;
  std::function<Array(const Network&, const Batch&)> predict_;
  std::function<std::pair<Array, Array>(const Network&, const Inputs&)> vectors_;
};

/// So many of that kind from each process.
Mesh mesh_to_train_on(const std::string& kind, int count);

}  // namespace ramie::detail::tabular
