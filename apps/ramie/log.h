#pragma once

#include <ramie/detail/function_ref.h>

#include <algorithm>
#include <deque>

#include "libs/tabular/cells.h"
#include "lines.h"

namespace ramie::app {

/// A row's text, and where it stood.
struct Record {
  std::string text;
  size_t file = 0;
  int64_t line = 0;
  int64_t ordinal = 0;  ///< Among the rows of all the files.
};

struct Reading {
  std::string format = "csv";  ///< Or "criteo".
  Decimal decimal = Decimal::unknown;
  int64_t max_bad_rows = 0;
  Decimal usual_decimal = Decimal::unknown;  ///< For a file that does not show its own.
  bool keeps_empty_rows = false;             ///< Whether nothing but delimiters is a row of missing cells.
};

/// Files that each have a header, and their own delimiter and order of columns.
class Log {
 public:
  /// The header is the line near the top that has the most of the `landmarks` among its cells.
  Log(const std::vector<std::string>& paths, const Reading& reading, const std::vector<std::string>& landmarks);

  const std::string& format() const { return reading_.format; }
  /// Of the first file.
  const std::vector<std::string>& header() const { return files_[0].header; }
  Decimal decimal() const { return files_[0].decimal; }
  Decimal decimal(const Record& record) const { return files_[record.file].decimal; }
  std::string place_of(const Record& record) const {
    return fmt::format("{}:{}", files_[record.file].path, record.line);
  }

  bool has(const std::string& column) const;
  /// Sets the columns that `cells` gives. Every file must have them.
  void choose(const std::vector<std::string>& columns);
  /// Those of a row, until the splitter is used again. Throws `BadRow`.
  void cells(const Record& record, Splitter& splitter, std::vector<std::string_view>& chosen) const;

  /// Reads the rows that are not empty, in order. `visit` may take the text.
  void for_each(detail::FunctionRef<void(Record&)> visit);

  /// Reports a bad row, and throws if there have been more than are allowed.
  void skip(const Record& record, const BadRow& cause);
  void report_skipped() const;

 private:
  /// A file past its header, with the lines that were read ahead.
  struct Body {
    LineReader reader;
    std::deque<Record> ahead = {};

    bool next_line(Record& record);
  };
  struct File {
    std::string path;
    Decimal decimal = Decimal::unknown;
    char delimiter = '\t';
    int64_t header_line = 0, header_end = 0;  ///< Its first line and its last.
    std::vector<std::string> header = {};
    std::vector<size_t> chosen = {};
    std::optional<Body> open = {};  ///< A pipe cannot be opened again.

    /// Whether a line has a cell for each column, if quotes mean nothing.
    bool is_whole_row(std::string_view line) const {
      return std::ranges::count(line, delimiter) + 1 == std::ssize(header);
    }
  };

  void find_header(File& file, Body& body, const std::vector<std::string>& landmarks);
  /// The kind that the numbers in these lines show, if they show just one.
  Decimal decimal_in(const std::deque<Record>& lines, char delimiter);
  /// Joins the lines of a row that has quoted line ends. If its quote is not closed, the row is its first line.
  bool complete_quoted(const File& file, Body& body, Record& record);

  Reading reading_;
  std::vector<File> files_;
  Splitter splitter_;
  int64_t skipped_ = 0;
  int64_t empty_rows_ = 0;  ///< Those that have delimiters, and so could be taken for rows.
  std::string first_empty_row_;
};

}  // namespace ramie::app
