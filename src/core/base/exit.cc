#include "core/base/exit.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

/// The library is linked so that its statics register their destructors here.
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

namespace ramie::detail {
namespace {

std::atomic<bool> has_begun_to_exit = false;
std::atomic<int> library_calls = 0;
thread_local int own_library_calls = 0;

/// The main thread's own objects are destroyed before any static.
void watch_for_exit() {
  thread_local const struct Watch {
    ~Watch() {
      if (gettid() != getpid()) return;
      has_begun_to_exit = true;
      while (library_calls > own_library_calls) std::this_thread::yield();
    }
  } watch;
}

[[gnu::constructor]] void on_load() {
  watch_for_exit();
  pthread_atfork(nullptr, nullptr, [] { library_calls = own_library_calls; });
}

}  // namespace

bool is_exiting() { return has_begun_to_exit.load(std::memory_order_relaxed); }

LibraryCall::LibraryCall() {
  ++library_calls;
  is_safe_ = !has_begun_to_exit;
  is_safe_ ? ++own_library_calls : --library_calls;
}

LibraryCall::~LibraryCall() {
  if (!is_safe_) return;
  --own_library_calls;
  --library_calls;
}

}  // namespace ramie::detail
