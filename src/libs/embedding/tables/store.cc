#include "libs/embedding/tables/store.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <unordered_set>

#include "core/base/error.h"
#include "ramie/io.h"
#include "runtime/transfer.h"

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

/// The system keeps the pages that are in use, and writes the others back when it needs their memory.
std::shared_ptr<std::byte> zeros_in(const std::string& folder, size_t bytes) {
  std::string path = folder + "/ramie-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file >= 0) unlink(path.c_str());
  // Its room is taken now, or a full disk would later be a SIGBUS.
  int cause = file < 0 ? errno : posix_fallocate(file, 0, static_cast<off_t>(bytes));
  void* data = cause != 0 ? MAP_FAILED : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (cause == 0 && data == MAP_FAILED) cause = errno;
  if (file >= 0) close(file);
  if (cause != 0) fail<io::FileError>("cannot keep {} bytes of a table in {}: {}", bytes, folder, std::strerror(cause));
  madvise(data, bytes, MADV_RANDOM);
  return {static_cast<std::byte*>(data), [bytes](std::byte* own) { munmap(own, bytes); }};
}

std::shared_ptr<std::byte> zeros_on(DeviceState& device, size_t bytes) {
  const auto memory = std::make_shared<Lease>(device.pool(), bytes);
  const int queue_id = device.transfer_queue().id();
  run_to_end(device.backend(), queue_id, [&] { device.backend().clear(memory->data(), bytes, queue_id); });
  return {memory, memory->data()};
}

long blocks_read_by_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

}  // namespace

TableShard TableShard::allocate(const TableData& table, const Block& block, DeviceState* accelerator,
                                const std::string& on_disk) {
  TableShard shard{.is_on_disk = !on_disk.empty(), .accelerator = accelerator};
  for (const Plane& plane : table.planes) {
    const size_t bytes = block.rows * plane.row_bytes(block);
    shard.planes.push_back(accelerator       ? zeros_on(*accelerator, bytes)
                           : on_disk.empty() ? map_zeros(bytes)
                                             : zeros_in(on_disk, bytes));
  }
  return shard;
}

TableShard TableShard::on_host(const TableData& table, const Block& block) const {
  if (!accelerator) return *this;
  TableShard copy = allocate(table, block);
  for (size_t i = 0; i < planes.size(); ++i)
    transfer(copy.planes[i].get(), planes[i].get(), block.rows * table.planes[i].row_bytes(block));
  return copy;
}

void TableShard::transfer(void* target, const void* source, size_t bytes) const {
  if (!accelerator) return void(std::memcpy(target, source, bytes));
  const int queue_id = accelerator->transfer_queue().id();
  run_to_end(accelerator->backend(), queue_id, [&] { accelerator->backend().copy(target, source, bytes, queue_id); });
}

void TableShard::read_ahead(const TableData& table, const Block& block, std::span<const std::uint32_t> rows) const {
  constexpr size_t kSample = 16, kRun = 256;
  static const auto page = static_cast<size_t>(getpagesize());
  if ((!is_on_disk && !is_mapped) || rows.size() <= kSample) return;
  const auto reads_disk = [&](size_t first, size_t count, const auto& fetch) {
    const long before = blocks_read_by_thread();
    for (const std::uint32_t row : rows.subspan(first, std::min(count, rows.size() - first))) {
      for (size_t i = 0; i < planes.size() && row < block.rows; ++i)
        fetch(planes[i].get() + row * table.planes[i].row_bytes(block), table.planes[i].row_bytes(block));
    }
    return blocks_read_by_thread() > before;
  };
  const auto touch = [](const volatile std::byte* row, size_t /*bytes*/) { [[maybe_unused]] const std::byte _ = *row; };
  const auto advise = [](std::byte* row, size_t bytes) {
    const size_t into_page = reinterpret_cast<std::uintptr_t>(row) % page;
    madvise(row - into_page, into_page + bytes, MADV_WILLNEED);
  };
  // Advice costs more than a lookup in memory does, so it goes on only while it is needed.
  if (!reads_disk(0, kSample, touch)) return;
  for (size_t first = kSample; first < rows.size() && reads_disk(first, kRun, advise);) first += kRun;
}

void TableShard::release_rows(const TableData& table, const Block& block, int64_t begin, int64_t end) const {
  for (size_t i = 0; i < planes.size() && !is_mapped && !accelerator; ++i) {
    const size_t first = whole_huge_pages(begin * table.planes[i].row_bytes(block));
    madvise(planes[i].get() + first, whole_huge_pages(end * table.planes[i].row_bytes(block)) - first, MADV_DONTNEED);
  }
}

size_t SavedRows::extend(const TableData& table, const Block& block, size_t count) {
  size_t row_bytes = 0;
  for (const Plane& plane : table.planes) row_bytes += plane.row_bytes(block);
  if (count_ > 2 * (distinct_ + count) + 4096) drop_repeats(row_bytes);  // A loop meets the same rows at every step.
  rows_.resize(std::max(rows_.size(), count_ + count));
  bytes_.resize(rows_.size() * row_bytes);
  return std::exchange(count_, count_ + count);
}

void SavedRows::drop_repeats(size_t row_bytes) {
  std::unordered_set<std::uint32_t> seen(count_);
  distinct_ = 0;
  for (size_t i = 0; i < count_; ++i) {
    if (!seen.insert(rows_[i]).second) continue;
    std::memmove(&bytes_[distinct_ * row_bytes], &bytes_[i * row_bytes], row_bytes);
    rows_[distinct_++] = rows_[i];
  }
  count_ = distinct_;
}

void SavedRows::save(size_t place, const TableData& table, const Block& block, const TableShard& shard,
                     std::uint32_t row) {
  rows_[place] = row;
  std::byte* next = &bytes_[place * (bytes_.size() / rows_.size())];
  for (size_t i = 0; i < table.planes.size(); ++i) {
    const size_t bytes = table.planes[i].row_bytes(block);
    next = std::copy_n(shard.plane<std::byte>(i) + row * bytes, bytes, next);
  }
}

void SavedRows::restore(const TableData& table, const Block& block, const TableShard& shard) const {
  for (size_t place = count_; place-- > 0;) {
    const std::byte* next = &bytes_[place * (bytes_.size() / rows_.size())];
    for (size_t i = 0; i < table.planes.size(); ++i) {
      const size_t bytes = table.planes[i].row_bytes(block);
      std::copy_n(std::exchange(next, next + bytes), bytes, shard.plane<std::byte>(i) + rows_[place] * bytes);
    }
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

TableStore& TablesValue::current() const {
  if (version != store->version)
    fail("this array was donated: these tables have been changed in place since; use what that call returned");
  return *store;
}

}  // namespace ramie::detail
