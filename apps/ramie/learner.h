#pragma once

#include <ramie/spmd.h>

#include "batches.h"
#include "metrics.h"

namespace ramie::app {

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
  /// With a folder it has the weights from there, and if that is a `checkpoint` the optimiser's whole state too.
  Learner(const Schema& schema, NetworkOptions options, const std::string& folder = "", bool is_checkpoint = false);

  /// Gives the sum of the batch's losses, and the signals of all the processes.
  std::pair<double, Signals> step(const Batch& batch, Rates rates = {}, Signals own = {});
  void measure(const Batch& batch, Metrics& metrics) const;
  /// Moves the tables, if the load that they have seen calls for it. Gives the bytes that moved.
  int64_t rebalance();

  Network network;
  optim::State optimizer;

 private:
  Batch placed(const Batch& batch) const;

  using State = std::pair<Network, optim::State>;
  Mesh mesh_;
  std::function<std::pair<State, Array>(State, const Batch&, const Array&, const Array&, const Array&)> step_;
  std::function<Array(const Network&, const Batch&)> predict_;
};

/// So many of that kind from each process.
Mesh mesh_to_train_on(const std::string& kind, int count);

}  // namespace ramie::app
