#pragma once

#include "libs/embedding/tables/store.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// Locks on stores, for reading or for writing. All are taken at once and in one order, so that two calls cannot each
/// hold one device's and wait for the other's.
class StoreLocks {
 public:
  StoreLocks(std::vector<std::shared_ptr<TableStore>> stores, bool writes);

  const std::vector<std::shared_ptr<TableStore>>& stores() const { return stores_; }

 private:
  std::vector<std::shared_ptr<TableStore>> stores_;
  std::vector<std::shared_lock<std::shared_mutex>> reading_;
  std::vector<std::unique_lock<std::shared_mutex>> writing_;
};

/// Runs a call with the tables locked. If it fails, they are as they were before it.
void with_tables(std::span<const Handle> handles, bool writes, FunctionRef<void()> call);

}  // namespace ramie::detail
