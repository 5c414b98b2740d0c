#include "libs/tabular/logs/splitter.h"

#include <algorithm>

#include "libs/tabular/cells.h"

namespace ramie::detail::tabular {

std::optional<Splitter::Cells> Splitter::split(std::string_view row, char delimiter) {
  if (row.find('"') == std::string_view::npos && row.find('\n') == std::string_view::npos)
    return split_plainly(row, delimiter);
  const bool is_strict = row.find('\n') != std::string_view::npos;
  const auto after_spaces = [&](size_t at) {
    return std::min(row.find_first_not_of(delimiter == '\t' ? " " : " \t", at), row.size());
  };
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(row.size());  // So the cells in it never move.
  for (size_t at = 0; at <= row.size(); ++at) {
    if (at = after_spaces(at); !row.substr(at).starts_with('"')) {
      const std::string_view cell = row.substr(at, row.find(delimiter, at) - at);
      if (is_strict && cell.find_first_of("\"\n") != std::string_view::npos) return {};
      cells_.push_back(trimmed(cell));
      at += cell.size();
      continue;
    }
    const size_t begin = unquoted_.size();
    while (true) {
      const size_t quote = row.find('"', ++at);
      if (quote == std::string_view::npos) return {};
      unquoted_ += row.substr(at, quote - at);
      if (at = after_spaces(quote + 1); at == row.size() || row[at] == delimiter) break;
      const bool is_doubled = row[quote + 1] == '"';
      if (is_strict && !is_doubled) return {};
      unquoted_ += '"';
      at = quote + is_doubled;
    }
    cells_.push_back(trimmed(std::string_view(unquoted_).substr(begin)));
  }
  return cells_;
}

Splitter::Cells Splitter::split_plainly(std::string_view row, char delimiter) {
  cells_.clear();
  for (size_t begin = 0, end = 0; begin <= row.size(); begin = end + 1) {
    end = std::min(row.find(delimiter, begin), row.size());
    cells_.push_back(trimmed(row.substr(begin, end - begin)));
  }
  return cells_;
}

}  // namespace ramie::detail::tabular
