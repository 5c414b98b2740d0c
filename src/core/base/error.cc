#include "core/base/error.h"

#include <cstdio>

namespace ramie::detail {
namespace {

thread_local const Scope* innermost = nullptr;

}  // namespace

Scope::Scope(const char* name, SourceLocation where, Kind kind)
    : name_(name), where_(where), kind_(kind), outer_(innermost) {
  if (kind != Kind::operation || !outer_ || outer_->kind_ == Kind::user_code) innermost = this;
}

Scope::~Scope() { innermost = outer_; }

const char* Scope::current_name() { return innermost ? innermost->name_ : "ramie"; }

SourceLocation Scope::current_location() { return innermost ? innermost->where_ : kNowhere; }

std::string Scope::decorate(std::string_view message) {
  std::string text;
  if (innermost && innermost->kind_ != Kind::user_code) {
    if (innermost->where_.file) text = to_string(innermost->where_) + ": ";
    text += fmt::format("{}: ", innermost->name_);
  }
  text += message;
  const char* separator = "\n  ";
  for (const Scope* scope = innermost; scope; scope = scope->outer_) {
    if (scope->kind_ != Kind::user_code) continue;
    text += fmt::format("{}under {}", separator, scope->name_);
    if (scope->where_.file) text += fmt::format(" ({})", to_string(scope->where_));
    separator = ", ";
  }
  return text;
}

std::string to_string(SourceLocation where) {
  if (!where.file) return "an unknown line";
  const std::string_view path = where.file;
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), where.line);
}

void internal_error(std::string_view what, SourceLocation where) {
  throw InternalError(Scope::decorate(fmt::format("internal error at {}: {}", to_string(where), what)));
}

void warn(std::string_view message) { fmt::print(stderr, "ramie: {}\n", Scope::decorate(message)); }

}  // namespace ramie::detail
