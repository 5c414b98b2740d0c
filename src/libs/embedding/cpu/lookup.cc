#include "libs/embedding/cpu/buckets.h"
#include "libs/embedding/cpu/operations.h"
#include "libs/embedding/tables/id_map.h"

namespace ramie::detail::cpu {
namespace {

/// Replaces the homes of some ids by their rows.
void find_mapped_rows(const TableStore& store, const Bucket& bucket, size_t begin, size_t end) {
  const TableData& table = store.tables.tables[bucket.head.table];
  const TableShard& shard = store.shards[bucket.head.table][bucket.head.block];
  const BlockIdMap map(table, table.blocks[bucket.head.block], shard);
  for (size_t i = begin; i < end; ++i) {
    prefetch_table(shard.plane<int64_t>(table.end_of_slots()), sizeof(int64_t), i, end,
                   [&](size_t k) -> size_t { return bucket.rows[k]; });
    bucket.rows[i] = map.find(bucket.rows[i], bucket.raw_id(i));
  }
}

/// Calls `use(bag, term_at)` for some of a bucket's bags, where `term_at(i, may_prefetch)` is the row of its i-th id.
void for_each_bag(const TableStore& store, const Bucket& bucket, size_t first, size_t last, const auto& use) {
  const TableData& table = store.tables.tables[bucket.head.table];
  const TableShard& shard = store.shards[bucket.head.table][bucket.head.block];
  const int64_t columns = table.planes[0].elements_for(bucket.head.columns);
  const size_t end = bucket.ends[last - 1];
  if (bucket.head.has_raw_ids) find_mapped_rows(store, bucket, bucket.begin_of(first), end);
  shard.read_ahead(table, table.blocks[bucket.head.block], {bucket.rows + bucket.begin_of(first), bucket.rows + end});
  const auto with_weights = [&]<class T>() {
    const T* weights = shard.plane<T>(0);
    const std::vector<T> zeros(bucket.head.has_raw_ids ? columns : 0);
    const auto fetch = [&](size_t i) {
      const auto row_at = [&](size_t k) -> size_t { return bucket.rows[k]; };
      prefetch_table(weights, columns * sizeof(T), i, end, row_at);
      for (size_t plane = 1; plane < 3 && sizeof(T) == 1; ++plane)
        prefetch_table(shard.plane<float>(plane), sizeof(float), i, end, row_at);
    };
    for (size_t bag = first; bag < last; ++bag) {
      use(bag, [&, begin = bucket.begin_of(bag)](size_t i, bool may_prefetch) {
        if (may_prefetch) fetch(begin + i);
        const size_t row = bucket.rows[begin + i];
        if (row == kNoRow) return Term<T>{zeros.data(), 0};
        const float weight = bucket.weight(begin + i);
        if constexpr (sizeof(T) == 1)
          return Term<T>{weights + row * columns, weight * shard.plane<float>(1)[row],
                         weight * shard.plane<float>(2)[row]};
        else
          return Term<T>{weights + row * columns, weight};
      });
    }
  };
  if (table.planes[0].has_nibbles) return with_weights.template operator()<Nibbles>();
  table.config.dtype == int8 ? with_weights.template operator()<std::uint8_t>()
                             : visit_weights(table.config.dtype, with_weights);
}

RAMIE_FOR_EACH_PROCESSOR void pool(const TableStore& store, const Bucket& bucket, size_t first, size_t last,
                                   float* sums) {
  for_each_bag(store, bucket, first, last, [&](size_t bag, const auto& term_at) {
    sum_rows(bucket.ends[bag] - bucket.begin_of(bag), term_at, sums + bag * bucket.head.columns, bucket.head.columns);
  });
}

RAMIE_FOR_EACH_PROCESSOR void add_sums(const Route& route, int64_t columns, const float* __restrict sums,
                                       float* __restrict result, int64_t width) {
  for (size_t bag = 0; bag < route.bag_count; ++bag) {
    if (bag + kRowsAhead < route.bag_count)
      prefetch(result + route.bags[bag + kRowsAhead] * width, columns * sizeof(float));
    for (int64_t i = 0; i < columns; ++i) result[route.bags[bag] * width + i] += sums[bag * columns + i];
  }
}

void dots(const TableStore& store, const Bucket& bucket, size_t first, size_t last, float* results) {
  for_each_bag(store, bucket, first, last, [&](size_t bag, const auto& term_at) {
    const float* cotangent = bucket.cotangents + bag * bucket.head.columns;
    for (size_t i = bucket.begin_of(bag); i < bucket.ends[bag]; ++i) {
      const auto term = term_at(i - bucket.begin_of(bag), true);
      float sum = 0;
      for (int64_t j = 0; j < bucket.head.columns; ++j) sum += (term.factor * term[j] + term.offset) * cotangent[j];
      results[i] = sum;
    }
  });
}

void clear(const Tensor& result) {
  parallel_for(result.type->size(), 1,
               [&](int64_t begin, int64_t end) { std::fill(result.as<float>() + begin, result.as<float>() + end, 0); });
}

void count_load(TableStore& store, const RoutedBatch& batch, int64_t copies) {
  ++store.lookups;
  store.samples += static_cast<double>(batch.samples()) / static_cast<double>(copies);
  for (const std::vector<Route>& routes : batch.routes()) {
    for (const Route& route : routes) store.ids[batch.tables().features[route.feature].table] += route.id_count;
  }
}

}  // namespace

void table_lookup(const OnTables& how, const Tensors& tensors, const TableCall& call) {
  TableStore& store = TablesValue::behind(*tensors[0].as<Handle>()).current();
  const RoutedBatch batch(how, &tensors[1], call.place);
  if (!how.tables->viewed) count_load(store, batch, how.copies);
  clear(tensors.back());
  IdExchange(batch, call, nullptr)
      .collect(
          [](const Bucket::Header& head) { return size_t{head.bags} * head.columns; },
          [&](const Bucket& bucket, size_t first, size_t last, float* sums) { pool(store, bucket, first, last, sums); },
          [&](const Route& route, const Block& block, const float* sums) {
            float* result = tensors.back().as<float>() + how.tables->features[route.feature].column + block.column;
            add_sums(route, block.columns, sums, result, how.tables->width);
          });
}

void table_dots(const OnTables& how, const Tensors& tensors, const TableCall& call) {
  TableStore& store = TablesValue::behind(*tensors[0].as<Handle>()).current();
  const RoutedBatch batch(how, &tensors[1], call.place);
  std::mutex adding;  // A key may be a feature of several tables.
  clear(tensors.back());
  IdExchange(batch, call, tensors[4].as<float>())
      .collect([](const Bucket::Header& head) { return size_t{head.ids}; },
               [&](const Bucket& bucket, size_t first, size_t last, float* results) {
                 dots(store, bucket, first, last, results);
               },
               [&](const Route& route, const Block& /*block*/, const float* results) {
                 const std::lock_guard lock(adding);
                 for (size_t i = 0; i < route.id_count; ++i)
                   tensors.back().as<float>()[route.position(i)] += results[i];
               });
}

}  // namespace ramie::detail::cpu
