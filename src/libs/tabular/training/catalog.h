#pragma once

#include "libs/tabular/index.h"
#include "libs/tabular/reader.h"
#include "libs/tabular/training/learner.h"

namespace ramie::detail::tabular {

/// How a two-tower model's score is made up. Validation chooses it.
struct Blend {
  double taste = 0;      ///< The weight of the towers, beside the logarithm of an item's popularity.
  double half_life = 0;  ///< Of a row in that, as a share of the log's span of time, or 0 if all count alike.
};

/// The users and the items of the rows that are not held out, each as of its latest row.
class Catalog {
 public:
  Catalog(Log& log, const Schema& schema, const Extras& extras, const Holdout& holdout, const Events& events);

  /// Runs the towers. All processes call it.
  void embed(const Learner& learner);
  /// After that, the arrays of an `ItemIndex`.
  NamedArrays index(const Blend& blend) const;
  /// Whether most are for items that their users have had.
  bool are_mostly_repeats(const Wishes& wishes) const;
  /// The blend that best grants the wishes.
  std::pair<Blend, ItemIndex::Quality> choose_blend(const Wishes& wishes, const RankOptions& options) const;

 private:
  struct Entries {
    /// Gives its position.
    size_t add(std::uint64_t hash, std::string_view name, double time, const Example& example);

    Vocabulary hashes;
    std::vector<std::string> names;
    std::vector<double> times;
    Examples examples;
    Array vectors;
  };

  /// Gives each user their history and their items.
  void recall_events(const Schema& schema, const Events& events, double end);

  Entries users_, items_;
  NamedArrays arrays_;
  std::map<double, std::vector<float>> popularity_;  ///< By half-life.
};

}  // namespace ramie::detail::tabular
