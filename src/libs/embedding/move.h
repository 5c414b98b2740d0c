#pragma once

#include "libs/embedding/stores.h"
#include "ramie/embedding/collections.h"

// The one way in which a table's rows go from some blocks to others: for a new plan, to and from a whole array, and
// from the files of a checkpoint.

namespace ramie::detail {

inline constexpr int kEveryProcess = -1;

/// A block that some process has.
struct Holding {
  Block block;
  int process = kEveryProcess;
  const TableShard* shard = nullptr;  ///< If it is here.
};
using Holdings = std::vector<Holding>;

/// Every block of a table that is not empty, and one that all devices have once for each.
Holdings holdings_of(const Stores& stores, size_t table);

struct MoveOptions {
  /// Which of the table's planes.
  size_t first_plane = 0, end_plane = SIZE_MAX;
  /// Needed if any rows change their process.
  const CollectiveCall* joint = nullptr;
  /// The sources whose memory is given back as the rows leave it.
  Holdings released = {};
};

/// Fills the targets from the sources, which between them have the whole table, some megabytes at a time.
embedding::Moved move_rows(const TableData& table, const Holdings& sources, const Holdings& targets,
                           const MoveOptions& options);

/// Stores of another plan with the same contents. A block that keeps its owner is shared with the old ones. If they
/// are `consumed`, the rest is given back as it moves. Whatever can fail does so before any row moves.
std::pair<Stores, embedding::Moved> relocated(const OpenTables& old, const TablesData& next, bool consumed);

}  // namespace ramie::detail
