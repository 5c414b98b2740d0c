#pragma once

#include "libs/tabular/folder.h"
#include "libs/tabular/reader.h"
#include "libs/tabular/scoring/metrics.h"

namespace ramie::detail::tabular {

/// A model that predicts labels, compiled for a few sizes of batch. Threads may share it.
class Scorer {
 public:
  /// Throws if it is a two-tower model.
  explicit Scorer(Model loaded);
  Scorer(const Scorer&) = delete;
  Scorer& operator=(const Scorer&) = delete;

  /// Compiles every size now.
  void prepare() const;
  /// Row by row, one for each label.
  std::vector<float> operator()(std::span<const Example> examples) const;

  const Model model;
  const Events events;

 private:
  int64_t ids_in_row_;
  std::function<Array(const Network&, const Inputs&)> predict_;
};

/// A log, as a model reads it.
struct Feed {
  /// Labels are read if they are `needed`, or if files have them and they go on with its users' histories.
  Feed(const Scorer& own, const Logs& logs, const Listener& listener, bool needs_labels,
       const std::vector<std::string>& kept = {});

  /// Calls `take(chunk, reader, predictions)`, reports the bad rows, and warns of what is unlike training.
  void score(FunctionRef<void(const Chunk&, const Reader&, std::span<const float>)> take);
  /// The same, for rows with labels. Throws if there are none.
  AllMetrics measure();

  const Scorer& scorer;
  Log log;
  Extras extras;
  Events events;
};

}  // namespace ramie::detail::tabular
