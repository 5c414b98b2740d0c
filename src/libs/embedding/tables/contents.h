#pragma once

#include "libs/embedding/tables/store.h"

namespace ramie::detail {

/// Fills the weights with values that depend only on the seed, the table's name and their position.
void initialize(const TableData& table, const Block& block, const TableShard& shard, std::uint64_t seed);
/// Gives one row such weights, and clears its state.
void reset_row(const TableData& table, const Block& block, const TableShard& shard, std::uint64_t row_key, size_t row);

/// Fills a shard of int8 from one of floats. The block has whole rows.
void quantize(const TableData& floats, const Block& block, const TableShard& source, const TableData& quantized,
              const TableShard& target);

}  // namespace ramie::detail
