#pragma once

#include <memory>
#include <new>
#include <utility>

namespace ramie::detail {

/// An allocator that keeps some freed objects for each thread. An operation on a small array makes and drops several
/// small objects, and `malloc` would be a quarter of its cost.
template <class T>
struct Recycler {
  using value_type = T;

  Recycler() = default;
  template <class U>
  Recycler(const Recycler<U>& /*other*/) {}

  T* allocate(std::size_t /*one*/) {
    Shelf& own = shelf;
    return static_cast<T*>(own.count > 0 ? own.blocks[--own.count] : ::operator new(sizeof(T)));
  }

  void deallocate(T* block, std::size_t /*one*/) {
    Shelf& own = shelf;
    if (own.room < 0) open_shelf();
    if (own.count < own.room)
      own.blocks[own.count++] = block;
    else
      ::operator delete(block);
  }

  friend bool operator==(Recycler, Recycler) = default;

 private:
  static constexpr int kRoom = 128;

  /// Trivial, so that it can still be used while the thread's other objects are being destroyed.
  struct Shelf {
    void* blocks[kRoom];
    int count;
    int room;
  };

  static void open_shelf() {
    thread_local const struct Closer {
      ~Closer() {
        for (shelf.room = 0; shelf.count > 0;) ::operator delete(shelf.blocks[--shelf.count]);
      }
    } closer;
    shelf.room = kRoom;
  }

  static inline thread_local Shelf shelf = {{}, 0, -1};
};

/// As `std::make_shared`.
template <class T, class... Args>
std::shared_ptr<T> make_recycled(Args&&... args) {
#ifdef __SANITIZE_ADDRESS__  // It would not see a use after free.
  return std::make_shared<T>(std::forward<Args>(args)...);
#else
  return std::allocate_shared<T>(Recycler<T>(), std::forward<Args>(args)...);
#endif
}

}  // namespace ramie::detail
