#include "base/plug_in.h"

#include <dlfcn.h>

#include "base/error.h"

namespace ramie::detail {
namespace {

std::filesystem::path plug_in_path(const char* name) { return library_folder() / fmt::format("libramie_{}.so", name); }

}  // namespace

std::filesystem::path library_folder() {
  static const char in_this_library = 0;
  Dl_info library{};
  dladdr(&in_this_library, &library);
  return std::filesystem::path(library.dli_fname).parent_path();
}

bool has_plug_in(const char* name) { return exists(plug_in_path(name)); }

void* plug_in_symbol(const char* name, const char* symbol, int flags) {
  void* plug_in = dlopen(plug_in_path(name).c_str(), RTLD_NOW | flags);
  if (!plug_in) fail("cannot load the plug-in for {0}, which is built where CMake finds {0}: {1}", name, dlerror());
  return dlsym(plug_in, symbol);
}

}  // namespace ramie::detail
