#include <algorithm>
#include <set>

#include "libs/tabular/logs/splitter.h"
#include "libs/tabular/logs/text_source.h"

namespace ramie::detail::tabular {
namespace {

using Cells = Splitter::Cells;

constexpr size_t kLinesForHeader = 32;
constexpr int64_t kMostLinesInRow = 1000;
constexpr std::array kDelimiters = {',', ';', '\t', '|'};

std::string not_closed() {
  return fmt::format(
      "a quoted cell that begins in this row is not closed within {} lines and {} bytes; a quote within one must be "
      "written twice",
      kMostLinesInRow, kLongestRow);
}

bool is_blank(std::string_view line, std::string_view delimiters = ",;|") {
  return std::ranges::all_of(
      line, [&](char c) { return c == ' ' || c == '\t' || c == '"' || delimiters.find(c) != std::string_view::npos; });
}

std::vector<std::string> criteo_header() {
  std::vector<std::string> names = {"label"};
  for (int i = 0; i < 39; ++i) names.push_back(i < 13 ? fmt::format("I{}", i + 1) : fmt::format("C{}", i - 12));
  return names;
}

/// Text with commas, semicolons, tabs or bars.
class Delimited final : public TextSource {
 public:
  Delimited(LineReader lines, const Reading& reading) : TextSource(lines), reading_(reading) {
    decimal = reading.given_decimal();
    if (reading.logs.format == "criteo") {
      header = criteo_header();
    } else {
      std::deque<Line> top;
      for (Line line; top.size() < kLinesForHeader && lines.next(line);) {
        if (!top.empty() || !is_blank(line.text)) top.push_back(line);
      }
      if (top.empty()) refuse<InputError>("{} is empty", name);
      look_over(top);
      lines.put_back(top);
    }
    keep_if_piped(std::move(lines));
  }

  int64_t read(std::span<const size_t> columns, FunctionRef<bool(size_t)> /*wants_group*/, TakeChunk take) override {
    int64_t unclosed = 0;
    empty_rows_ = 0;
    const auto is_row = [&](LineReader& lines, Line& line) {
      if (line.number <= header_end_) return false;
      // A file of one column has no other way to write a missing cell than as two quotes.
      const bool is_kept = (header.size() == 1 && line.text == "\"\"") ||
                           (reading_.keeps_empty_rows && line.text.find(delimiter_) != std::string::npos);
      if (is_blank(line.text, {&delimiter_, 1}) && !is_kept) {
        if (!trimmed(line.text).empty() && empty_rows_++ == 0) first_empty_row_ = line.number;
        return false;
      }
      // Each of these costs a long look ahead, so too many are refused at once.
      if (line.text.find('"') != std::string::npos && !complete_quoted(lines, line) &&
          ++unclosed > reading_.logs.max_bad_rows)
        refuse<InputError>("{}: {}", place_of(line.number), not_closed());
      return true;
    };
    return read_rows(columns.size(), take, is_row,
                     [&](Chunk& chunk, const Line& line) { fill(chunk, line.text, columns); });
  }

  void report() const override {
    if (empty_rows_ > 0)
      warn(reading_.listener, "{}: skipped {} rows of nothing but delimiters, from here on", place_of(first_empty_row_),
           empty_rows_);
  }

 private:
  /// Finds the header, the delimiter and the decimal mark.
  void look_over(std::deque<Line>& top) {
    const Logs& logs = reading_.logs;
    const std::vector<std::string>& names =
        logs.columns.empty() && logs.has_header ? reading_.usual_header : logs.columns;
    const bool may_lack_header = !logs.has_header || !names.empty();
    const size_t found = find_header(top, may_lack_header ? names : reading_.landmarks);
    if (may_lack_header && (!logs.has_header || 2 * found <= names.size())) name_columns(top.front(), names);
    for (; top.front().number < header_line; top.pop_front()) {
      if (!is_blank(top.front().text))
        warn(reading_.listener, "{}: skipped {}, which is above the header", place_of(top.front().number),
             in_quotes(top.front().text));
    }
    if (!is_utf8(top.front().text)) refuse<InputError>("{}: {}", place_of(top.front().number), kNotText);
    if (decimal == Decimal::unknown) decimal = decimal_in(top);
  }

  /// Gives how many of the landmarks it has.
  size_t find_header(const std::deque<Line>& lines, const std::vector<std::string>& landmarks) {
    std::pair<size_t, size_t> best;  // Landmarks, and then names, since a title may mention the label too.
    for (size_t first = 0; first < lines.size(); ++first) {
      for (const char delimiter : kDelimiters) {
        // A quoted name may have line breaks.
        size_t last = first;
        std::string text = lines[first].text;
        std::optional<Cells> cells;
        while (!(cells = splitter_.split(text, delimiter)) && ++last < lines.size()) text += "\n" + lines[last].text;
        if (!cells) continue;
        if (cells->size() > kMostColumns && (delimiter != '|' || first == 0))
          refuse<InputError>("{}: a file may have {} columns, and this has {}", place_of(lines[first].number),
                             kMostColumns, cells->size());
        std::set<std::string> names;
        std::ranges::transform(*cells, std::inserter(names, names.end()), without_gaps);
        names.erase("");
        const std::pair<size_t, size_t> score = {
            std::ranges::count_if(landmarks, [&](const std::string& own) { return names.contains(without_gaps(own)); }),
            names.size()};
        if (score <= best || (score.first == 0 && first > 0)) continue;
        std::tie(best, delimiter_, header_line, header_end_) =
            std::tuple{score, delimiter, lines[first].number, lines[last].number};
        header.assign(cells->begin(), cells->end());
      }
    }
    while (!header.empty() && header.back().empty()) header.pop_back();
    return best.first;
  }

  /// For a file with no header. Bars come last, since they more often separate a list's items.
  void name_columns(const Line& first, const std::vector<std::string>& names) {
    const auto count = [&](char delimiter) { return splitter_.split(first.text, delimiter).value_or(Cells()).size(); };
    delimiter_ = std::ranges::max(kDelimiters, {}, [&](char own) {
      return std::tuple(count(own) == names.size(), own == '\t' && count(own) > 1, own != '|' && count(own) > 1,
                        count(own));
    });
    std::tie(header, has_header, header_line, header_end_) = std::tuple{names, false, 0, 0};
    while (names.empty() && header.size() < count(delimiter_)) header.push_back(fmt::format("c{}", header.size() + 1));
  }

  /// The kind that the numbers in these lines show, if they show just one.
  Decimal decimal_in(const std::deque<Line>& lines) {
    std::set<Decimal> shown;
    bool shows_amounts = false;  // Such as 1 709,77, which is no list.
    for (const Line& line : lines) {
      for (const std::string_view cell : splitter_.split(line.text, delimiter_).value_or(Cells())) {
        const bool reads_with_point = number_in(cell, Decimal::point).has_value();
        if (reads_with_point == number_in(cell, Decimal::comma).has_value()) continue;
        shown.insert(reads_with_point ? Decimal::point : Decimal::comma);
        shows_amounts |= !reads_with_point && cell.find_first_not_of("0123456789,-") != std::string_view::npos;
      }
    }
    const Decimal usual = reading_.usual_decimal;
    if (shown.empty() && (usual == Decimal::point || usual == Decimal::comma)) return usual;
    const bool may_be_lists =
        delimiter_ == ',' && usual != Decimal::comma && shown.contains(Decimal::comma) && !shows_amounts;
    if (shown.size() == 1 && !may_be_lists) return *shown.begin();
    return delimiter_ == ',' ? Decimal::doubtful : Decimal::unknown;
  }

  /// Whether a line has a cell for each column, if quotes mean nothing.
  bool is_whole_row(std::string_view line) const {
    return std::ranges::count(line, delimiter_) + 1 == std::ssize(header);
  }

  /// Joins the lines of a row that has quoted line ends. If its quote is not closed, the row is its first line.
  bool complete_quoted(LineReader& lines, Line& row) {
    if (splitter_.split(row.text, delimiter_)) return true;
    std::string whole = row.text;
    std::vector<Line> rest;
    // Lines that are all whole rows by themselves have stray quotes, and are not one row.
    bool are_rows = is_whole_row(row.text) && header.size() > (delimiter_ == '\t' ? 1 : 2);
    for (Line more; whole.size() <= kLongestRow && std::ssize(rest) < kMostLinesInRow && lines.next(more);) {
      whole += "\n" + rest.emplace_back(more).text;
      are_rows &= is_whole_row(more.text);
      if (are_rows && delimiter_ == '\t') break;
      if (more.text.find('"') == std::string::npos || !splitter_.split(whole, delimiter_)) continue;
      if (are_rows) break;
      row.text = std::move(whole);
      return true;
    }
    lines.put_back(rest);
    return delimiter_ == '\t' && is_whole_row(row.text);
  }

  /// The chunk's last row.
  void fill(Chunk& chunk, const std::string& line, std::span<const size_t> columns) {
    if (is_blank(line, {&delimiter_, 1})) return;
    const std::string_view text = chunk.kept(line);
    auto split = splitter_.split(text, delimiter_);
    // Most programs that write tabs know nothing of quoting.
    if (delimiter_ == '\t' && (!split || split->size() < header.size()) && is_whole_row(text))
      split = splitter_.split_plainly(text, '\t');
    if (!split || !is_utf8(line)) throw BadRow(split ? kNotText : not_closed());
    const Cells all = *split;
    if (all.size() < header.size())
      throw BadRow(header[all.size()],
                   fmt::format("the row ends before it, with {} of {} cells", all.size(), header.size()));
    for (size_t i = header.size(); i < all.size(); ++i) {
      if (!all[i].empty())
        throw BadRow(std::to_string(i + 1), fmt::format("the row has {} here, but there are only {} columns",
                                                        in_quotes(all[i]), header.size()));
    }
    const bool has_quotes = text.find('"') != std::string_view::npos;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] != kAbsent) chunk.columns[i].back() = has_quotes ? chunk.kept(all[columns[i]]) : all[columns[i]];
    }
  }

  const Reading& reading_;
  char delimiter_ = '\t';
  int64_t header_end_ = 0;
  Splitter splitter_;
  int64_t empty_rows_ = 0, first_empty_row_ = 0;  ///< Those that have delimiters, and so could be taken for rows.
};

}  // namespace

SourcePtr open_delimited(LineReader lines, const Reading& reading) {
  return std::make_unique<Delimited>(std::move(lines), reading);
}

}  // namespace ramie::detail::tabular
