#pragma once

#include "libs/tabular/training/batches.h"
#include "libs/tabular/training/catalog.h"
#include "libs/tabular/training/progress.h"

namespace ramie::detail::tabular {

/// Measures a model on the rows that are kept from training.
class Validator {
 public:
  Validator(RunLogs& logs, const Schema& schema, const Progress& progress, const Events& events);

  struct Verdict {
    double loss;
    int64_t rows;
    std::string text;
    AllMetrics metrics;
    Blend blend = {};
  };
  /// All processes call it.
  Verdict judge(const Learner& learner);

  /// For a two-tower model, as it was last judged.
  std::optional<Catalog> catalog;

 private:
  Log& log_;
  const Schema& schema_;
  Pass pass_;
  Events events_;
  bool keeps_batches_;
  std::vector<Batch> kept_;
  Wishes wishes_;
  std::optional<RankOptions> ranking_;
};

}  // namespace ramie::detail::tabular
