#include "runtime/plug_ins.h"

#include <dlfcn.h>
#include <elf.h>

#include <fstream>

#include "core/base/error.h"

namespace ramie::detail {
namespace {

/// Found as it loads, since the path may be relative to a working folder that later changes.
const std::filesystem::path kThisLibrary = [] {
  static const char in_this_library = 0;
  Dl_info library{};
  dladdr(&in_this_library, &library);
  return std::filesystem::absolute(library.dli_fname);
}();

}  // namespace

std::filesystem::path library_folder() { return kThisLibrary.parent_path(); }

std::filesystem::path plug_in_path(const char* name) { return library_folder() / fmt::format("libramie_{}.so", name); }

void* load_plug_in(const char* name, int flags) {
  void* library = dlopen(plug_in_path(name).c_str(), RTLD_NOW | flags);
  if (!library) fail("cannot load the plug-in for {0}, which is built where CMake finds {0}: {1}", name, dlerror());
  return reinterpret_cast<decltype(&ramie_plug_in)>(dlsym(library, "ramie_plug_in"))();
}

std::string build_id(const std::filesystem::path& library) {
  std::ifstream file(library, std::ios::binary);
  const auto read = [&](std::uint64_t offset, void* target, size_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset))
        .read(static_cast<char*>(target), static_cast<std::streamsize>(bytes));
  };
  Elf64_Ehdr header{};
  read(0, &header, sizeof header);
  std::string notes;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    read(header.e_phoff + i * sizeof segment, &segment, sizeof segment);
    if (segment.p_type != PT_NOTE) continue;
    notes.resize(notes.size() + segment.p_filesz);
    read(segment.p_offset, notes.data() + notes.size() - segment.p_filesz, segment.p_filesz);
  }
  return notes;
}

std::string own_build_id() { return build_id(kThisLibrary); }

}  // namespace ramie::detail
