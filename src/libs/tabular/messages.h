#pragma once

#include <fmt/format.h>

#include "ramie/distributed.h"
#include "ramie/io.h"
#include "ramie/tabular.h"

namespace ramie::detail::tabular {

using namespace ramie::tabular;
using std::int64_t;
using std::size_t;

template <class E, class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw E(fmt::format(pattern, std::forward<Arguments>(arguments)...));
}

/// These two speak in the first process alone.
template <class... Arguments>
void say(const Listener& listener, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  if (listener.progress && process_index() == 0)
    listener.progress(fmt::format(pattern, std::forward<Arguments>(arguments)...));
}

template <class... Arguments>
void warn(const Listener& listener, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  if (listener.warning && process_index() == 0)
    listener.warning(fmt::format(pattern, std::forward<Arguments>(arguments)...));
}

}  // namespace ramie::detail::tabular
