#include "runtime/tables/store.h"

#include <sys/mman.h>

#include "base/error.h"

namespace ramie::detail {
namespace {

size_t whole_huge_pages(size_t bytes) { return bytes / kHugePage * kHugePage; }

std::shared_ptr<std::byte> map_zeros(size_t bytes) {
  const size_t mapped = bytes + (bytes >= kHugePage ? kHugePage : 0);
  void* first = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (first == MAP_FAILED) fail<OutOfMemoryError>("cannot allocate {} bytes for a table", bytes);
  void* data = first;
  if (size_t room = mapped; bytes >= kHugePage)
    madvise(std::align(kHugePage, bytes, data, room), whole_huge_pages(bytes), MADV_HUGEPAGE);
  return {static_cast<std::byte*>(data), [first, mapped](std::byte* /*data*/) { munmap(first, mapped); }};
}

}  // namespace

TableShard TableShard::allocate(const TableData& table, const Block& block) {
  TableShard shard;
  for (const Plane& plane : table.planes) shard.planes.push_back(map_zeros(block.rows * plane.row_bytes(block)));
  return shard;
}

void TableShard::release_rows(const TableData& table, const Block& block, int64_t begin, int64_t end) const {
  for (size_t i = 0; i < planes.size() && !is_mapped; ++i) {
    const size_t first = whole_huge_pages(begin * table.planes[i].row_bytes(block));
    madvise(planes[i].get() + first, whole_huge_pages(end * table.planes[i].row_bytes(block)) - first, MADV_DONTNEED);
  }
}

TableStore::TableStore(const TablesData& type, int64_t position, std::uint64_t random_seed)
    : tables(type), device(position), seed(random_seed), ids(type.tables.size()) {
  for (const TableData& table : type.tables) shards.emplace_back(table.blocks.size());
}

const TablesValue& TablesValue::behind(Handle handle) {
  const auto* value = dynamic_cast<const TablesValue*>(handle);
  if (!value) fail("this needs the tables themselves, but is given a gradient or a tangent of them");
  return *value;
}

void TablesValue::require_current() const {
  if (version != store->version) fail("these tables have been changed in place since; use what that call returned");
}

}  // namespace ramie::detail
