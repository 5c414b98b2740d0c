#include "libs/embedding/tables/checks.h"

#include "core/base/error.h"

namespace ramie::detail {

void require_ascending(std::span<const int64_t> offsets, int64_t capacity) {
  if (offsets.front() < 0 || offsets.back() > capacity || !std::ranges::is_sorted(offsets))
    fail("a batch's offsets must not fall, nor leave its {} values", capacity);
}

bool has_rows_for(const TablesData& tables, size_t feature, std::span<const int64_t> ids) {
  const embedding::Table& table = tables.tables[tables.features[feature].table].config;
  if (table.hashed) return true;
  const auto outside = std::ranges::find_if(
      ids, [count = static_cast<std::uint64_t>(table.rows)](std::uint64_t id) { return id >= count; });
  if (outside == ids.end() || tables.skips) return outside == ids.end();
  fail<IndexError>(R"(the feature "{}" has the id {}, but its table "{}" has {} rows)", tables.features[feature].name,
                   *outside, table.name, table.rows);
}

}  // namespace ramie::detail
