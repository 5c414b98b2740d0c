#pragma once

#include "compiler/fusion/dataflow.h"
#include "compiler/passes/cuts.h"

namespace ramie::detail {

/// Nodes that are all cut along the same rows, so that they can run together on one block of those after another.
/// Values that are cheap to repeat are in no region: each computes those that it needs.
struct Region {
  std::vector<std::pair<const Node*, Cut>> members;
  int64_t rows;
  int64_t block_rows;

  /// Whether zeros fill up the last block. A short one would take as long as any, in a loop of its own.
  bool pads() const;
};

/// Whether the node is repeated wherever its result is needed.
bool is_repeated(const Dataflow& flow, const Node& node);

/// The regions that are worth a loop and the nodes in none, in an order in which they can run.
std::vector<std::variant<const Node*, Region>> find_regions(const Program& program, const Dataflow& flow,
                                                            int64_t threads, int64_t block_bytes);

}  // namespace ramie::detail
