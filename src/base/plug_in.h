#pragma once

namespace ramie::detail {

/// A symbol of `libramie_NAME.so`, which lies beside the library. `flags` are for `dlopen`.
void* plug_in_symbol(const char* name, const char* symbol, int flags = 0);

}  // namespace ramie::detail
