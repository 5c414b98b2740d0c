#pragma once

#include <map>

#include "libs/embedding/tables/all_to_all.h"

// A row-wise optimiser needs a mean over a whole row, which may lie in several blocks of columns.

namespace ramie::detail::cpu {

/// Sums of squares by table and block, for the rows of the block's groups in turn.
using Squares = std::map<std::pair<size_t, size_t>, std::vector<float>>;

/// The blocks that have the same rows as this one, if the optimiser needs a mean over them all.
Shape blocks_beside(const TableData& table, size_t block);

/// From the sums over each block's columns, to those over whole rows. The blocks of a row have the same groups, and
/// their owners add the same numbers in the same order. All devices meet here, so none writes unless all can.
Squares over_whole_rows(const Squares& own, const TablesData& tables, const TableCall& call);

}  // namespace ramie::detail::cpu
