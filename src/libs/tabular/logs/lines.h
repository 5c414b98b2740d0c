#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "libs/tabular/logs/bytes.h"
#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

inline constexpr size_t kLongestRow = 1 << 20;
inline constexpr size_t kMostColumns = 2048;

inline constexpr const char* kNotText = "this is not UTF-8 text; save the file as CSV in UTF-8";
bool is_utf8(const std::string& text);

struct Line {
  std::string text;
  int64_t number = 0;
};

/// The lines of a text file, gzipped or not, whatever ends them.
class LineReader {
 public:
  explicit LineReader(std::string path);

  const std::string& path() const { return path_; }
  bool is_gzipped() const { return file_->is_gzipped(); }
  /// A pipe cannot.
  bool can_be_read_again() const;
  /// Some of the bytes that have not been cut into lines.
  std::string_view ahead() const { return std::string_view(buffer_).substr(position_); }

  /// Gives false at the end.
  bool next(Line& whole);
  /// They come again, in this order, before any others.
  void put_back(const auto& lines) { returned_.insert(returned_.begin(), lines.begin(), lines.end()); }

 private:
  void fill();

  std::string path_;
  std::unique_ptr<ByteReader> file_;
  std::string buffer_;
  std::deque<Line> returned_;
  size_t position_ = 0;
  bool is_drained_ = false;
  int64_t number_ = 0;
};

}  // namespace ramie::detail::tabular
