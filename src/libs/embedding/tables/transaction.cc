#include "libs/embedding/tables/transaction.h"

#include "core/base/error.h"
#include "runtime/job.h"

namespace ramie::detail {

StoreLocks::StoreLocks(std::vector<std::shared_ptr<TableStore>> stores, bool writes) : stores_(std::move(stores)) {
  std::ranges::sort(stores_);
  stores_.erase(std::unique(stores_.begin(), stores_.end()), stores_.end());
  const auto take = [](TableStore& store, auto& lock) {
    if (WithinJob::holds()) {  // The call around this one may have it.
      if (!lock.try_lock()) fail("a callback cannot wait for tables that a running call holds");
      return;
    }
    const std::lock_guard turn(store.turnstile);
    lock.lock();
  };
  for (const auto& store : stores_) {
    writes ? take(*store, writing_.emplace_back(store->mutex, std::defer_lock))
           : take(*store, reading_.emplace_back(store->mutex, std::defer_lock));
  }
}

Referent::Transaction TablesValue::transaction() const { return with_tables; }

void with_tables(std::span<const Handle> handles, bool writes, FunctionRef<void()> call) {
  std::vector<std::shared_ptr<TableStore>> stores;
  for (const Handle handle : handles) stores.push_back(TablesValue::behind(handle).store);
  const StoreLocks locks(std::move(stores), writes);
  if (!writes) return call();

  std::vector<std::pair<std::uint64_t, int64_t>> before;
  for (const auto& store : locks.stores()) {
    before.emplace_back(store->version, store->steps);
    for (auto& [place, rows] : store->saved) rows.clear();
  }
  try {
    call();
    for (const auto& store : locks.stores()) store->undo = {};
  } catch (...) {
    for (auto counts = before.begin(); const auto& store : locks.stores()) {
      for (const auto& [place, rows] : store->saved) {
        const TableData& table = store->tables.tables[place.first];
        rows.restore(table, table.blocks[place.second], store->shards[place.first][place.second]);
      }
      for (auto undo = std::exchange(store->undo, {}).steps; !undo.empty(); undo.pop_back()) undo.back()();
      std::tie(store->version, store->steps) = *counts++;
    }
    throw;
  }
}

}  // namespace ramie::detail
