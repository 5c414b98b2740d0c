#include "libs/embedding/gpu/work.h"

#include "core/base/error.h"
#include "runtime/transfer.h"

namespace ramie::detail::gpu {

Scratch TableWork::zeros(size_t bytes) {
  Scratch memory = allocate(bytes);
  clear(memory->data(), bytes);
  return memory;
}

Scratch TableWork::gathered(const Tensor& own, int64_t devices) {
  Scratch all = allocate(devices * own.type->bytes());
  if (devices == 1)
    backend.copy(all->data(), own.data, all->bytes(), call.queue_id);
  else
    call.carry({.kind = Request::Kind::gather,
                .source = own.as<std::byte>(),
                .target = all->data(),
                .block_bytes = own.type->bytes(),
                .device = &call.place});
  return all;
}

Scratch TableWork::downloaded(const void* data, size_t bytes) const {
  auto copy = std::make_shared<Lease>(call.place.place(MemoryKind::host).pool(), bytes);
  download(call.place, copy->data(), data, bytes, call.queue_id);
  return copy;
}

std::vector<OwnBlock> OwnBlock::all_of(const TablesData& tables, size_t table, int64_t device) {
  std::vector<OwnBlock> all;
  for (size_t index = 0; const Block& block : tables.tables[table].blocks) {
    if (block.is_on(device)) all.push_back({tables.tables[table], block, index});
    ++index;
  }
  return all;
}

std::string OwnBlock::by_columns() const {
  return fmt::format("const long columns = {}, at = item / columns, column = item % columns;\n", block.columns);
}

Arguments OwnBlock::planes(const TableShard& shard) const {
  const size_t size = itemsize(table.planes[0].dtype);
  const std::array names = {size == 1   ? "uchar plane0"
                            : size == 2 ? "ushort plane0"
                                        : "float plane0",
                            "float plane1", "float plane2"};
  Arguments all;
  for (const auto& plane : shard.planes) all.emplace_back(names.at(all.size()), plane.get());
  return all;
}

std::string OwnBlock::weight_at(std::string_view element) const {
  const std::string stored = fmt::format("plane0[{}]", element);
  const DType dtype = table.config.dtype;
  if (dtype == int8) return fmt::format("({} * plane1[row] + plane2[row])", stored);
  return is_half(dtype) ? fmt::format("from_{}({})", short_name(dtype), stored) : stored;
}

}  // namespace ramie::detail::gpu
