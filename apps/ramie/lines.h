#pragma once

#include <csv.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bytes.h"
#include "report.h"

// From a file's bytes to its rows, and from a row's text to its cells.

namespace ramie::app {

inline constexpr size_t kLongestRow = 1 << 20;
inline constexpr int64_t kMostLinesInRow = 1000;
inline constexpr size_t kMostColumns = 2048;

inline constexpr const char* kNotText = "this is not UTF-8 text; save the file as CSV in UTF-8";
bool is_utf8(const std::string& text);

class Splitter {
 public:
  Splitter();
  ~Splitter() { csv_free(&parser_); }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;

  /// Trimmed, and valid until the next call. Nothing if a quoted cell is not closed. A quote elsewhere is a character
  /// like any other, except in a row of several lines, which it could have joined by mistake.
  std::optional<std::span<const std::string_view>> split(std::string_view row, char delimiter);
  /// The same, with every quote a character like any other.
  std::span<const std::string_view> split_plainly(std::string_view row, char delimiter);

 private:
  csv_parser parser_{};
  std::string text_;
  std::vector<size_t> ends_;
  std::vector<std::string_view> cells_;
};

/// The lines of a text file, gzipped or not, whatever ends them.
class LineReader {
 public:
  explicit LineReader(std::string path);

  /// Valid until the next call. Nothing at the end.
  std::optional<std::string_view> next();
  /// Of the line that was given last.
  int64_t number() const { return number_; }

 private:
  void fill();

  std::string path_;
  std::unique_ptr<ByteReader> file_;
  std::string buffer_;
  size_t position_ = 0;
  bool is_drained_ = false;
  int64_t number_ = 0;
};

}  // namespace ramie::app
