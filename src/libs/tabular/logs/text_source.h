#pragma once

#include "libs/tabular/logs/source.h"

namespace ramie::detail::tabular {

/// A file whose rows are lines of text.
class TextSource : public Source {
 protected:
  explicit TextSource(const LineReader& lines) : Source(lines.path()) {}

  /// After a look at its top. A pipe cannot be opened again.
  void keep_if_piped(LineReader lines) {
    if (!lines.can_be_read_again()) open_.emplace(std::move(lines));
  }

  /// `is_row(lines, line)` may join more lines to it. `fill(chunk, line)` gives the last row its cells, or throws
  /// `BadRow`.
  int64_t read_rows(size_t columns, TakeChunk take, const auto& is_row, const auto& fill) {
    LineReader lines = open_ ? *std::exchange(open_, std::nullopt) : LineReader(name);
    Chunk chunk(columns);
    int64_t rows = 0;
    for (Line line; lines.next(line);) {
      if (!is_row(lines, line)) continue;
      const size_t row = chunk.add_row({0, line.number, rows++, decimal});
      try {
        fill(chunk, line);
      } catch (const BadRow& cause) {
        chunk.faults.emplace(row, cause.what());
      }
      if (chunk.is_full()) take(chunk), chunk.clear();
    }
    if (chunk.size() > 0) take(chunk);
    return rows;
  }

 private:
  std::optional<LineReader> open_;
};

}  // namespace ramie::detail::tabular
