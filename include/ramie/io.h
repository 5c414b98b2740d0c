#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "ramie/detail/function.h"
#include "ramie/tree.h"

// Checkpoints are safetensors files with an array for each path. A save is atomic and durable: whatever stops it, the
// file is the old one or the new. docs/training.md has the format and its limits.

namespace ramie::io {

using Metadata = std::map<std::string, std::string>;

/// A file cannot be read or written, or is damaged, or is not what was expected.
class FileError : public Error {
 public:
  using Error::Error;
};

}  // namespace ramie::io

namespace ramie::detail {

void save(const std::filesystem::path& file, const Tree& tree, const io::Metadata& metadata, SourceLocation where);
Tree load_tree(const std::filesystem::path& file, Tree like, SourceLocation where);

}  // namespace ramie::detail

namespace ramie::io {

/// If an array is on a mesh of several processes, all call it, and the first writes.
template <class T>
void save(const std::filesystem::path& file, const T& tree, const Metadata& metadata = {}, SourceLocation where = {}) {
  detail::save(file, detail::flatten(tree), metadata, where);
}

/// `like` with the file's arrays, each placed as the one that it replaces. Paths, shapes and dtypes must all match.
/// `like` may come from `eval_shape`.
template <class T>
[[nodiscard]] T load(const std::filesystem::path& file, const T& like, SourceLocation where = {}) {
  return detail::unflatten<T>(detail::load_tree(file, detail::flatten(like), where));
}

/// The arrays of any safetensors file, or of the files that an index such as `model.safetensors.index.json` names.
NamedArrays load_arrays(const std::filesystem::path& file, SourceLocation where = {});
/// Only these.
NamedArrays load_named(const std::filesystem::path& file, const std::vector<std::string>& names,
                       SourceLocation where = {});
/// The text that was saved with them.
Metadata load_metadata(const std::filesystem::path& file, SourceLocation where = {});

/// NumPy's format, which has no bfloat16.
void save_npy(const std::filesystem::path& file, const Operand& x);
Array load_npy(const std::filesystem::path& file, SourceLocation where = {});
/// The arrays of `numpy.savez`, compressed or not.
NamedArrays load_npz(const std::filesystem::path& file, SourceLocation where = {});

}  // namespace ramie::io
