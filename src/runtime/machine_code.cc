#include "runtime/machine_code.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>

#include <cmath>

#include "core/base/error.h"
#include "runtime/executable.h"

namespace ramie::detail {
namespace {

/// The C library's own writes a global.
template <class T>
T reentrant_lgamma(T x) {
  int sign = 0;
  return static_cast<T>(lgamma_r(x, &sign));
}

}  // namespace

void* import_function(const std::string& name) {
  static void* const c_library = dlopen(LIBM_SO, RTLD_NOW);
  if (name == kPollSymbol) return reinterpret_cast<void*>(&poll);
  if (name == "lgamma") return reinterpret_cast<void*>(&reentrant_lgamma<double>);
  if (name == "lgammaf") return reinterpret_cast<void*>(&reentrant_lgamma<float>);
  void* function = dlsym(c_library, name.c_str());
  if (!function) fail("generated code needs the function {:?}, which the C library lacks", name);
  return function;
}

LoadedCode::LoadedCode(MachineCode code) : size_(code.bytes.size()) {
  for (const auto& [name, offset] : code.imports) {
    const void* address = import_function(name);
    std::memcpy(&code.bytes.at(offset), static_cast<const void*>(&address), sizeof address);
  }
  void* memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail<OutOfMemoryError>("no memory is left for {} bytes of code", size_);
  memory_ = static_cast<char*>(std::memcpy(memory, code.bytes.data(), size_));
  if (mprotect(memory, size_, PROT_READ | PROT_EXEC) != 0) {
    const std::error_code reason(errno, std::system_category());
    munmap(memory, size_);
    fail("the system refuses to run generated code: {}", reason.message());
  }
  __builtin___clear_cache(memory_, memory_ + size_);
  code_ = {{}, std::move(code.entries), std::move(code.imports)};
}

LoadedCode::~LoadedCode() { munmap(memory_, size_); }

MachineCode LoadedCode::unloaded() const {
  MachineCode whole{{memory_, size_}, code_.entries, code_.imports};
  for (const auto& [name, offset] : whole.imports) std::memset(&whole.bytes[offset], 0, sizeof(void*));
  return whole;
}

}  // namespace ramie::detail
