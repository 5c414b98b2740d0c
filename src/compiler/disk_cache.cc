#include "compiler/disk_cache.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "core/base/settings.h"

// A file is the digest of the rest, the key, a zero byte, and the value.

namespace ramie::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigestLength = 32;
constexpr const char* kExtension = ".kernels";

}  // namespace

std::string hex_digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

DiskCache DiskCache::of_kernels() { return {text_setting("cache_dir"), 256 << 20}; }

fs::path DiskCache::path_of(const std::string& key) const { return folder_ / (hex_digest(key) + kExtension); }

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (folder_.empty()) return {};
  const std::string file = (std::ostringstream() << std::ifstream(path_of(key), std::ios::binary).rdbuf()).str();
  const std::string_view rest = std::string_view(file).substr(std::min(file.size(), kDigestLength));
  if (!file.starts_with(hex_digest(rest)) || !rest.starts_with(key + '\0')) return {};
  std::error_code ignored;
  fs::last_write_time(path_of(key), fs::file_time_type::clock::now(), ignored);
  return std::string(rest.substr(key.size() + 1));
}

void DiskCache::insert(const std::string& key, const std::string& value) const {
  if (folder_.empty()) return;
  std::error_code failure;
  fs::create_directories(folder_, failure);
  const fs::path draft = folder_ / fmt::format("{}-{}{}", hex_digest(key), std::random_device()(), kExtension);
  const std::string rest = key + '\0' + value;
  if (std::ofstream(draft, std::ios::binary) << hex_digest(rest) << rest << std::flush)
    fs::rename(draft, path_of(key), failure);
  fs::remove(draft, failure);
  if (hex_digest(key).starts_with("00")) trim();  // Listing the folder is slow, so one entry in 256 does it.
}

void DiskCache::trim() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code failure;
  for (fs::directory_iterator entry(folder_, failure), end; entry != end; entry.increment(failure)) {
    const std::uintmax_t size = entry->file_size(failure);
    if (!failure && entry->path().extension() == kExtension)
      entries.emplace_back(entry->last_write_time(failure), size, *entry);
  }
  std::ranges::sort(entries, std::greater());
  std::uintmax_t kept = 0;
  for (const auto& [used, size, path] : entries) {
    kept += size;
    if (kept > capacity_) fs::remove(path, failure);
  }
}

}  // namespace ramie::detail
