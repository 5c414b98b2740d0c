#include "libs/io/shards.h"

#include <nlohmann/json.hpp>

namespace ramie::detail {

Shards::Shards(const std::filesystem::path& path) : file_(path) {
  constexpr size_t kIndexLimit = 64 << 20;
  if (path.extension() != ".json") {
    for (const auto& [name, entry] : open_.try_emplace(path, path).first->second.entries()) names_[name] = path;
    return;
  }
  if (file_.size() > kIndexLimit) file_.refuse("it has {} bytes, and the limit is {}", file_.size(), kIndexLimit);
  try {
    const auto index = nlohmann::json::parse(file_.text(0, file_.size()));
    for (const auto& [name, shard] : index.at("weight_map").get<std::map<std::string, std::string>>()) {
      const std::filesystem::path relative = std::filesystem::path(shard).lexically_normal();
      if (relative.empty() || relative.is_absolute() || *relative.begin() == "..")
        file_.refuse("it puts {:.200} outside its folder", name);
      names_[name] = path.parent_path() / relative;
    }
  } catch (const nlohmann::json::exception& error) {
    file_.refuse("it is not an index of safetensors files: {}", error.what());
  }
}

const SafetensorsFile& Shards::file_of(const std::string& name) {
  const auto found = names_.find(name);
  if (found == names_.end()) file_.refuse("it lacks {:.200}", name);
  return open_.try_emplace(found->second, found->second).first->second;
}

}  // namespace ramie::detail
