#include "lines.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "libs/tabular/cells.h"

namespace ramie::app {

bool is_utf8(const std::string& text) {
  unsigned char all = 0;
  for (const unsigned char byte : text) all |= byte;
  return all < 0x80 || std::mbstowcs(nullptr, text.c_str(), 0) != SIZE_MAX;
}

Splitter::Splitter() { csv_init(&parser_, 0); }

std::optional<std::span<const std::string_view>> Splitter::split(std::string_view row, char delimiter) {
  const auto on_cell = [](void* cell, size_t size, void* self) {
    auto& own = *static_cast<Splitter*>(self);
    own.ends_.push_back(own.text_.append(static_cast<const char*>(cell), size).size());
  };
  text_.clear();
  ends_.clear();
  cells_.clear();
  csv_set_delim(&parser_, delimiter);
  csv_set_opts(&parser_, row.find('\n') == std::string_view::npos ? 0 : CSV_STRICT);
  bool is_sound = csv_parse(&parser_, row.data(), row.size(), on_cell, nullptr, this) == row.size();
  csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  is_sound = is_sound && csv_fini(&parser_, on_cell, nullptr, this) == 0;
  if (!is_sound) {
    csv_free(&parser_);
    csv_init(&parser_, 0);
    return {};
  }
  for (size_t begin = 0; const size_t end : ends_) {
    cells_.push_back(trimmed(std::string_view(text_).substr(begin, end - begin)));
    begin = end;
  }
  return cells_;
}

std::span<const std::string_view> Splitter::split_plainly(std::string_view row, char delimiter) {
  cells_.clear();
  for (size_t begin = 0, end = 0; begin <= row.size(); begin = end + 1) {
    end = std::min(row.find(delimiter, begin), row.size());
    cells_.push_back(trimmed(row.substr(begin, end - begin)));
  }
  return cells_;
}

LineReader::LineReader(std::string path) : path_(std::move(path)), file_(std::make_unique<ByteReader>(path_)) {
  while (buffer_.size() < 3 && !is_drained_) fill();
  position_ = buffer_.starts_with("\ufeff") ? 3 : 0;
}

void LineReader::fill() {
  buffer_.erase(0, std::exchange(position_, 0));
  is_drained_ = !file_->read(buffer_);
}

std::optional<std::string_view> LineReader::next() {
  while (true) {
    const char* begin = buffer_.c_str() + position_;
    const std::string_view line(begin, std::strcspn(begin, "\r\n"));
    const size_t rest = buffer_.size() - position_ - line.size();
    if (line.size() > kLongestRow)
      refuse(Exit::bad_input, "{}:{}: a line may have {} bytes, and this has more", path_, number_ + 1, kLongestRow);
    if (rest < 2 && !is_drained_) {
      fill();
      continue;
    }
    if (rest == 0 && line.empty()) return {};
    ++number_;
    if (rest > 0 && begin[line.size()] == 0) refuse(Exit::bad_input, "{}:{}: {}", path_, number_, kNotText);
    position_ += line.size() + (std::strncmp(begin + line.size(), "\r\n", 2) == 0 ? 2 : std::min<size_t>(rest, 1));
    return line;
  }
}

}  // namespace ramie::app
