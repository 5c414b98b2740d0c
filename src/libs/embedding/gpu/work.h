#pragma once

#include "libs/embedding/tables/call.h"
#include "libs/embedding/tables/store.h"

namespace ramie::detail::gpu {

using Scratch = std::shared_ptr<Lease>;

/// One operation on the tables of a GPU. It is destroyed only once the device has done all that it started.
class TableWork {
 public:
  explicit TableWork(const TableCall& own) : backend(own.place.backend()), call(own) {}

  Scratch allocate(size_t bytes) { return held_.emplace_back(std::make_shared<Lease>(call.place.pool(), bytes)); }
  /// By a kernel, so that it is part of the same graph.
  void clear(void* words, size_t bytes) const {
    for_each(static_cast<int64_t>(bytes / 4), "words[item] = 0;", {{"uint words", words}});
  }
  Scratch zeros(size_t bytes);
  /// The tensor of each device, one after another.
  Scratch gathered(const Tensor& own, int64_t devices);
  Scratch downloaded(const void* data, size_t bytes) const;

  void for_each(int64_t items, const std::string& body, const Arguments& arguments) const {
    backend.for_each(items, body, arguments, call.queue_id);
  }

  Backend& backend;
  const TableCall& call;

 private:
  std::vector<Scratch> held_;
};

/// A block that this device has, as kernels see it.
struct OwnBlock {
  static std::vector<OwnBlock> all_of(const TablesData& tables, size_t table, int64_t device);

  /// For a kernel with an item for each of the block's `columns`, at each of some positions `at`.
  std::string by_columns() const;
  /// Where it is in its table.
  Arguments place() const { return {{"first_row", block.row}, {"rows", block.rows}, {"first_column", block.column}}; }
  /// Its `plane0` and so on, as words.
  Arguments planes(const TableShard& shard) const;
  /// The float at an element of the weights, which is in the block's `row`.
  std::string weight_at(std::string_view element) const;

  const TableData& table;
  const Block& block;
  size_t index;
};

}  // namespace ramie::detail::gpu
