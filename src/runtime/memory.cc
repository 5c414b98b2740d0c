#include "runtime/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <mutex>
#include <thread>

#include "core/base/error.h"
#include "core/base/exit.h"
#include "core/base/settings.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

constexpr size_t kGranule = 64;
constexpr size_t kIdleAllowance = size_t{64} << 20;

std::mutex pools_mutex;
std::vector<MemoryPool*> untidy_pools;  // Those with more than the allowance. A thread tends them while there are any.
bool is_tending = false;

size_t page_size() { return sysconf(_SC_PAGESIZE); }
size_t whole_pages(size_t bytes) { return (bytes + page_size() - 1) / page_size() * page_size(); }

/// Memory between two pages that fault. Blocks touch the upper and the lower one in turn, and start as NaNs.
std::byte* allocate_guarded(size_t bytes) {
  static std::atomic<unsigned> turn = 0;
  const size_t usable = whole_pages(bytes + 1);
  void* mapping = mmap(nullptr, usable + 2 * page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail<OutOfMemoryError>("cannot allocate {} bytes between guard pages", bytes);
  std::byte* first = static_cast<std::byte*>(mapping) + page_size();
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  std::memset(first, 0xff, usable);
  return std::popcount(turn++) % 2 == 1 && bytes % page_size() != 0 ? first + usable - bytes : first;
}

void free_guarded(std::byte* data, size_t bytes) {
  std::byte* first = data - reinterpret_cast<std::uintptr_t>(data) % page_size();
  munmap(first - page_size(), whole_pages(bytes + 1) + 2 * page_size());
}

}  // namespace

Lease::Lease(MemoryPool& pool, size_t bytes)
    : pool_(&pool), bytes_(bytes), guarded_(settings().guard_pages && !pool.allocator_.is_accelerator) {
  if (bytes > pool.allocator_.capacity()) {
    fail<OutOfMemoryError>("cannot allocate {} bytes: the device has {} in all", bytes, pool.allocator_.capacity());
  }
  data_ = guarded_ ? allocate_guarded(bytes) : static_cast<std::byte*>(pool.take(bytes));
  if (profiling()) record_lease(pool.kind_, static_cast<int64_t>(bytes));
}

Lease::Lease(const void* data, size_t bytes, std::shared_ptr<const void> owner)
    : data_(static_cast<std::byte*>(const_cast<void*>(data))), bytes_(bytes), owner_(std::move(owner)) {}

Lease::~Lease() {
  if (!pool_) return;
  if (profiling()) record_lease(pool_->kind_, -static_cast<int64_t>(bytes_));
  guarded_ ? free_guarded(data_, bytes_) : pool_->give_back(data_, bytes_);
}

std::shared_ptr<Lease> Lease::owned_copy() const {
  const auto copy = std::make_shared<std::vector<std::byte>>(data_, data_ + bytes_);
  return std::make_shared<Lease>(copy->data(), copy->size(), copy);
}

MemoryPool::MemoryPool(Allocator& allocator, MemoryKind kind) : allocator_(allocator), kind_(kind) {
  // A forked child drops arrays too, so it must not inherit the lock from a thread that it lacks.
  constexpr auto unlock = [] { pools_mutex.unlock(); };
  static std::once_flag once;
  std::call_once(
      once, pthread_atfork, [] { pools_mutex.lock(); }, unlock,
      [] {
        untidy_pools.clear();
        is_tending = false;
        pools_mutex.unlock();
      });
}

MemoryPool::~MemoryPool() {
  const std::lock_guard lock(pools_mutex);
  std::erase(untidy_pools, this);
  release_idle();
}

std::shared_ptr<Lease> MemoryPool::shared_arena(const void* order, size_t bytes) {
  std::unique_lock lock(pools_mutex);
  std::shared_ptr<Lease> arena = arenas_[order].lock();
  lock.unlock();
  if (arena && arena->bytes() >= bytes) return arena;
  arena = std::make_shared<Lease>(*this, bytes);
  lock.lock();
  arenas_[order] = arena;
  return arena;
}

// Classes count granules as a float does: an exponent, and three bits of mantissa, rounded up.
size_t MemoryPool::class_of(size_t bytes) {
  const size_t granules = (std::max<size_t>(bytes, 1) - 1) / kGranule;
  const size_t shift = std::bit_width(granules / (2 * kClassesPerDoubling));
  return shift * kClassesPerDoubling + (granules >> shift);
}

size_t MemoryPool::bytes_of(size_t size_class) {
  const size_t shift = std::max<size_t>(size_class / kClassesPerDoubling, 1) - 1;
  return ((size_class - shift * kClassesPerDoubling + 1) << shift) * kGranule;
}

void* MemoryPool::take(size_t bytes) {
  const size_t size_class = class_of(bytes);
  const size_t rounded = bytes_of(size_class);
  const std::lock_guard lock(pools_mutex);
  void* memory = nullptr;
  if (std::vector<void*>& idle = idle_[size_class]; !idle.empty()) {
    memory = idle.back();
    idle.pop_back();
    unused_[size_class] = std::min(unused_[size_class], idle.size());
    idle_bytes_ -= rounded;
  } else {
    // Idle blocks of sizes that are no longer asked for are dropped once they outweigh what the program really uses.
    const size_t bound = std::min(kIdleAllowance + peak_bytes_, allocator_.capacity() / 4);
    if (idle_bytes_ > bound) release_idle();
    record_count(&Recording::allocations);
    memory = allocator_.allocate(rounded);
    if (!memory) {
      release_idle();
      memory = allocator_.allocate(rounded);
    }
    if (!memory) fail<OutOfMemoryError>("cannot allocate {} bytes, with {} in use", bytes, leased_bytes_);
  }
  peak_bytes_ = std::max(peak_bytes_, leased_bytes_ += rounded);
  return memory;
}

void MemoryPool::give_back(void* memory, size_t bytes) {
  const size_t size_class = class_of(bytes);
  const std::lock_guard lock(pools_mutex);
  idle_[size_class].push_back(memory);
  idle_bytes_ += bytes_of(size_class);
  leased_bytes_ -= bytes_of(size_class);
  if (idle_bytes_ <= kIdleAllowance || std::ranges::count(untidy_pools, this) > 0) return;
  untidy_pools.push_back(this);
  unused_ = {};
  try {
    if (!is_tending) std::thread(tend_pools).detach();
    is_tending = true;
  } catch (const std::system_error&) {
    untidy_pools.clear();  // The next block that comes back tries again.
  }
}

void MemoryPool::tend_pools() {
  for (bool goes_on = true; goes_on;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(750));
    std::unique_lock lock(pools_mutex);
    bool has_released = false;
    for (MemoryPool* pool : is_exiting() ? std::vector<MemoryPool*>() : untidy_pools) {
      const size_t before = pool->idle_bytes_;
      pool->release_unused();
      has_released = has_released || pool->idle_bytes_ < before;
    }
    std::erase_if(untidy_pools, [](const MemoryPool* pool) { return pool->idle_bytes_ <= kIdleAllowance; });
    goes_on = is_tending = !untidy_pools.empty();
    lock.unlock();
    if (has_released) malloc_trim(0);  // Or malloc keeps the smaller blocks.
  }
}

void MemoryPool::release_unused() {
  for (size_t size_class = idle_.size(); size_class-- > 0;) {
    std::vector<void*>& idle = idle_[size_class];
    for (size_t count = unused_[size_class]; count > 0 && idle_bytes_ > kIdleAllowance; --count) {
      allocator_.free(idle.back(), bytes_of(size_class));
      idle.pop_back();
      idle_bytes_ -= bytes_of(size_class);
    }
    unused_[size_class] = idle.size();
  }
}

void MemoryPool::release_idle() {
  for (size_t size_class = 0; size_class < idle_.size(); ++size_class) {
    for (void* memory : idle_[size_class]) allocator_.free(memory, bytes_of(size_class));
    idle_[size_class].clear();
  }
  unused_ = {};
  idle_bytes_ = 0;
}

}  // namespace ramie::detail
