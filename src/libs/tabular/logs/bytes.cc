#include "libs/tabular/logs/bytes.h"

#include <cstring>
#include <utility>

#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

constexpr size_t kChunk = 1 << 18;

ByteReader::ByteReader(std::string path)
    : path_(std::move(path)),
      file_(std::fopen(path_ == "-" ? "/dev/stdin" : path_.c_str(), "rb"),
            [](std::FILE* own) { return std::fclose(own); }),
      input_(kChunk) {
  if (!file_) refuse<InputError>("cannot read {}: {}", path_, std::strerror(errno));
  is_gzipped_ = has_input() && input_[0] == 0x1f && input_[1] == 0x8b;
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
}

bool ByteReader::has_input() {
  if (stream_.avail_in > 0) return true;
  stream_.next_in = input_.data();
  stream_.avail_in = std::fread(input_.data(), 1, input_.size(), file_.get());
  if (std::ferror(file_.get())) refuse<InputError>("cannot read {}: {}", path_, std::strerror(errno));
  return stream_.avail_in > 0;
}

bool ByteReader::read(std::string& bytes) {
  if (!is_gzipped_) {
    if (!has_input()) return false;
    bytes.append(reinterpret_cast<const char*>(stream_.next_in), std::exchange(stream_.avail_in, 0));
    return true;
  }
  if (!is_within_member_) {
    for (; has_input() && *stream_.next_in == 0; --stream_.avail_in) ++stream_.next_in;  // A tape's padding.
    if (!has_input()) return false;
    inflateReset(&stream_);
  }
  has_input();
  const size_t kept = bytes.size();
  bytes.resize(kept + kChunk);
  stream_.next_out = reinterpret_cast<Bytef*>(bytes.data() + kept);
  stream_.avail_out = kChunk;
  const int code = inflate(&stream_, Z_NO_FLUSH);
  bytes.resize(bytes.size() - stream_.avail_out);
  is_within_member_ = code != Z_STREAM_END;
  if (code == Z_OK || code == Z_STREAM_END) return true;
  refuse<InputError>("cannot read {}: {}", path_, stream_.msg ? stream_.msg : "unexpected end of file");
}

}  // namespace ramie::detail::tabular
