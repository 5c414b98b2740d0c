#include "base/plug_in.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"

namespace ramie::detail {

void* plug_in_symbol(const char* name, const char* symbol, int flags) {
  static const char in_this_library = 0;
  Dl_info library{};
  dladdr(&in_this_library, &library);
  const auto path = std::filesystem::path(library.dli_fname).replace_filename(fmt::format("libramie_{}.so", name));
  void* plug_in = dlopen(path.c_str(), RTLD_NOW | flags);
  if (!plug_in) fail("cannot load the plug-in for {0}, which is built where CMake finds {0}: {1}", name, dlerror());
  return dlsym(plug_in, symbol);
}

}  // namespace ramie::detail
