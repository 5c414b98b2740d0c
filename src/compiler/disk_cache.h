#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace ramie::detail {

/// Values that outlive the process, a file each. Any number of processes may share the folder. An entry that is
/// damaged, or cannot be read or written, is only a miss.
class DiskCache {
 public:
  /// With no folder, it keeps nothing.
  DiskCache(std::filesystem::path folder, std::uintmax_t capacity) : folder_(std::move(folder)), capacity_(capacity) {}

  /// That of compiled kernels, in the folder that the setting `cache_dir` names.
  static DiskCache of_kernels();

  bool keeps_anything() const { return !folder_.empty(); }
  std::optional<std::string> find(const std::string& key) const;
  void insert(const std::string& key, const std::string& value) const;

  /// Removes the least recently used entries until the rest fit the capacity.
  void trim() const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

/// 32 hexadecimal digits.
std::string hex_digest(std::string_view bytes);

}  // namespace ramie::detail
