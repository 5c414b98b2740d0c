#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "libs/embedding/tables/type.h"
#include "runtime/device.h"
#include "runtime/handles.h"

namespace ramie::detail {

/// A block of a table in memory: each of its planes, row-major. It has none on a device that does not own the block.
struct TableShard {
  std::vector<std::shared_ptr<std::byte>> planes;
  bool is_mapped = false;  ///< From a file, and so read-only.
  bool is_on_disk = false;
  DeviceState* accelerator = nullptr;

  /// Zeros. On the host they are in huge pages, which take no memory until they are written.
  static TableShard allocate(const TableData& table, const Block& block, DeviceState* accelerator = nullptr,
                             const std::string& on_disk = "");
  /// Itself, or else a copy.
  TableShard on_host(const TableData& table, const Block& block) const;
  /// Between the host and a plane here, in either direction.
  void transfer(void* target, const void* source, size_t bytes) const;
  /// Has the disk read these rows together, which would otherwise be waited for one by one.
  void read_ahead(const TableData& table, const Block& block, std::span<const std::uint32_t> rows) const;
  /// Gives back the memory of the rows in a range, as far as that is whole pages. Those before it are gone already.
  void release_rows(const TableData& table, const Block& block, int64_t begin, int64_t end) const;

  template <class T>
  T* plane(size_t i) const {
    return reinterpret_cast<T*>(planes[i].get());
  }
};

/// Rows of a block as they were before a call changed them, the oldest first.
class SavedRows {
 public:
  /// Makes room for so many more, and gives the place of the first.
  size_t extend(const TableData& table, const Block& block, size_t count);
  /// Threads may fill different places at once.
  void save(size_t place, const TableData& table, const Block& block, const TableShard& shard, std::uint32_t row);
  void restore(const TableData& table, const Block& block, const TableShard& shard) const;
  /// It keeps its memory for the next call.
  void clear() { count_ = distinct_ = 0; }

 private:
  void drop_repeats(size_t row_bytes);

  std::vector<std::uint32_t> rows_;
  std::vector<std::byte> bytes_;
  size_t count_ = 0, distinct_ = 0;
};

/// One device's blocks of a collection. They change in place, so each change ends the values that stood for them.
struct TableStore {
  TableStore(const TablesData& type, int64_t position, std::uint64_t random_seed);

  const TablesData& tables;
  int64_t device;
  std::vector<std::vector<TableShard>> shards;  ///< By table and block.
  DeviceState* accelerator = nullptr;           ///< If they are not in the host's memory.
  std::uint64_t seed;
  int64_t steps = 0;

  std::shared_mutex mutex;
  std::mutex turnstile;  ///< Held while waiting for that, so that readers cannot keep a writer out for ever.
  std::uint64_t version = 0;
  std::map<std::pair<size_t, size_t>, SavedRows> saved;  ///< By table and block, while a call may yet fail.
  /// The same on an accelerator, the oldest first.
  struct Undo {
    std::vector<std::function<void()>> steps;
    std::map<const TableShard*, size_t> bytes;
  } undo;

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

  /// Throws if it has changed since. The caller holds its lock.
  TableStore& current() const;
  Transaction transaction() const override;

  std::shared_ptr<TableStore> store;
  std::uint64_t version;
};

}  // namespace ramie::detail
