#pragma once

#include <zlib.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace ramie::detail::tabular {

/// The contents of a file, gzipped or not. zlib's own `gzread` would take a damaged member for the end of the file.
class ByteReader {
 public:
  explicit ByteReader(std::string path);
  ~ByteReader() { inflateEnd(&stream_); }
  ByteReader(const ByteReader&) = delete;
  ByteReader& operator=(const ByteReader&) = delete;

  bool is_gzipped() const { return is_gzipped_; }
  /// Appends some. Gives false at the end.
  bool read(std::string& bytes);

 private:
  bool has_input();

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<Bytef> input_;
  z_stream stream_{};
  bool is_gzipped_ = false, is_within_member_ = false;
};

}  // namespace ramie::detail::tabular
