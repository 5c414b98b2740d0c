#pragma once

#include <fmt/format.h>
#include <ramie/distributed.h>

#include <stdexcept>

namespace ramie::detail::tabular {}

namespace ramie::app {

using namespace detail::tabular;
using std::int64_t;
using std::size_t;

/// The exit codes.
enum class Exit : unsigned char { done = 0, failure = 1, usage = 2, bad_input = 3, bad_folder = 4, interrupted = 130 };

struct Refusal : std::runtime_error {
  Refusal(Exit exit, const std::string& message) : std::runtime_error(message), code(exit) {}
  Exit code;
};

template <class... Arguments>
[[noreturn]] void refuse(Exit code, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw Refusal(code, fmt::format(pattern, std::forward<Arguments>(arguments)...));
}

/// A line from the first process alone.
template <class... Arguments>
void say(std::FILE* stream, fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  if (process_index() != 0) return;
  fmt::print(stream, "{}\n", fmt::format(pattern, std::forward<Arguments>(arguments)...));
  std::fflush(stream);
}

}  // namespace ramie::app
