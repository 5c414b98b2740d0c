#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ramie/jit.h"
#include "ramie/sharding.h"
#include "ramie/vmap.h"

namespace ramie {

/// The spec of each array of a tree, as a prefix of that tree: one for all, or a list with an entry for each argument,
/// field or element, such as `{P(), P("data")}`.
struct Specs {
  Specs(PartitionSpec all = {}) : spec(std::move(all)) {}
  Specs(std::initializer_list<Specs> each) : children(each) {}

  PartitionSpec spec;
  std::optional<std::vector<Specs>> children;

  friend bool operator==(const Specs&, const Specs&) = default;
};

struct ShardMapOptions {
  Mesh mesh;
  Specs in_specs = {};
  Specs out_specs = {};
  /// Whether a result is checked not to vary along an axis that its spec omits. If not, every value counts as varying,
  /// and such a result is the first device's.
  bool check_vma = true;
};

struct PmapOptions {
  std::string axis_name = {};
  MappedAxes in_axes = 0;
  MappedAxes out_axes = 0;
  /// By default, from all processes evenly.
  std::vector<Device> devices = {};
  Shape donate_argnums = {};
};

namespace detail {

Specs specs_of(const Tree& tree);
Tree shard_map(Function f, const Tree& arguments, const ShardMapOptions& options, SourceLocation where);
/// All of `pmap` but its `jit`.
Tree map_over_devices(Function f, const Tree& arguments, const PmapOptions& options, SourceLocation where);

}  // namespace detail

/// The specs that a tree's arrays are sharded by now.
template <class T>
Specs specs_of(const T& tree) {
  return detail::specs_of(detail::flatten(tree));
}

/// `f`, run by each device of the mesh on its blocks of the arguments. The results are made of the blocks that it
/// gives.
template <class F>
auto shard_map(F f, ShardMapOptions options, SourceLocation where = {}) {
  return detail::transformed(std::move(f),
                             [options = std::move(options), where](detail::Function g, const detail::Tree& arguments) {
                               return detail::shard_map(g, arguments, options, where);
                             });
}

/// `f`, compiled and run by a device for each slice of its arguments along an axis. A gradient inside is the device's
/// own.
template <class F>
auto pmap(F f, PmapOptions options = {}, SourceLocation where = {}) {
  const auto mapped = [options, where](detail::Function g, const detail::Tree& arguments) {
    return detail::map_over_devices(g, arguments, options, where);
  };
  return jit(detail::transformed(std::move(f), mapped), {options.donate_argnums}, where);
}

}  // namespace ramie
