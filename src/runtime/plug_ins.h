#pragma once

#include <filesystem>

// Whatever is large or optional is a library of its own, `libramie_NAME.so`, which lies beside this one and is loaded
// when first needed. It implements one interface, whose header says which.

namespace ramie::detail {

/// A plug-in's one symbol. It gives its interface, which is never destroyed.
extern "C" void* ramie_plug_in();

/// Where the library and its plug-ins are.
std::filesystem::path library_folder();
std::filesystem::path plug_in_path(const char* name);

/// `flags` are for `dlopen`.
void* load_plug_in(const char* name, int flags);

template <class Interface>
Interface& plug_in(const char* name, int flags = 0) {
  return *static_cast<Interface*>(load_plug_in(name, flags));
}

/// The linker's hash of a library, which every build has its own of. It does not load the library.
std::string build_id(const std::filesystem::path& library);
/// The same for this one.
std::string own_build_id();

}  // namespace ramie::detail
