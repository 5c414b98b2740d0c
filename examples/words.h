// Text files of words and numbers, for the examples' readers.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

inline std::string contents_of(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("cannot open {}", path));
  return (std::ostringstream() << file.rdbuf()).str();
}

/// The words of a text in turn. Each error names its line, and `#` begins a comment.
class Words {
 public:
  Words(std::string_view text, std::string name) : rest_(text), name_(std::move(name)) {
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  [[noreturn]] void fail(std::string_view what) const {
    throw std::runtime_error(fmt::format("{}:{}: {}", name_, line_, what));
  }

  bool ends_line() {
    skip(rest_.find_first_not_of(" \t\r"));
    if (rest_.starts_with('#')) skip(rest_.find('\n'));
    return rest_.empty() || rest_[0] == '\n';
  }

  /// Goes on to the next word, on whichever line.
  bool ends() {
    for (; ends_line() && !rest_.empty(); skip(1)) line_ += rest_.size() > 1;
    return rest_.empty();
  }

  std::string_view word(std::string_view what) {
    if (ends_line()) fail(fmt::format("{} is missing", what));
    const std::string_view found = rest_.substr(0, rest_.find_first_of(" \t\r\n"));
    skip(found.size());
    return found;
  }

  template <class T = double>
  T number(std::string_view what) {
    const std::string_view text = word(what);
    T value{};
    const auto [end, error] = std::from_chars(text.data() + text.starts_with('+'), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(static_cast<double>(value)))
      fail(fmt::format("{:?} is not {}", text.substr(0, 40), what));
    return value;
  }

 private:
  void skip(std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }

  std::string_view rest_;
  std::string name_;
  std::size_t line_ = 1;
};
