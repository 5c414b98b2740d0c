#include "libs/embedding/cpu/buckets.h"

namespace ramie::detail::cpu {
namespace {

constexpr size_t kIdsInTask = 2048;  // So that the threads stay busy however long some bags are.

}  // namespace

Bucket::Bucket(std::byte* data) {
  std::memcpy(&head, data, sizeof head);
  rows = reinterpret_cast<std::uint32_t*>(data + sizeof head);
  ends = rows + head.ids;
  raw_ids = ends + head.bags;
  cotangents = reinterpret_cast<float*>(raw_ids + (head.has_raw_ids ? 2 * size_t{head.ids} : 0));
  weights = head.has_weights ? std::exchange(cotangents, cotangents + head.ids) : nullptr;
}

IdExchange::IdExchange(const RoutedBatch& batch, const TableCall& call, const float* cotangents, bool to_every_copy)
    : batch_(batch), call_(call) {
  const TablesData& tables = batch.tables();
  std::vector<size_t> bytes(tables.devices());
  size_t total = 0;
  const auto add = [&](const Route& route, size_t table, size_t index) {
    const Block& block = tables.tables[table].blocks[index];
    const Bucket::Header head{static_cast<std::uint32_t>(table),
                              static_cast<std::uint32_t>(index),
                              route.id_count,
                              route.bag_count,
                              static_cast<std::uint32_t>(block.columns),
                              batch.weights() != nullptr,
                              cotangents != nullptr,
                              tables.tables[table].config.id_map.has_value()};
    const int64_t first = block.owner != kEveryDevice ? block.owner : to_every_copy ? 0 : call.device;
    const int64_t last = block.owner == kEveryDevice && to_every_copy ? tables.devices() : first + 1;
    for (int64_t device = first; device < last && !block.empty(); ++device, total += head.bytes())
      sent_.push_back({&route, head, device, std::exchange(bytes[device], bytes[device] + head.bytes())});
  };
  for (const std::vector<Route>& routes : batch.routes()) {
    for (const Route& route : routes) {
      const size_t table = tables.features[route.feature].table;
      const int64_t columns = tables.tables[table].sharding.columns;
      for (int64_t column = 0; column < columns; ++column) add(route, table, route.row_block * columns + column);
    }
  }

  const AllToAllBuffer outgoing(call, bytes);
  for_each_index(sent_.size(), total / 4,
                 [&](size_t i) { pack(sent_[i], outgoing.of(sent_[i].device) + sent_[i].offset, cotangents); });
  Received& got = received_.emplace(Received{outgoing.exchange(call)});
  for (int64_t device = 0; device < tables.devices(); ++device) {
    for (size_t offset = 0; offset < got.buffer.bytes_of(device); offset += got.buckets.back().head.bytes())
      got.buckets.emplace_back(got.buffer.of(device) + offset).peer = device;
  }
}

void IdExchange::pack(const Sent& sent, std::byte* data, const float* cotangents) const {
  const Route& route = *sent.route;
  std::memcpy(data, &sent.head, sizeof sent.head);
  const Bucket bucket(data);
  std::copy_n(route.rows, route.id_count, bucket.rows);
  std::copy_n(route.ends, route.bag_count, bucket.ends);
  for (size_t i = 0; i < route.id_count && bucket.weights; ++i) bucket.weights[i] = batch_.weights()[route.position(i)];
  for (size_t i = 0; i < route.id_count && sent.head.has_raw_ids; ++i)
    std::memcpy(bucket.raw_ids + 2 * i, batch_.ids() + route.position(i), sizeof(int64_t));
  const TablesData& tables = batch_.tables();
  const int64_t column = tables.features[route.feature].column + block_of(sent).column;
  for (size_t bag = 0; bag < route.bag_count && cotangents; ++bag) {
    if (bag + kRowsAhead < route.bag_count)
      prefetch(cotangents + route.bags[bag + kRowsAhead] * tables.width + column, 4 * sent.head.columns);
    std::copy_n(cotangents + route.bags[bag] * tables.width + column, sent.head.columns,
                bucket.cotangents + bag * sent.head.columns);
  }
}

void IdExchange::collect(size_t (*count)(const Bucket::Header&),
                         FunctionRef<void(const Bucket&, size_t, size_t, float*)> answer,
                         FunctionRef<void(const Route&, const Block&, const float*)> take) const {
  struct Task {
    const Bucket* bucket;
    size_t first, last, offset;
  };
  std::vector<Task> tasks;
  std::vector<size_t> bytes(batch_.tables().devices());
  size_t cost = 0;
  for (const Bucket& bucket : received().buckets) {
    for (size_t first = 0; first < bucket.head.bags; first = tasks.back().last) {
      const auto* last = std::lower_bound(bucket.ends + first, bucket.ends + bucket.head.bags - 1,
                                          bucket.begin_of(first) + kIdsInTask);
      tasks.push_back({&bucket, first, static_cast<size_t>(last - bucket.ends) + 1, bytes[bucket.peer]});
    }
    bytes[bucket.peer] += sizeof(float) * count(bucket.head);
    cost += size_t{bucket.head.ids} * (32 + bucket.head.columns);
  }
  const AllToAllBuffer answers(call_, bytes);
  for_each_index(tasks.size(), cost, [&](size_t i) {
    const auto [bucket, first, last, offset] = tasks[i];
    answer(*bucket, first, last, reinterpret_cast<float*>(answers.of(bucket->peer) + offset));
  });

  std::vector<size_t> offsets;
  std::vector<size_t> first_of_feature;
  std::ranges::fill(bytes, cost = 0);
  for (size_t i = 0; i < sent_.size(); cost += count(sent_[i++].head)) {
    offsets.push_back(
        std::exchange(bytes[sent_[i].device], bytes[sent_[i].device] + sizeof(float) * count(sent_[i].head)));
    if (i == 0 || sent_[i].route->feature != sent_[i - 1].route->feature) first_of_feature.push_back(i);
  }
  first_of_feature.push_back(sent_.size());
  const AllToAllBuffer back = answers.exchange(call_, bytes);
  for_each_index(first_of_feature.size() - 1, cost, [&](size_t feature) {
    for (size_t i = first_of_feature[feature]; i < first_of_feature[feature + 1]; ++i)
      take(*sent_[i].route, block_of(sent_[i]), reinterpret_cast<const float*>(back.of(sent_[i].device) + offsets[i]));
  });
}

}  // namespace ramie::detail::cpu
