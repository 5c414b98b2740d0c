#pragma once

#include "libs/tabular/reader.h"

namespace ramie::detail::tabular {

/// `--bag` and `--history-from` may end in a colon and the separator.
std::pair<std::string, std::optional<char>> with_separator(const std::string& given);

bool is_named(const std::vector<std::string>& names, const std::string& column);
/// Whether the options say what a column is.
bool has_given_role(const TrainOptions& options, const std::string& column);

/// The header's columns that are features, with no roles yet.
Columns features_in(const Log& log, const TrainOptions& options, const Schema& schema);

/// Gives the columns from `first` on their roles, and the numbers their buckets and scales, unless the options say
/// otherwise.
void infer_columns(const Log& log, Chunk& sample, const TrainOptions& options, size_t first, Schema& schema);

/// Puts each column in the tower of whichever decides it, the item or the user. The rest leave the schema and the
/// sample.
void choose_towers(const Log& log, Chunk& sample, Schema& schema);

}  // namespace ramie::detail::tabular
