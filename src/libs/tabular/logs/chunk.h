#pragma once

#include <memory>

#include "libs/tabular/cells.h"
#include "libs/tabular/messages.h"
#include "ramie/detail/function_ref.h"

namespace ramie::detail::tabular {

inline constexpr size_t kRowsInChunk = 1024;
inline constexpr size_t kBytesInChunk = 4 << 20;

struct Place {
  size_t file = 0;
  int64_t line = 0;     ///< Or the row, where there are no lines.
  int64_t ordinal = 0;  ///< Among the rows of all the files.
  Decimal decimal = Decimal::unknown;
};

/// Some rows, column by column. Whatever the format, a cell is the trimmed text that CSV would have, so that all
/// formats mean the same.
class Chunk {
 public:
  explicit Chunk(size_t column_count) : columns(column_count) {}

  size_t size() const { return places.size(); }
  bool is_full() const { return size() >= kRowsInChunk || bytes_ >= kBytesInChunk; }
  bool is_sound(size_t row) const { return faults.empty() || !faults.contains(row); }

  /// Adds a row of missing cells, and gives its position.
  size_t add_row(const Place& place);
  /// A copy that lasts until `clear`.
  std::string_view kept(std::string_view text);
  /// The same of what `write(first)` writes, which gives its end.
  std::string_view written(size_t most_bytes, const auto& write) {
    if (room_.size() < most_bytes) add_room(most_bytes);
    const std::string_view text(room_.data(), write(room_.data()));
    room_ = room_.subspan(text.size()), bytes_ += text.size();
    return text;
  }
  /// Calls `f(row)` for each sound row. If that throws `BadRow`, the row has that fault.
  void for_each_sound(const auto& f) {
    for (size_t row = 0; row < size(); ++row) {
      try {
        if (is_sound(row)) f(row);
      } catch (const BadRow& cause) {
        faults.emplace(row, cause.what());
      }
    }
  }
  /// Drops the other rows. `is_wanted` is called in order.
  void keep_rows(FunctionRef<bool(size_t)> is_wanted);
  void clear();

  std::vector<Place> places;
  std::vector<std::vector<std::string_view>> columns;
  std::map<size_t, std::string> faults;  ///< Why some rows cannot be used.

 private:
  void add_room(size_t bytes);

  std::vector<std::unique_ptr<char[]>> text_;
  std::span<char> room_;
  size_t bytes_ = 0;
};

using TakeChunk = FunctionRef<void(Chunk&)>;

}  // namespace ramie::detail::tabular
