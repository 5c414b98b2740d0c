#pragma once

#include "examples.h"

namespace ramie::app {

/// Those of `ramie train`, whose help says what they mean.
struct TrainOptions {
  std::vector<std::string> files, valid;
  std::string out, init_from;
  Reading reading;
  Extras extras;
  std::string positive;
  std::vector<std::string> ignore, numbers, categories, bags;
  std::optional<std::string> model;
  std::optional<int64_t> width, batch, epochs;
  double learning_rate = 0.4;
  int64_t max_ids = 1 << 20;
  std::uint64_t seed = 0;
  std::string device = "cpu";
  int devices = 1;
  std::vector<std::string> sharding;
  int64_t rebalance_every = 0;
  double checkpoint_every = 300;
  bool resume = false, overwrite = false;
};

}  // namespace ramie::app
