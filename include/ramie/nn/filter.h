#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "ramie/detail/structure.h"

namespace ramie::nn {

/// Chooses variables by role, collection or path. Filters combine with `|`, `&` and `~`.
class Filter {
 public:
  /// Chooses nothing.
  Filter() = default;
  Filter(Role role);

  bool matches(Role role, std::string_view collection, const std::string& path) const {
    return test_ && test_(role, collection, path);
  }
  /// The filter as it was written.
  const std::string& to_string() const { return text_; }

  friend bool operator==(const Filter& a, const Filter& b) { return a.text_ == b.text_; }
  friend Filter collection(std::string name);
  friend Filter path(const std::string& pattern);
  friend Filter operator|(const Filter& a, const Filter& b);
  friend Filter operator&(const Filter& a, const Filter& b);
  friend Filter operator~(const Filter& filter);

 private:
  using Test = std::function<bool(Role, std::string_view collection, const std::string& path)>;
  Filter(std::string text, Test test) : text_(std::move(text)), test_(std::move(test)) {}

  std::string text_ = "nothing";
  Test test_;
};

/// The states of a collection, or the streams of that name.
Filter collection(std::string name);
/// What is at or under the paths that match a shell pattern, such as `blocks.0` or `*.bias`.
Filter path(const std::string& pattern);
Filter operator|(const Filter& a, const Filter& b);
Filter operator&(const Filter& a, const Filter& b);
Filter operator~(const Filter& filter);
inline Filter everything() { return ~Filter(); }

}  // namespace ramie::nn
