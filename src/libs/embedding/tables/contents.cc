#include "libs/embedding/tables/contents.h"

#include "core/base/error.h"
#include "core/base/thread_pool.h"
#include "libs/embedding/tables/elements.h"

namespace ramie::detail {

void initialize(const TableData& table, const Block& block, const TableShard& shard, std::uint64_t seed) {
  const embedding::Table& config = table.config;
  const auto bound = static_cast<float>(config.init_bound.value_or(std::sqrt(1.0 / static_cast<double>(config.rows))));
  const std::uint64_t key = table_key(seed, config.name);
  const TableShard filled = shard.accelerator ? TableShard::allocate(table, block) : shard;
  visit_weights(config.dtype, [&]<class T>() {
    parallel_for(block.rows, 4 * block.columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const std::uint64_t row_key = mix(key, block.row + row);
        T* weights = filled.plane<T>(0) + row * block.columns;
        for (std::uint32_t i = 0, first = block.column, count = block.columns; i < count; ++i) {
          const auto random = static_cast<std::int32_t>(column_bits(row_key, first + i));
          store_rounded(weights[i], static_cast<float>(random) * 0x1p-31f * bound, 0);
        }
      }
    });
  });
  if (shard.accelerator)
    shard.transfer(shard.planes[0].get(), filled.planes[0].get(), block.rows * table.planes[0].row_bytes(block));
}

void quantize(const TableData& floats, const Block& block, const TableShard& source, const TableShard& target) {
  visit_weights(floats.config.dtype, [&]<class T>() {
    parallel_for(block.rows, 8 * block.columns, [&](int64_t begin, int64_t end) {
      std::vector<float> values(block.columns);
      for (int64_t row = begin; row < end; ++row) {
        std::ranges::transform(std::span(source.plane<T>(0) + row * block.columns, block.columns), values.begin(),
                               [](T x) { return widen(x); });
        if (!std::ranges::all_of(values, [](float x) { return std::isfinite(x); }))
          fail(R"(row {} of the table "{}" is not finite)", block.row + row, floats.config.name);
        const auto [least, most] = std::ranges::minmax(values);
        const float scale = target.plane<float>(1)[row] = most / 255 - least / 255;
        target.plane<float>(2)[row] = least;
        std::ranges::transform(
            values, target.plane<std::uint8_t>(0) + row * block.columns, [&, minimum = least](float x) {
              return static_cast<std::uint8_t>(scale > 0 ? std::min((x - minimum) / scale + 0.5f, 255.0f) : 0);
            });
      }
    });
  });
}

}  // namespace ramie::detail
