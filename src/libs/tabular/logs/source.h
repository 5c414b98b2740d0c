#pragma once

#include "libs/tabular/logs/chunk.h"
#include "libs/tabular/logs/lines.h"

namespace ramie::detail::tabular {

/// How the files of a log are read.
struct Reading {
  Logs logs;
  Listener listener;
  std::vector<std::string> landmarks = {};     ///< A header is the line near the top that has the most of these.
  std::vector<std::string> usual_header = {};  ///< For text that has none, if the model's own files had none.
  Decimal usual_decimal = Decimal::unknown;    ///< For a file that does not show its own.
  bool keeps_empty_rows = false;               ///< Whether nothing but delimiters is a row of missing cells.

  Decimal given_decimal() const {
    return !logs.decimal ? Decimal::unknown : *logs.decimal == ',' ? Decimal::comma : Decimal::point;
  }
  /// For a format whose numbers are typed, and so show no mark.
  Decimal decimal_beside_types() const {
    return logs.decimal ? given_decimal() : usual_decimal == Decimal::unknown ? Decimal::doubtful : usual_decimal;
  }
};

/// What a format says of a column.
enum class Declared : unsigned char { nothing, text, category };

inline constexpr size_t kAbsent = SIZE_MAX;

/// A file or a frame.
class Source {
 public:
  explicit Source(std::string own_name) : name(std::move(own_name)) {}
  virtual ~Source() = default;

  /// The rows that are not empty, in order, with ordinals from 0. A column that is `kAbsent` has missing cells. Only
  /// the groups that are wanted need be read. Gives the number of all the rows.
  virtual int64_t read(std::span<const size_t> columns, FunctionRef<bool(size_t)> wants_group, TakeChunk take) = 0;
  virtual std::string place_of(int64_t line) const { return fmt::format("{}:{}", name, line); }
  /// Tells of what the last reading left out.
  virtual void report() const {}

  std::string name;
  std::vector<std::string> header;
  std::vector<Declared> declared;  ///< For each column, or for none.
  int64_t header_line = 0;
  bool has_header = true;
  bool may_lack_columns = false;  ///< A row names its own.
  Decimal decimal = Decimal::unknown;
  int64_t size = 0;             ///< Its bytes, or a frame's rows.
  std::vector<int64_t> groups;  ///< The rows of each part that can be read alone.
};

using SourcePtr = std::unique_ptr<Source>;

/// By what it begins with. Throws if that is a format that is not read.
SourcePtr open_source(const std::string& path, const Reading& reading);
SourcePtr open_delimited(LineReader lines, const Reading& reading);
SourcePtr open_json_lines(LineReader lines, const Reading& reading);
SourcePtr open_frame(const Frame& frame, const Reading& reading);

}  // namespace ramie::detail::tabular
