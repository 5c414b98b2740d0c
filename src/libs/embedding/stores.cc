#include "libs/embedding/stores.h"

#include "core/tracing/devices.h"
#include "core/tracing/donation.h"
#include "core/tracing/trace.h"
#include "libs/embedding/config.h"

namespace ramie::detail {
namespace {

TablesValue value_in(const Storage& shard) {
  const Storage::Pin pin(shard);
  shard.wait();  // Whatever its device, a handle is in the host's memory.
  return TablesValue::behind(*reinterpret_cast<const Handle*>(shard.memory()->data()));
}

}  // namespace

Stores new_stores(const TablesData& tables, std::uint64_t seed, int64_t steps) {
  Stores stores;
  for (const int64_t position : tables.mesh ? tables.mesh->own : Shape{0}) {
    stores.emplace_back(std::make_shared<TableStore>(tables, position, seed))->steps = steps;
    if (tables.are_on_accelerators) stores.back()->accelerator = &state_at(tables.mesh->device_ids[position]);
  }
  return stores;
}

void allocate_missing(const Stores& stores) {
  for (const auto& store : stores) {
    for (size_t i = 0; i < store->shards.size(); ++i) {
      const TableData& table = store->tables.tables[i];
      for (size_t block = 0; block < table.blocks.size(); ++block) {
        TableShard& shard = store->shards[i][block];
        if (table.blocks[block].is_on(store->device) && shard.planes.empty())
          shard = TableShard::allocate(table, table.blocks[block], store->accelerator, store->tables.on_disk);
      }
    }
  }
}

Array handle_to(const Stores& stores) {
  const TablesData& tables = stores.front()->tables;
  auto data = make_recycled<ArrayData>(tables.handle());
  if (tables.mesh) data->sharding = ShardingData::intern(*tables.mesh);
  for (const auto& store : stores) {
    const auto value = std::make_shared<TablesValue>(store);
    std::shared_ptr<Lease> memory = allocate_handles(1);
    *reinterpret_cast<Handle*>(memory->data()) = value.get();
    own_referents(memory->data());
    DeviceState& device = tables.mesh ? state_at(tables.mesh->device_ids[store->device]) : default_device();
    data->shards.emplace_back(make_recycled<Storage>(device, std::move(memory)))->committed = tables.mesh != nullptr;
  }
  return ArrayAccess::wrap(std::move(data));
}

OpenTables::OpenTables(const Array& handle) : handle_(handle) {
  tables_of(handle);
  if (Trace::current()) fail("this is for between steps, and a traced function cannot do it");
  if (!is_sharded(handle)) storage_of(handle);  // Throws for a placeholder, or a tracer that has leaked.
  wait_for_readers(handle);
  std::vector<TablesValue> values;
  for (const StoragePtr& shard : data_of(handle).shards) stores.push_back(values.emplace_back(value_in(*shard)).store);
  locks_.emplace(stores, true);
  for (const TablesValue& value : values) value.current();
}

bool OpenTables::holds(const Array& handle) const {
  return std::ranges::any_of(data_of(handle).shards,
                             [&](const StoragePtr& shard) { return value_in(*shard).store == stores[0]; });
}

void OpenTables::consume() const {
  for (const auto& store : stores) ++store->version;
  for (const StoragePtr& shard : data_of(handle_).shards) shard->donate(Scope::current_location());
}

}  // namespace ramie::detail
