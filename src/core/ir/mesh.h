#pragma once

#include <compare>
#include <string>
#include <vector>

#include "core/ir/type.h"

// Meshes, and how arrays and collectives lie on them. Both kinds of description are interned, and compare by address.
//
// An axis is known by its number, which counts from the last, so that a nested pmap can add one and change no other.
// What was made for the smaller mesh then runs on the larger in several copies: a position counts modulo the size.

namespace ramie::detail {

/// A device, as all processes know it.
struct DeviceId {
  int process = 0;
  int device = 0;
  std::string_view kind = "cpu";  ///< Its back end's own text, which lasts.

  bool is_accelerator() const { return kind != "cpu"; }
  friend auto operator<=>(const DeviceId&, const DeviceId&) = default;
};

struct MeshData {
  std::vector<std::string> names;
  Shape sizes;
  std::vector<DeviceId> device_ids;  ///< By position.
  Shape own;                         ///< The positions that are this process's.

  static const MeshData* intern(MeshData mesh);

  int64_t size() const { return std::ssize(device_ids); }
  bool is_of_accelerators() const { return device_ids.at(0).is_accelerator(); }
  bool spans_processes() const { return own.size() < device_ids.size(); }
  Shape all_axes() const { return range(0, std::ssize(sizes)); }
  Varying varying(Sizes axes) const;
  Shape axes_in(Varying varying) const;

  /// Several axes count as one, with the first the most significant.
  int64_t size_along(Sizes axes) const { return product(pick(sizes, axes)); }
  int64_t index_along(Sizes axes, int64_t position) const;
  /// The position that differs from another only by having this index.
  int64_t moved_along(Sizes axes, int64_t position, int64_t index) const;

  /// `x` or `(x, y)`.
  std::string names_of(Sizes axes) const;
};

/// The larger of two meshes, either of which may be null.
inline const MeshData* larger(const MeshData* a, const MeshData* b) {
  return a && (!b || std::pair(a->size(), a->sizes.size()) >= std::pair(b->size(), b->sizes.size())) ? a : b;
}

/// How an array is cut into blocks.
struct ShardingData {
  const MeshData* mesh;
  std::vector<Shape> splits;  ///< The mesh's axes for each of the array's, up to the last that has any.

  static const ShardingData* intern(const MeshData& mesh, std::vector<Shape> splits = {});

  bool is_split() const { return !splits.empty(); }
  Sizes axes_for(size_t axis) const { return axis < splits.size() ? Sizes(splits[axis]) : Sizes(); }
  Varying varying() const;

  Shape block_shape(Shape whole) const;
  Shape whole_shape(Shape block) const;
  /// Which block a position has, counted along each axis of an array of that rank.
  Shape block_index(int64_t position, int64_t rank) const;

  /// `P(x, None, (y, z))`.
  std::string to_string() const;
  size_t hash() const { return splits.size(); }
};

/// The devices that do a collective together: those that differ only along some axes, or else groups of them.
struct Peers {
  const MeshData* mesh;
  Shape axes;
  std::vector<Shape> groups = {};  ///< Of indices along the axes.

  int64_t size() const { return groups.empty() ? mesh->size_along(axes) : std::ssize(groups[0]); }
  Varying varying() const { return mesh->varying(axes); }
  /// The positions of a device's peers in order, itself among them.
  Shape of(int64_t position) const;

  std::string to_string() const;
  /// The same in every process.
  size_t hash() const;
  friend bool operator==(const Peers&, const Peers&) = default;
};

}  // namespace ramie::detail
