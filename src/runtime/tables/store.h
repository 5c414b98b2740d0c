#pragma once

#include <atomic>
#include <shared_mutex>

#include "ir/tables.h"
#include "runtime/tables/handles.h"

namespace ramie::detail {

/// A block of a table in memory: each of its planes, row-major. It has none on a device that does not own the block.
struct TableShard {
  std::vector<std::shared_ptr<std::byte>> planes;
  bool is_mapped = false;  ///< From a file, and so read-only.

  /// Zeros, in huge pages, which take no memory until they are written.
  static TableShard allocate(const TableData& table, const Block& block);
  /// Gives back the memory of the rows in a range, as far as that is whole pages. Those before it are gone already.
  void release_rows(const TableData& table, const Block& block, int64_t begin, int64_t end) const;

  template <class T>
  T* plane(size_t i) const {
    return reinterpret_cast<T*>(planes[i].get());
  }
};

/// One device's blocks of a collection. They change in place, so each change ends the values that stood for them.
struct TableStore {
  TableStore(const TablesData& type, int64_t position, std::uint64_t random_seed);

  const TablesData& tables;
  int64_t device;
  std::vector<std::vector<TableShard>> shards;  ///< By table and block.
  std::uint64_t seed;
  int64_t steps = 0;

  std::shared_mutex mutex;
  std::uint64_t version = 0;

  /// What this device has looked up: calls, its share of their samples, and ids by table.
  std::atomic<int64_t> lookups = 0;
  std::atomic<double> samples = 0;
  std::vector<std::atomic<int64_t>> ids;
};

/// What a handle to tables points to.
struct TablesValue final : Referent {
  explicit TablesValue(std::shared_ptr<TableStore> held) : store(std::move(held)), version(store->version) {}

  /// Throws unless it is to tables.
  static const TablesValue& behind(Handle handle);

  /// A lock on the store. Throws if that has changed since.
  template <template <class> class Lock>
  Lock<std::shared_mutex> lock() const {
    Lock held(store->mutex);
    require_current();
    return held;
  }

  std::shared_ptr<TableStore> store;
  std::uint64_t version;

 private:
  void require_current() const;
};

}  // namespace ramie::detail
