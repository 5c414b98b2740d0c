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

bool is_blank(std::string_view line) { return line.find_first_not_of(" \t,;\"") == std::string_view::npos; }

std::vector<std::string> criteo_header() {
  std::vector<std::string> names = {"label"};
  for (int i = 0; i < 39; ++i) names.push_back(i < 13 ? fmt::format("I{}", i + 1) : fmt::format("C{}", i - 12));
  return names;
}

size_t position_of(const std::vector<std::string>& header, const std::string& column) {
  return std::ranges::find(header, folded(column), folded) - header.begin();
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
      if (&file != &files_[0] && position_of(header(), name) == header().size())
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
  std::set<std::string> wanted;
  std::ranges::transform(landmarks, std::inserter(wanted, wanted.end()), folded);

  std::pair<size_t, size_t> best;  // Landmarks, and then names, since a title may mention the label too.
  for (const Record& line : lines) {
    for (const char delimiter : {',', ';', '\t'}) {
      const auto cells = splitter_.split(line.text, delimiter).value_or(Cells());
      std::set<std::string> names;
      for (const std::string_view cell : cells.first(std::min(cells.size(), kMostColumns + 1)))
        names.insert(folded(cell));
      names.erase("");
      const std::pair<size_t, size_t> score = {
          std::ranges::count_if(wanted, [&](const std::string& name) { return names.contains(name); }), names.size()};
      if (cells.size() > kMostColumns)
        refuse(Exit::bad_input, "{}:{}: a file may have {} columns, and this has {}", file.path, line.line,
               kMostColumns, cells.size());
      if (score <= best || (score.first == 0 && &line != &lines[0])) continue;
      std::tie(best, file.delimiter, file.header_line) = std::tuple{score, delimiter, line.line};
      file.header.assign(cells.begin(), cells.end());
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
  for (const Record& line : lines) {
    for (const std::string_view cell : splitter_.split(line.text, delimiter).value_or(Cells())) {
      const bool reads_with_point = number_in(cell, Decimal::point).has_value();
      if (reads_with_point != number_in(cell, Decimal::comma).has_value())
        shown.insert(reads_with_point ? Decimal::point : Decimal::comma);
    }
  }
  const Decimal usual = reading_.usual_decimal;
  if (shown.empty() && (usual == Decimal::point || usual == Decimal::comma)) return usual;
  const bool may_be_lists = delimiter == ',' && usual != Decimal::comma && shown.contains(Decimal::comma);
  if (shown.size() == 1 && !may_be_lists) return *shown.begin();
  return delimiter == ',' ? Decimal::doubtful : Decimal::unknown;
}

bool Log::has(const std::string& column) const {
  return std::ranges::all_of(files_,
                             [&](const File& file) { return position_of(file.header, column) < file.header.size(); });
}

void Log::choose(const std::vector<std::string>& columns) {
  for (File& file : files_) {
    std::multimap<std::string, size_t> positions;
    for (const std::string& name : file.header) positions.emplace(folded(name), positions.size());
    file.chosen.clear();
    for (const std::string& column : columns) {
      const size_t count = positions.count(folded(column));
      if (count != 1) {
        refuse(Exit::bad_input, "{}:{}: the header has {} column {}; it has {:.500}", file.path, file.header_line,
               count == 0 ? "no" : "more than one", in_quotes(column), fmt::to_string(file.header));
      }
      file.chosen.push_back(positions.find(folded(column))->second);
    }
  }
}

void Log::cells(const Record& record, Splitter& splitter, std::vector<std::string_view>& chosen) const {
  const File& file = files_[record.file];
  const auto split = splitter.split(record.text, file.delimiter);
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
  for (Record more; whole.size() <= kLongestRow && std::ssize(rest) < kMostLinesInRow && body.next_line(more);) {
    whole += "\n" + rest.emplace_back(more).text;
    if (more.text.find('"') == std::string::npos || !splitter_.split(whole, file.delimiter)) continue;
    record.text = std::move(whole);
    return true;
  }
  body.ahead.insert(body.ahead.begin(), rest.begin(), rest.end());
  return false;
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
      if (record.line <= file.header_line) continue;
      record.file = i;
      // A file of one column has no other way to write a missing cell than as two quotes.
      if (is_blank(record.text) && !(file.header.size() == 1 && record.text == "\"\"")) {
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
    say(stderr, "{}: skipped {} rows of nothing but delimiters, from here on; for a row of missing cells, write NA",
        first_empty_row_, empty_rows_);
}

}  // namespace ramie::app
