#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "ramie/error.h"

namespace ramie::detail {

/// Says, while it lives, what this thread is doing for the user, so that errors and nodes can name the user's line.
class Scope {
 public:
  enum class Kind : unsigned char {
    operation,  ///< A public function. Those that it calls in turn are not the user's business, and are ignored.
    replay,     ///< A recorded node, being transformed or run.
    user_code,  ///< The user's function, called by the transform that the enclosing scope names.
  };

  Scope(const char* name, SourceLocation where, Kind kind = Kind::operation);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  static const char* current_name();
  static SourceLocation current_location();
  /// The message with the line and operation before it, and the enclosing transforms after it.
  static std::string decorate(std::string_view message);

 private:
  const char* name_;
  SourceLocation where_;
  Kind kind_;
  const Scope* outer_;
};

/// For a scope whose caller cannot be known.
inline constexpr SourceLocation kNowhere{nullptr, 0};

std::string to_string(SourceLocation where);

/// Reports a user's mistake.
template <class E = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(Scope::decorate(fmt::format(format, std::forward<Args>(args)...)));
}

/// Reports a bug in Ramie.
[[noreturn]] void internal_error(std::string_view what, SourceLocation where = {});

inline void ensure(bool invariant, const char* what, SourceLocation where = {}) {
  if (!invariant) internal_error(what, where);
}

/// Writes a decorated message to standard error.
void warn(std::string_view message);

}  // namespace ramie::detail
