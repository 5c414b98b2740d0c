#pragma once

#include "libs/io/file.h"

namespace ramie::detail {

/// A safetensors file whose header has been checked in full.
class SafetensorsFile {
 public:
  struct Entry {
    Type type;
    size_t begin = 0, end = 0;  ///< In the bytes after the header.
    std::optional<std::string> checksum = {};
    std::string foreign_dtype = {};  ///< The name of one that Ramie lacks. Such an entry cannot be read.
  };

  explicit SafetensorsFile(const std::filesystem::path& path);

  const InputFile& file() const { return file_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }
  /// Without Ramie's own.
  const io::Metadata& metadata() const { return metadata_; }
  /// Throws unless it is there, in a dtype that Ramie has.
  const Entry& readable(const std::string& name) const;
  /// Throws if it is damaged.
  Array read(const std::string& name) const;
  /// Its bytes in a mapping of the file. Throws if they are damaged, for which it reads them once without keeping them.
  std::shared_ptr<std::byte> map(const std::string& name);

 private:
  void check_offsets() const;
  void require_checksum(const std::string& name, const std::string& found) const;
  void take_own_metadata(bool is_rewritten);

  InputFile file_;
  size_t data_start_ = 0;
  std::shared_ptr<std::byte> mapping_;
  std::map<std::string, Entry> entries_;
  io::Metadata metadata_;
};

/// `fetch` is called for each array in the order of the names, and its result is held only while that is written.
void save_safetensors(const std::filesystem::path& path, const NamedArrays& arrays, io::Metadata metadata,
                      FunctionRef<Elements(const Array&)> fetch);

}  // namespace ramie::detail
