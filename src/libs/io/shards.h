#pragma once

#include "libs/io/safetensors.h"

namespace ramie::detail {

/// The arrays of a safetensors file, or of all those that an index such as `model.safetensors.index.json` names.
class Shards {
 public:
  explicit Shards(const std::filesystem::path& path);

  /// The file of each array. One that is not needed need not be there.
  const std::map<std::string, std::filesystem::path>& names() const { return names_; }
  /// Throws if it lacks the array.
  const SafetensorsFile& file_of(const std::string& name);
  const InputFile& file() const { return file_; }

 private:
  InputFile file_;
  std::map<std::string, std::filesystem::path> names_;
  std::map<std::filesystem::path, SafetensorsFile> open_;
};

}  // namespace ramie::detail
