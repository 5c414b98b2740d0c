#pragma once

#include "libs/tabular/schema.h"

namespace ramie::detail::tabular {

/// The items that each user went on to like, as hashes.
using Wishes = std::map<std::uint64_t, std::vector<std::uint64_t>>;

/// A list of texts, as two arrays.
class Names {
 public:
  Names(const NamedArrays& arrays, const std::string& key);
  static void store(std::span<const std::string> names, const std::string& key, NamedArrays& arrays);

  size_t size() const { return hashes_.size(); }
  std::string_view operator[](size_t i) const;
  std::optional<size_t> find(std::uint64_t hash) const { return hashes_.find(hash); }

 private:
  Array text_, ends_;
  Vocabulary hashes_;
};

/// What a two-tower model recommends from. A score is the product of a user's vector and an item's. Its arrays are:
///   users, items                the ids, as `Names`
///   user_vectors, item_vectors  of which the former has one more, for any other user
///   seen, seen_ends             each user's items, in order
///   likes                       how often each item was liked
class ItemIndex {
 public:
  explicit ItemIndex(const NamedArrays& arrays);

  struct Scored {
    float score;
    std::int32_t item;
  };
  using TakeBest = FunctionRef<void(size_t, std::span<const Scored>)>;
  /// Calls `take(i, best)` for each user's hash in turn.
  void rank(std::span<const std::uint64_t> hashes, const RankOptions& options, bool by_likes, TakeBest take) const;

  /// The means over the users who wish for something that they could be given.
  struct Quality {
    int64_t users = 0, wishes = 0;
    double recall = 0, ndcg = 0;
  };
  Quality measure(const Wishes& wishes, const RankOptions& options, bool by_likes = false) const;

  Names users, items;
  Array user_vectors, item_vectors;

 private:
  std::span<const std::int32_t> seen_by(std::uint64_t user) const;

  Array items_across_, seen_, seen_ends_, likes_;
};

}  // namespace ramie::detail::tabular
