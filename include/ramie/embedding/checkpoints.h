#pragma once

#include "ramie/io.h"

// A checkpoint of a tree that has embedding tables is a folder. docs/embeddings.md has the format.

namespace ramie::embedding {

struct LoadOptions {
  /// Whether the tables are read from the files as they are used, so that they may be larger than memory. They are then
  /// read-only and not checked against their checksums, and keep the blocks that they were saved in.
  bool mapped = false;
  /// Whether a table may have more rows than it had. The new ones, and their state, are zeros.
  bool grow = false;
  /// Whether a collection may lack tables that it had, or have new ones, which are zeros.
  bool partial = false;
};

}  // namespace ramie::embedding

namespace ramie::detail {

void save_with_tables(const std::filesystem::path& folder, const Tree& tree, const io::Metadata& metadata,
                      SourceLocation where);
Tree load_with_tables(const std::filesystem::path& folder, Tree like, const embedding::LoadOptions& options,
                      SourceLocation where);

}  // namespace ramie::detail

namespace ramie::embedding {

/// Each process writes its own blocks, into a folder that all of them see. Whatever stops it, the folder holds the old
/// checkpoint or the new.
template <class T>
void save(const std::filesystem::path& folder, const T& tree, const io::Metadata& metadata = {},
          SourceLocation where = {}) {
  detail::save_with_tables(folder, detail::flatten(tree), metadata, where);
}

/// `like` with the folder's contents, under its own meshes and plans. Its tables need not be initialised.
template <class T>
[[nodiscard]] T load(const std::filesystem::path& folder, const T& like, const LoadOptions& options = {},
                     SourceLocation where = {}) {
  return detail::unflatten<T>(detail::load_with_tables(folder, detail::flatten(like), options, where));
}

/// Its arrays that are not in tables, by path.
NamedArrays load_arrays(const std::filesystem::path& folder, SourceLocation where = {});
io::Metadata load_metadata(const std::filesystem::path& folder, SourceLocation where = {});

}  // namespace ramie::embedding
