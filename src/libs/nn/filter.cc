#include "ramie/nn/filter.h"

#include <fmt/format.h>
#include <fnmatch.h>

namespace ramie::nn {

Filter::Filter(Role role)
    : Filter(role == Role::param   ? "Param"
             : role == Role::state ? "State"
                                   : "Rng",
             [role](Role own, std::string_view /*collection*/, const std::string& /*path*/) { return own == role; }) {}

Filter collection(std::string name) {
  std::string text = fmt::format("collection({:?})", name);
  return {std::move(text), [name = std::move(name)](Role /*role*/, std::string_view own, const std::string& /*path*/) {
            return own == name;
          }};
}

Filter path(const std::string& pattern) {
  return {fmt::format("path({:?})", pattern),
          [pattern, under = pattern + ".*"](Role /*role*/, std::string_view /*collection*/, const std::string& own) {
            return fnmatch(pattern.c_str(), own.c_str(), 0) == 0 || fnmatch(under.c_str(), own.c_str(), 0) == 0;
          }};
}

Filter operator|(const Filter& a, const Filter& b) {
  return {fmt::format("({} | {})", a.text_, b.text_),
          [a, b](const auto&... x) { return a.matches(x...) || b.matches(x...); }};
}

Filter operator&(const Filter& a, const Filter& b) {
  return {fmt::format("({} & {})", a.text_, b.text_),
          [a, b](const auto&... x) { return a.matches(x...) && b.matches(x...); }};
}

Filter operator~(const Filter& filter) {
  return {"~" + filter.text_, [filter](const auto&... x) { return !filter.matches(x...); }};
}

}  // namespace ramie::nn
