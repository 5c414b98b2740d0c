#pragma once

#include <span>

#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

/// Writes rows in which users' text stays text.
class RowWriter {
 public:
  RowWriter(const Output& output, std::vector<std::string> names);

  /// The next cell of the row, which is written after its last.
  void text(std::string_view cell);
  /// NaN is a missing one.
  void number(float cell);

 private:
  void add(std::string_view cell);

  const Output& output_;
  std::vector<std::string> names_;
  std::string row_;
  size_t column_ = 0;
};

}  // namespace ramie::detail::tabular
