#pragma once

#include "libs/embedding/json.h"
#include "libs/io/file.h"

namespace ramie::detail {

/// The file that makes a checkpoint's other files count. Replacing it is the commit.
struct Manifest {
  struct Collection {
    std::uint64_t seed;
    int64_t steps;
    Json tables;    ///< As `to_json` gives each.
    Shape writers;  ///< For each device, the process whose file has its blocks.
  };

  std::string generation;  ///< In the name of each other file.
  io::Metadata metadata;
  std::map<std::string, Collection> collections;  ///< By path.

  /// Throws if there is none, or it is damaged, or of a newer version.
  static Manifest read(const std::filesystem::path& folder);
  /// Calls `use` with it, and again with the next if a save has removed its files meanwhile.
  static void with_latest(const std::filesystem::path& folder, FunctionRef<void(const Manifest&)> use);
  /// Then removes the files of other generations. Unless it `is_alone`, only those of the one that it replaces.
  void commit(const std::filesystem::path& folder, bool is_alone) const;

  /// That of a process's blocks or, for -1, of the ordinary arrays.
  std::filesystem::path file(const std::filesystem::path& folder, int64_t process) const;
};

std::string new_generation();

}  // namespace ramie::detail
