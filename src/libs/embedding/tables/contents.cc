#include "libs/embedding/tables/contents.h"

#include "core/base/error.h"
#include "core/base/thread_pool.h"
#include "libs/embedding/tables/elements.h"

namespace ramie::detail {

namespace {

float bound_of(const embedding::Table& table) {
  return static_cast<float>(table.init_bound.value_or(std::sqrt(1.0 / static_cast<double>(table.rows))));
}

template <class T>
void draw_row(T* weights, const Block& block, std::uint64_t row_key, float bound) {
  for (std::uint32_t i = 0, first = block.column, count = block.columns; i < count; ++i) {
    const auto random = static_cast<std::int32_t>(column_bits(row_key, first + i));
    store_rounded(weights[i], static_cast<float>(random) * 0x1p-31f * bound, 0);
  }
}

}  // namespace

void reset_row(const TableData& table, const Block& block, const TableShard& shard, std::uint64_t row_key, size_t row) {
  visit_weights(table.config.dtype, [&]<class T>() {
    draw_row(shard.plane<T>(0) + row * block.columns, block, row_key, bound_of(table.config));
  });
  for (size_t slot = table.first_slot(); slot < table.end_of_slots(); ++slot) {
    const size_t bytes = table.planes[slot].row_bytes(block);
    std::memset(shard.plane<std::byte>(slot) + row * bytes, 0, bytes);
  }
}

void initialize(const TableData& table, const Block& block, const TableShard& shard, std::uint64_t seed) {
  const embedding::Table& config = table.config;
  if (config.id_map) return;  // A row is drawn when it gets its id.
  const float bound = bound_of(config);
  const std::uint64_t key = table_key(seed, config.name);
  const TableShard filled = shard.accelerator ? TableShard::allocate(table, block) : shard;
  visit_weights(config.dtype, [&]<class T>() {
    parallel_for(block.rows, 4 * block.columns, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row)
        draw_row(filled.plane<T>(0) + row * block.columns, block, mix(key, block.row + row), bound);
    });
  });
  if (shard.accelerator)
    shard.transfer(shard.planes[0].get(), filled.planes[0].get(), block.rows * table.planes[0].row_bytes(block));
}

void quantize(const TableData& floats, const Block& block, const TableShard& source, const TableData& quantized,
              const TableShard& target) {
  for (size_t i = 0; i < floats.planes.size() - floats.end_of_slots(); ++i) {
    std::memcpy(target.planes[quantized.end_of_slots() + i].get(), source.planes[floats.end_of_slots() + i].get(),
                block.rows * floats.planes[floats.end_of_slots() + i].row_bytes(block));
  }
  const Plane& codes = quantized.planes[0];
  const float highest = codes.has_nibbles ? 15 : 255;
  visit_weights(floats.config.dtype, [&]<class T>() {
    parallel_for(block.rows, 8 * block.columns, [&](int64_t begin, int64_t end) {
      std::vector<float> values(block.columns);
      for (int64_t row = begin; row < end; ++row) {
        std::ranges::transform(std::span(source.plane<T>(0) + row * block.columns, block.columns), values.begin(),
                               [](T x) { return widen(x); });
        if (!std::ranges::all_of(values, [](float x) { return std::isfinite(x); }))
          fail(R"(row {} of the table "{}" is not finite)", block.row + row, floats.config.name);
        const auto [least, most] = std::ranges::minmax(values);
        const float scale = target.plane<float>(1)[row] = most / highest - least / highest;
        target.plane<float>(2)[row] = least;
        std::uint8_t* bytes = target.plane<std::uint8_t>(0) + row * codes.row_bytes(block);
        for (int64_t i = 0; i < block.columns; ++i) {
          const auto code =
              static_cast<std::uint8_t>(scale > 0 ? std::min((values[i] - least) / scale + 0.5f, highest) : 0);
          bytes[codes.has_nibbles ? i / 2 : i] |= codes.has_nibbles ? code << i % 2 * 4 : code;
        }
      }
    });
  });
}

}  // namespace ramie::detail
