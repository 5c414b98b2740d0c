#include "libs/embedding/manifest.h"

#include <fnmatch.h>

#include <random>

#include "libs/embedding/tables/elements.h"

namespace ramie::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "manifest.json";
constexpr int kVersion = 1;
constexpr size_t kLimit = 64 << 20;

std::string checksum(const Json& contents) { return fmt::format("{:016x}", table_key(0, text_of(contents))); }

bool is_generation(const std::string& text) {
  return text.size() == 16 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

std::string generation_in(const fs::path& folder) try {
  return Manifest::read(folder).generation;
} catch (const io::FileError&) {
  return "";
}

}  // namespace

std::string new_generation() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

fs::path Manifest::file(const fs::path& folder, int64_t process) const {
  return folder / fmt::format("ramie-{}-{}.safetensors", generation, process < 0 ? "arrays" : std::to_string(process));
}

Manifest Manifest::read(const fs::path& folder) {
  const InputFile file(folder / kName);
  if (file.size() > kLimit) file.refuse("it has {} bytes, and the limit is {}", file.size(), kLimit);
  try {
    Json json = parse_json(file.text(0, file.size()));
    if (json.at("version") != kVersion)
      file.refuse("it has format version {:.20}, and this Ramie reads version {}; use a newer one",
                  json["version"].dump(), kVersion);
    const Json expected = json.at("checksum");
    json.erase("checksum");
    if (expected != checksum(json) || !is_generation(json.at("generation")))
      file.refuse("it is damaged: it does not match its checksum");
    Manifest manifest{json["generation"], json.at("metadata")};
    for (const auto& [path, each] : json.at("collections").items())
      manifest.collections[path] = {each.at("seed"), each.at("steps"), each.at("tables"),
                                    each.at("writers").get<std::vector<int64_t>>()};
    return manifest;
  } catch (const Json::exception& error) {
    file.refuse("it is damaged: {}", error.what());
  }
}

void Manifest::with_latest(const fs::path& folder, FunctionRef<void(const Manifest&)> use) {
  for (Manifest manifest = read(folder);;) {
    try {
      return use(manifest);
    } catch (const io::FileError&) {
      if (const Manifest latest = read(folder); std::exchange(manifest, latest).generation == latest.generation) throw;
    }
  }
}

void Manifest::commit(const fs::path& folder, bool is_alone) const {
  const std::string replaced = is_alone ? "" : generation_in(folder);
  Json json = {
      {"version", kVersion}, {"generation", generation}, {"metadata", metadata}, {"collections", Json::object()}};
  for (const auto& [path, each] : collections) {
    json["collections"][path] = {{"seed", each.seed},
                                 {"steps", each.steps},
                                 {"tables", each.tables},
                                 {"writers", std::vector(each.writers.begin(), each.writers.end())}};
  }
  json["checksum"] = checksum(json);
  const std::string text = text_of(json, 1) + "\n";
  if (text.size() > kLimit) fail("the manifest would have {} bytes, and the limit is {}", text.size(), kLimit);
  replace_file(folder / kName, [&](WriteAt write) { write(0, text); });

  std::error_code ignored;  // The next save tries again.
  for (const fs::path& other : std::vector<fs::path>(fs::directory_iterator(folder, ignored), {})) {
    const std::string name = other.filename();
    if (fnmatch("ramie-????????????????"
                "-*.safetensors*",
                name.c_str(), 0) == 0 &&
        is_generation(name.substr(6, 16)) &&
        (is_alone ? name.substr(6, 16) != generation : name.substr(6, 16) == replaced))
      fs::remove(other, ignored);
  }
}

}  // namespace ramie::detail
