#include "libs/tabular/logs/lines.h"

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include "libs/tabular/cells.h"

namespace ramie::detail::tabular {

bool is_utf8(const std::string& text) {
  unsigned char all = 0;
  for (const unsigned char byte : text) all |= byte;
  if (all < 0x80) return true;
  const InUtf8 locale;
  return std::mbstowcs(nullptr, text.c_str(), 0) != SIZE_MAX;
}

LineReader::LineReader(std::string path) : path_(std::move(path)), file_(std::make_unique<ByteReader>(path_)) {
  while (buffer_.size() < 512 && !is_drained_) fill();
  position_ = buffer_.starts_with("\ufeff") ? 3 : 0;
}

bool LineReader::can_be_read_again() const { return path_ != "-" && std::filesystem::is_regular_file(path_); }

void LineReader::fill() {
  buffer_.erase(0, std::exchange(position_, 0));
  is_drained_ = !file_->read(buffer_);
}

bool LineReader::next(Line& whole) {
  if (!returned_.empty()) {
    whole = std::move(returned_.front());
    returned_.pop_front();
    return true;
  }
  while (true) {
    const char* begin = buffer_.c_str() + position_;
    const std::string_view line(begin, std::strcspn(begin, "\r\n"));
    const size_t rest = buffer_.size() - position_ - line.size();
    if (line.size() > kLongestRow)
      refuse<InputError>("{}:{}: a line may have {} bytes, and this has more", path_, number_ + 1, kLongestRow);
    if (rest < 2 && !is_drained_) {
      fill();
      continue;
    }
    if (rest == 0 && line.empty()) return false;
    ++number_;
    if (rest > 0 && begin[line.size()] == 0) refuse<InputError>("{}:{}: {}", path_, number_, kNotText);
    position_ += line.size() + (std::strncmp(begin + line.size(), "\r\n", 2) == 0 ? 2 : std::min<size_t>(rest, 1));
    std::tie(whole.text, whole.number) = std::pair{line, number_};
    return true;
  }
}

}  // namespace ramie::detail::tabular
