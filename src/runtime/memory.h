#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "core/ir/type.h"

namespace ramie::detail {

inline constexpr size_t kHugePage = size_t{2} << 20;

/// Where a pool gets its memory.
class Allocator {
 public:
  virtual ~Allocator() = default;
  /// Null if there is no room.
  virtual void* allocate(size_t bytes) = 0;
  virtual void free(void* memory, size_t bytes) = 0;
  /// All that the device has.
  virtual size_t capacity() const = 0;

  /// An accelerator's addresses only name its memory, and the host cannot follow them.
  bool is_accelerator = false;
};

class MemoryPool;

/// Memory on loan from a pool, or from the user. It goes back when the lease ends.
class Lease {
 public:
  Lease(MemoryPool& pool, size_t bytes);
  /// The user's own memory, which `owner`, if there is one, keeps alive.
  Lease(const void* data, size_t bytes, std::shared_ptr<const void> owner);
  ~Lease();
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  std::byte* data() const { return data_; }
  size_t bytes() const { return bytes_; }
  bool writable() const { return pool_ != nullptr; }
  /// Only the user knows how long it lasts, so no work on it may outlive the call that asked for that work.
  bool borrowed() const { return !pool_ && !owner_; }
  std::shared_ptr<Lease> owned_copy() const;

 private:
  MemoryPool* pool_ = nullptr;
  std::byte* data_;
  size_t bytes_;
  bool guarded_ = false;
  std::shared_ptr<const void> owner_;
};

/// Keeps returned blocks by size class, up to a bound, so that a steady step asks the system for nothing. What then
/// lies unused for a second or two goes back to it.
class MemoryPool {
 public:
  MemoryPool(Allocator& allocator, MemoryKind kind);
  ~MemoryPool();
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  /// Memory for work that runs in turn under `order`, which is shared with such work that still holds enough.
  std::shared_ptr<Lease> shared_arena(const void* order, size_t bytes);

 private:
  friend class Lease;
  static constexpr size_t kClassesPerDoubling = 8;

  static size_t class_of(size_t bytes);
  static size_t bytes_of(size_t size_class);
  void* take(size_t bytes);
  void give_back(void* memory, size_t bytes);
  void release_idle();
  void release_unused();
  static void tend_pools();

  Allocator& allocator_;
  MemoryKind kind_;

  std::array<std::vector<void*>, 64 * kClassesPerDoubling> idle_;
  std::array<size_t, 64 * kClassesPerDoubling> unused_ = {};  ///< How many of those have been idle since the last look.
  std::map<const void*, std::weak_ptr<Lease>> arenas_;
  size_t idle_bytes_ = 0;
  size_t leased_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace ramie::detail
