#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ramie::detail::tabular {

/// Cuts a row of CSV into its cells.
class Splitter {
 public:
  using Cells = std::span<const std::string_view>;

  /// Trimmed, and valid while the row is and until the next call. Nothing if a quoted cell is not closed. A quote
  /// elsewhere is a character like any other, except in a row of several lines, which it could have joined by mistake.
  std::optional<Cells> split(std::string_view row, char delimiter);
  /// The same, with every quote a character like any other.
  Cells split_plainly(std::string_view row, char delimiter);

 private:
  std::string unquoted_;
  std::vector<std::string_view> cells_;
};

}  // namespace ramie::detail::tabular
