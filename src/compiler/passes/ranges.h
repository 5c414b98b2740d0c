#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

/// The least and the greatest that any element of an integer or bool value can be. A long double holds them exactly.
struct Range {
  long double low, high;

  bool is_single() const { return low == high; }
};

/// Interval analysis of a program that is being built.
class Ranges {
 public:
  /// That of a float has no ends.
  Range of(Var value, const ProgramBuilder& builder);

 private:
  std::vector<std::optional<Range>> known_;
  size_t seen_ = 0;  ///< Of the nodes.
};

}  // namespace ramie::detail
