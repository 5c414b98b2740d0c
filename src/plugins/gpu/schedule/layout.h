#pragma once

#include "plugins/gpu/chain.h"

namespace ramie::detail::gpu {

/// Counts, for each value, the statements that use it and those that write it. The program's caller counts too.
class UseCounts {
 public:
  void add(const std::vector<Access>& accesses);
  /// Whether any beyond those of `part` uses the value, or writes it.
  bool has_other_users(Var value, const UseCounts& part) const { return of(value).users > part.of(value).users; }
  bool has_other_writers(Var value, const UseCounts& part) const { return of(value).writers > part.of(value).writers; }
  bool is_written(Var value) const { return of(value).writers > 0; }

 private:
  struct Counts {
    int users = 0, writers = 0;
  };
  Counts of(Var value) const { return counts_.contains(value) ? counts_.at(value) : Counts(); }

  std::map<Var, Counts> counts_;
};

/// Lays statements out over groups and threads.
struct Layouts {
  const Values& values;
  const Gpu& gpu;
  UseCounts uses = {};  ///< Of the whole program.

  /// The fastest, with groups of so many threads if that is not zero.
  Chain best(const Block& statements, int64_t threads = 0) const;
  Chain in_rows(const Block& statements, int64_t threads) const;
  std::optional<Chain> in_tiles(const Block& statements) const;
};

}  // namespace ramie::detail::gpu
