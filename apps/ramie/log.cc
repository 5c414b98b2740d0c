#include "log.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace ramie::app {
namespace {

using Cells = std::span<const std::string_view>;

constexpr size_t kLinesForHeader = 32;
constexpr int64_t kMostReported = 10;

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

}  // namespace

bool Log::Body::next_line(Record& record) {
  if (!ahead.empty()) {
    record = std::move(ahead.front());
    ahead.pop_front();
    return true;
  }
  const std::optional<std::string_view> line = reader.next();
  if (line) std::tie(record.text, record.line) = std::pair{*line, reader.number()};
  return line.has_value();
}

Log::Log(const std::vector<std::string>& paths, const Reading& reading, const std::vector<std::string>& landmarks)
    : reading_(reading) {
  for (const std::string& path : paths) {
    File& file = files_.emplace_back(File{path, reading.decimal});
    Body body{LineReader(path)};
    reading.format == "criteo" ? void(file.header = criteo_header()) : find_header(file, body, landmarks);
    if (!std::filesystem::is_regular_file(path)) file.open.emplace(std::move(body));
    for (const std::string& name : file.header) {
      if (&file != &files_[0] && !find_name(header(), name))
        say(stderr, "{}: the first file has no column {}, so that is left out", path, in_quotes(name));
    }
  }
}

void Log::find_header(File& file, Body& body, const std::vector<std::string>& landmarks) {
  std::deque<Record> lines;
  for (Record line; lines.size() < kLinesForHeader && body.next_line(line);) {
    if (!lines.empty() || !is_blank(line.text)) lines.push_back(line);
  }
  if (lines.empty()) refuse(Exit::bad_input, "{} is empty", file.path);

  std::pair<size_t, size_t> best;  // Landmarks, and then names, since a title may mention the label too.
  for (size_t first = 0; first < lines.size(); ++first) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      // A quoted name may have line breaks.
      size_t last = first;
      std::string text = lines[first].text;
      std::optional<Cells> cells;
      while (!(cells = splitter_.split(text, delimiter)) && ++last < lines.size()) text += "\n" + lines[last].text;
      if (!cells) continue;
      if (cells->size() > kMostColumns && (delimiter != '|' || first == 0))
        refuse(Exit::bad_input, "{}:{}: a file may have {} columns, and this has {}", file.path, lines[first].line,
               kMostColumns, cells->size());
      std::set<std::string> names;
      std::ranges::transform(*cells, std::inserter(names, names.end()), without_gaps);
      names.erase("");
      const std::pair<size_t, size_t> score = {
          std::ranges::count_if(landmarks, [&](const std::string& name) { return names.contains(without_gaps(name)); }),
          names.size()};
      if (score <= best || (score.first == 0 && first > 0)) continue;
      std::tie(best, file.delimiter, file.header_line, file.header_end) =
          std::tuple{score, delimiter, lines[first].line, lines[last].line};
      file.header.assign(cells->begin(), cells->end());
    }
  }
  while (!file.header.empty() && file.header.back().empty()) file.header.pop_back();
  for (; lines.front().line < file.header_line; lines.pop_front()) {
    if (!is_blank(lines.front().text))
      say(stderr, "{}:{}: skipped {}, which is above the header", file.path, lines.front().line,
          in_quotes(lines.front().text));
  }
  if (!is_utf8(lines.front().text)) refuse(Exit::bad_input, "{}:{}: {}", file.path, lines.front().line, kNotText);
  if (file.decimal == Decimal::unknown) file.decimal = decimal_in(lines, file.delimiter);
  body.ahead = std::move(lines);
}

Decimal Log::decimal_in(const std::deque<Record>& lines, char delimiter) {
  std::set<Decimal> shown;
  bool shows_amounts = false;  // Such as 1 709,77, which is no list.
  for (const Record& line : lines) {
    for (const std::string_view cell : splitter_.split(line.text, delimiter).value_or(Cells())) {
      const bool reads_with_point = number_in(cell, Decimal::point).has_value();
      if (reads_with_point == number_in(cell, Decimal::comma).has_value()) continue;
      shown.insert(reads_with_point ? Decimal::point : Decimal::comma);
      shows_amounts |= !reads_with_point && cell.find_first_not_of("0123456789,-") != std::string_view::npos;
    }
  }
  const Decimal usual = reading_.usual_decimal;
  if (shown.empty() && (usual == Decimal::point || usual == Decimal::comma)) return usual;
  const bool may_be_lists =
      delimiter == ',' && usual != Decimal::comma && shown.contains(Decimal::comma) && !shows_amounts;
  if (shown.size() == 1 && !may_be_lists) return *shown.begin();
  return delimiter == ',' ? Decimal::doubtful : Decimal::unknown;
}

bool Log::has(const std::string& column) const {
  return std::ranges::all_of(files_, [&](const File& file) { return find_name(file.header, column).has_value(); });
}

void Log::choose(const std::vector<std::string>& columns) {
  for (File& file : files_) {
    std::multimap<std::string, size_t> positions;
    for (const std::string& name : file.header) positions.emplace(folded(name), positions.size());
    file.chosen.clear();
    for (const std::string& column : columns) {
      const std::optional<size_t> alike =
          positions.contains(folded(column)) ? std::nullopt : find_name(file.header, column);
      // One that another column has a better claim to will not do.
      const bool is_free = alike && std::ranges::count(columns, folded(file.header[*alike]), folded) == 0;
      const std::string name = folded(is_free ? file.header[*alike] : column);
      const size_t count = positions.count(name);
      if (count != 1) {
        refuse(Exit::bad_input, "{}:{}: the header has {} column {}; it has {:.500}", file.path, file.header_line,
               count == 0 ? "no" : "more than one", in_quotes(column), fmt::to_string(file.header));
      }
      file.chosen.push_back(positions.find(name)->second);
    }
  }
}

void Log::cells(const Record& record, Splitter& splitter, std::vector<std::string_view>& chosen) const {
  const File& file = files_[record.file];
  if (is_blank(record.text, {&file.delimiter, 1})) return chosen.assign(file.chosen.size(), "");
  auto split = splitter.split(record.text, file.delimiter);
  // Most programs that write tabs know nothing of quoting.
  if (file.delimiter == '\t' && (!split || split->size() < file.header.size()) && file.is_whole_row(record.text))
    split = splitter.split_plainly(record.text, '\t');
  if (!split || !is_utf8(record.text)) throw BadRow(split ? kNotText : not_closed());
  const Cells all = *split;
  const size_t columns = file.header.size();
  if (all.size() < columns)
    throw BadRow(file.header[all.size()],
                 fmt::format("the row ends before it, with {} of {} cells", all.size(), columns));
  for (size_t i = columns; i < all.size(); ++i) {
    if (!all[i].empty())
      throw BadRow(std::to_string(i + 1),
                   fmt::format("the row has {} here, but there are only {} columns", in_quotes(all[i]), columns));
  }
  chosen.clear();
  for (const size_t position : file.chosen) chosen.push_back(all[position]);
}

bool Log::complete_quoted(const File& file, Body& body, Record& record) {
  if (splitter_.split(record.text, file.delimiter)) return true;
  std::string whole = record.text;
  std::vector<Record> rest;
  // Lines that are all whole rows by themselves have stray quotes, and are not one row.
  bool are_rows = file.is_whole_row(record.text) && file.header.size() > (file.delimiter == '\t' ? 1 : 2);
  for (Record more; whole.size() <= kLongestRow && std::ssize(rest) < kMostLinesInRow && body.next_line(more);) {
    whole += "\n" + rest.emplace_back(more).text;
    are_rows &= file.is_whole_row(more.text);
    if (are_rows && file.delimiter == '\t') break;
    if (more.text.find('"') == std::string::npos || !splitter_.split(whole, file.delimiter)) continue;
    if (are_rows) break;
    record.text = std::move(whole);
    return true;
  }
  body.ahead.insert(body.ahead.begin(), rest.begin(), rest.end());
  return file.delimiter == '\t' && file.is_whole_row(record.text);
}

void Log::for_each(detail::FunctionRef<void(Record&)> visit) {
  Record record;
  int64_t ordinal = 0;
  int64_t unclosed = 0;
  empty_rows_ = 0;
  for (size_t i = 0; i < files_.size(); ++i) {
    File& file = files_[i];
    Body body = file.open ? *std::exchange(file.open, std::nullopt) : Body{LineReader(file.path)};
    while (body.next_line(record)) {
      if (record.line <= file.header_end) continue;
      record.file = i;
      // A file of one column has no other way to write a missing cell than as two quotes.
      const bool is_kept = (file.header.size() == 1 && record.text == "\"\"") ||
                           (reading_.keeps_empty_rows && record.text.find(file.delimiter) != std::string::npos);
      if (is_blank(record.text, {&file.delimiter, 1}) && !is_kept) {
        if (!trimmed(record.text).empty() && empty_rows_++ == 0) first_empty_row_ = place_of(record);
        continue;
      }
      // Each of these costs a long look ahead, so too many are refused at once.
      if (record.text.find('"') != std::string::npos && !complete_quoted(file, body, record) &&
          ++unclosed > reading_.max_bad_rows) {
        refuse(Exit::bad_input, "{}: {}", place_of(record), not_closed());
      }
      record.ordinal = ordinal++;
      visit(record);
    }
  }
}

void Log::skip(const Record& record, const BadRow& cause) {
  if (++skipped_ > reading_.max_bad_rows) {
    refuse(Exit::bad_input, "{}: {}{}", place_of(record), cause.what(),
           skipped_ > 1 ? fmt::format(". That is more than {} bad rows", skipped_ - 1) : "");
  }
  if (skipped_ <= kMostReported) say(stderr, "{}: skipped the row: {}", place_of(record), cause.what());
}

void Log::report_skipped() const {
  if (skipped_ > 0) say(stderr, "bad rows skipped: {}", skipped_);
  if (empty_rows_ > 0)
    say(stderr, "{}: skipped {} rows of nothing but delimiters, from here on", first_empty_row_, empty_rows_);
}

}  // namespace ramie::app
