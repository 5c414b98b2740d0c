#pragma once

#include <filesystem>

namespace ramie::detail {

/// Where the library and its plug-ins are.
std::filesystem::path library_folder();

/// Whether it was built.
bool has_plug_in(const char* name);

/// A symbol of `libramie_NAME.so`, which lies beside the library. `flags` are for `dlopen`.
void* plug_in_symbol(const char* name, const char* symbol, int flags = 0);

}  // namespace ramie::detail
