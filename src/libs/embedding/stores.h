#pragma once

#include "core/tracing/array_data.h"
#include "libs/embedding/tables/transaction.h"
#include "runtime/collectives/processes.h"

// The tables behind a handle, for what is done to them between steps.

namespace ramie::detail {

/// Those of this process's devices.
using Stores = std::vector<std::shared_ptr<TableStore>>;

/// With no shards yet.
Stores new_stores(const TablesData& tables, std::uint64_t seed, int64_t steps);
/// Gives each block that a store owns, and does not have, its zeros.
void allocate_missing(const Stores& stores);
Array handle_to(const Stores& stores);

/// The stores of a handle, which no step uses while this lives.
class OpenTables {
 public:
  explicit OpenTables(const Array& handle);

  const TablesData& type() const { return stores.front()->tables; }
  bool holds(const Array& handle) const;
  /// Ends the handle, and every other value that stood for the stores.
  void consume() const;

  Stores stores;

 private:
  Array handle_;
  std::optional<StoreLocks> locks_;
};

inline bool spans_processes(const TablesData& tables) { return tables.mesh && tables.mesh->spans_processes(); }

/// Calls `work`. If the processes do it `together`, a failure in any is one in all, as an `E` in the others.
template <class E = Error>
void all_or_none(bool together, std::string_view what, FunctionRef<void()> work) {
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    if (!together) throw;
    failure = std::current_exception();
  }
  if (together) CollectiveCall(digest_of(what)).end<E>(failure);
}

}  // namespace ramie::detail
