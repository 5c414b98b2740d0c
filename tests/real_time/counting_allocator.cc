#include "real_time/counting_allocator.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstddef>

// These take the place of the C library's own, for the whole process. They are declared here alone, without its
// headers.

namespace {

thread_local std::int64_t count = 0;

}  // namespace

std::int64_t ramie::testing::allocations_and_locks() { return count; }

extern "C" {

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t items, std::size_t bytes);
void* __libc_realloc(void* old, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) { return ++count, __libc_malloc(bytes); }
void* calloc(std::size_t items, std::size_t bytes) { return ++count, __libc_calloc(items, bytes); }
void* realloc(void* old, std::size_t bytes) { return ++count, __libc_realloc(old, bytes); }
void* aligned_alloc(std::size_t alignment, std::size_t bytes) { return ++count, __libc_memalign(alignment, bytes); }

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) {
  *memory = aligned_alloc(alignment, bytes);
  return *memory ? 0 : ENOMEM;
}

int pthread_mutex_lock(void* mutex) {
  static const auto real = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  return ++count, real(mutex);
}
}
