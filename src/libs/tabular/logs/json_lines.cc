#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "libs/tabular/logs/text_source.h"

namespace ramie::detail::tabular {
namespace {

constexpr size_t kLinesForKeys = 1000;
constexpr size_t kDeepestObject = 16;

/// Python writes NaN and Infinity, which JSON lacks.
std::string with_nulls(std::string line) {
  if (line.find("NaN") == std::string::npos && line.find("Infinity") == std::string::npos) return line;
  std::string plain;
  bool is_quoted = false;
  for (std::string_view rest = line; !rest.empty();) {
    constexpr std::array<std::string_view, 3> kWords = {"NaN", "Infinity", "-Infinity"};
    const auto* word = is_quoted
                           ? kWords.end()
                           : std::ranges::find_if(kWords, [&](std::string_view own) { return rest.starts_with(own); });
    const std::string_view next = word != kWords.end() ? *word : rest.substr(0, rest[0] == '\\' ? 2 : 1);
    is_quoted ^= next == "\"";
    plain += word != kWords.end() ? "null" : next;
    rest.remove_prefix(next.size());
  }
  return plain;
}

/// The fields of one object, as cells. Those of an object within it are named `outer.inner`.
class JsonRow {
 public:
  struct Field {
    std::string name, cell;
    bool is_text = false, is_nested = false;  ///< The second is for a list of lists or of objects.
  };

  explicit JsonRow(Decimal decimal) : decimal_(decimal) {}

  /// Throws `BadRow`.
  const std::vector<Field>& parse(const std::string& line) {
    fields_.clear(), keys_.clear();
    lists_ = 0;
    if (!trimmed(line).starts_with('{')) throw BadRow("the line is no JSON object");
    nlohmann::json::sax_parse(with_nulls(line), this);
    return fields_;
  }

  // What the parser calls. A number keeps its own digits.
  bool null() { return add(lists_ > 0 ? "null" : ""); }
  bool boolean(bool value) { return add(value ? "true" : "false"); }
  bool number_integer(int64_t value) { return add(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return add(std::to_string(value)); }
  bool number_float(double /*value*/, std::string text) {
    if (decimal_ == Decimal::comma && lists_ == 0) std::ranges::replace(text, '.', ',');
    return add(text);
  }
  bool string(const std::string& text) { return add(trimmed(text), true); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(size_t /*size*/) {
    if (lists_ > 0) return start_array(0);
    if (keys_.size() == kDeepestObject) throw BadRow(fmt::format("objects may be nested {} deep", kDeepestObject));
    return keys_.emplace_back(), true;
  }
  bool key(const std::string& own) {
    if (lists_ == 0) keys_.back() = keys_.size() > 1 ? keys_.end()[-2] + "." + own : own;
    return true;
  }
  bool end_object() { return lists_ > 0 ? end_array() : (keys_.pop_back(), true); }
  bool start_array(size_t /*size*/) {
    lists_ == 0 ? void(add({&kItemMark, 1})) : void(fields_.back().is_nested = true);
    return ++lists_, true;
  }
  bool end_array() { return --lists_, true; }
  [[noreturn]] static bool parse_error(size_t position, const std::string& token, const std::exception& /*error*/) {
    throw BadRow(fmt::format("the JSON is broken at byte {}, after {}", position, in_quotes(token)));
  }

 private:
  bool add(std::string_view cell, bool is_text = false) {
    lists_ > 0 ? void((fields_.back().cell += cell) += kItemMark)
               : fields_.push_back({keys_.back(), std::string(cell), is_text});
    return true;
  }

  Decimal decimal_;
  std::vector<Field> fields_;
  std::vector<std::string> keys_;
  size_t lists_ = 0;
};

class JsonLines final : public TextSource {
 public:
  JsonLines(LineReader lines, const Reading& reading) : TextSource(lines), listener_(reading.listener) {
    std::tie(decimal, may_lack_columns) = std::pair{reading.decimal_beside_types(), true};
    JsonRow row(decimal);
    std::vector<Line> top;
    for (size_t bytes = 0; top.size() < kLinesForKeys && bytes < 4 * kBytesInChunk && lines.next(top.emplace_back());
         bytes += top.back().text.size()) {
      try {
        for (const JsonRow::Field& field : row.parse(top.back().text)) add_column(field);
      } catch (const BadRow& cause) {
        if (header.empty() && reading.logs.max_bad_rows == 0 && !trimmed(top.back().text).empty())
          refuse<InputError>("{}: {}", place_of(top.back().number), cause.what());
      }
    }
    if (header.size() > kMostColumns)
      refuse<InputError>("{}: a file may have {} columns, and this has {}", name, kMostColumns, header.size());
    lines.put_back(top);
    keep_if_piped(std::move(lines));
  }

  int64_t read(std::span<const size_t> columns, FunctionRef<bool(size_t)> /*wants_group*/, TakeChunk take) override {
    std::unordered_multimap<std::string_view, size_t> chosen;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] != kAbsent) chosen.emplace(header[columns[i]], i);
    }
    JsonRow object(decimal);
    const auto is_row = [](LineReader& /*lines*/, const Line& line) { return !trimmed(line.text).empty(); };
    return read_rows(columns.size(), take, is_row, [&](Chunk& chunk, const Line& line) {
      for (const JsonRow::Field& field : object.parse(line.text)) {
        auto [column, end] = chosen.equal_range(field.name);
        if (column == end && !late_key_ && std::ranges::count(header, field.name) == 0 && !field.cell.empty())
          late_key_ = {field.name, line.number};
        for (; column != end; ++column) {
          std::string_view& cell = chunk.columns[column->second].back();
          if (field.is_nested)
            throw BadRow(field.name, "a list of lists or of objects is not read; leave it out with --ignore");
          if (!cell.empty()) throw BadRow(field.name, "it is there twice");
          cell = chunk.kept(field.cell);
        }
      }
    });
  }

  void report() const override {
    if (late_key_) {
      warn(listener_, "warning: {}: left out {}, and any other key that is not in the first {} lines",
           place_of(late_key_->number), in_quotes(late_key_->text), kLinesForKeys);
    }
  }

 private:
  void add_column(const JsonRow::Field& field) {
    const size_t position = std::ranges::find(header, field.name) - header.begin();
    if (position == header.size()) header.push_back(field.name), declared.push_back(Declared::nothing);
    if (field.is_text && !is_missing(field.cell)) declared[position] = Declared::text;
  }

  const Listener& listener_;
  std::optional<Line> late_key_;
};

}  // namespace

SourcePtr open_json_lines(LineReader lines, const Reading& reading) {
  return std::make_unique<JsonLines>(std::move(lines), reading);
}

}  // namespace ramie::detail::tabular
