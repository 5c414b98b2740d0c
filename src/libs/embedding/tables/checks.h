#pragma once

#include "libs/embedding/tables/type.h"

namespace ramie::detail {

void require_ascending(std::span<const int64_t> offsets, int64_t capacity);

/// Whether the table of a feature has a row for each of its ids. If not it throws, unless the tables skip those.
bool has_rows_for(const TablesData& tables, size_t feature, std::span<const int64_t> ids);

}  // namespace ramie::detail
