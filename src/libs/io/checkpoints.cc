#include "libs/io/checkpoints.h"

#include <fmt/ranges.h>

#include "core/tracing/devices.h"
#include "core/tracing/places.h"
#include "core/tracing/sharded.h"
#include "core/tracing/slots.h"
#include "core/tracing/trace.h"
#include "libs/io/shards.h"
#include "ramie/device.h"
#include "ramie/random.h"
#include "runtime/collectives/processes.h"

namespace ramie::detail {
namespace {

/// The first few names of `a` that `b` lacks, or nothing.
std::string names_missing(const auto& a, const auto& b) {
  constexpr size_t kShown = 5;
  std::vector<std::string_view> names;
  for (const auto& entry : a) {
    if (!b.contains(entry.first))
      names.push_back(entry.first.empty() ? "an array with no path" : std::string_view(entry.first));
  }
  if (names.size() <= kShown) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(head(names, kShown), ", "), names.size() - kShown);
}

/// The first process writes, and the others help to gather each array in turn. They go on doing so after a failure, so
/// that none waits for another, and then all throw it.
void save_together(const std::filesystem::path& file, const NamedArrays& arrays, const io::Metadata& metadata) {
  std::string contents = "save";
  for (const auto& [path, x] : arrays) contents += fmt::format(" {} {}", path, type_name(x));
  CollectiveCall(digest_of(contents)).end(nullptr);
  std::exception_ptr failure;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!failure) failure = std::current_exception();
    }
  };
  auto next = arrays.begin();
  const auto fetch = [&](const Array& x) { return ++next, read(x); };
  if (process_index() == 0) attempt([&] { save_safetensors(file, arrays, metadata, fetch); });
  while (next != arrays.end()) attempt([&] { fetch(next->second); });
  CollectiveCall(digest_of(contents)).end<io::FileError>(failure);
}

/// Keys are stored as their raw words.
NamedArrays stored_arrays(const Tree& tree) {
  NamedArrays arrays = by_path(tree);
  for (auto& [path, x] : arrays) {
    if (x.dtype() != prng_key) continue;
    x = Trace::has_value(x) ? random::key_data(x) : make_placeholder({uint32, joined({x.shape(), Shape{2}})});
  }
  return arrays;
}

Array placed_like(Array x, const Array& like) {
  if (is_sharded(like))
    x = cut_up(x, *data_of(like).sharding);
  else if (!data_of(like).shards.empty() && storage_of(like)->committed)
    x = device_put(x, like.device(), kNowhere);
  return moved(x, type_of(like).placement.memory);
}

}  // namespace

void require_something_to_save(const Tree& tree) {
  if (tree.leaves.empty() && std::ranges::any_of(tree.structure.nodes, &Structure::Node::label))
    fail("all the variables are empty, so there is nothing to save; if this is a part, check the filter that split it");
}

void save(const std::filesystem::path& file, const Tree& tree, const io::Metadata& metadata, SourceLocation where) {
  const Scope scope("io::save", where);
  require_something_to_save(tree);
  if (std::ranges::any_of(tree.leaves, is_handle)) fail("the tree has embedding tables; use embedding::save");
  if (std::ranges::any_of(tree.leaves, spans_processes)) return save_together(file, stored_arrays(tree), metadata);
  save_safetensors(file, stored_arrays(tree), metadata, [](const Array& x) { return read(x); });
}

Tree load_tree(const std::filesystem::path& file, Tree like, SourceLocation where) {
  const Scope scope("io::load", where);
  Shards stored(file);
  const NamedArrays wanted = stored_arrays(like);
  const std::string missing = names_missing(wanted, stored.names());
  const std::string extra = names_missing(stored.names(), wanted);
  if (!missing.empty())
    stored.file().refuse("it lacks {}{}", missing, extra.empty() ? "" : ", and has instead " + extra);
  if (!extra.empty()) stored.file().refuse("it also has {}, for which the tree has no place", extra);
  for (const auto& [path, x] : wanted) {
    const Type& type = stored.file_of(path).readable(path).type;
    if (type.dtype != x.dtype() || type.shape != x.shape())
      stored.file().refuse("{} is {} there, but {} in the tree", path.empty() ? "the array" : path, to_string(type),
                           type_name(x));
  }
  for (Array* leaf = like.leaves.begin(); const std::string& path : like.structure.paths()) {
    const Array x = stored.file_of(path).read(path);
    *leaf = placed_like(leaf->dtype() == prng_key ? random::wrap_key_data(x) : x, *leaf);
    ++leaf;
  }
  return like;
}

}  // namespace ramie::detail

namespace ramie::io {

NamedArrays load_arrays(const std::filesystem::path& file, SourceLocation where) {
  const detail::Scope scope("io::load_arrays", where);
  detail::Shards stored(file);
  NamedArrays arrays;
  for (const auto& [name, shard] : stored.names()) arrays.emplace(name, stored.file_of(name).read(name));
  return arrays;
}

NamedArrays load_named(const std::filesystem::path& file, const std::vector<std::string>& names, SourceLocation where) {
  const detail::Scope scope("io::load_named", where);
  detail::Shards stored(file);
  NamedArrays arrays;
  for (const std::string& name : names) arrays.emplace(name, stored.file_of(name).read(name));
  return arrays;
}

Metadata load_metadata(const std::filesystem::path& file, SourceLocation where) {
  const detail::Scope scope("io::load_metadata", where);
  return detail::SafetensorsFile(file).metadata();
}

}  // namespace ramie::io
