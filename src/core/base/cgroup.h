#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

// The limits of this process's control group, of version 1 or 2: the least of its own and its ancestors'. `root` stands
// for the root of the file system.

namespace ramie::detail {

/// In cores' worth of time.
std::optional<std::int64_t> cpu_quota(const std::filesystem::path& root = "/");
/// In bytes.
std::optional<std::int64_t> memory_limit(const std::filesystem::path& root = "/");

}  // namespace ramie::detail
