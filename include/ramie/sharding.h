#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ramie/device.h"
#include "ramie/ops/indexing.h"

// A sharded array is one value whose blocks lie on the devices of a mesh. Each process holds those of its own devices.

namespace ramie {

namespace detail {
struct MeshData;
}

/// No axis of a mesh, one, or several with the most significant first.
struct AxisNames {
  AxisNames() = default;
  AxisNames(std::nullopt_t /*none*/) {}
  AxisNames(const char* name) : list{name} {}
  AxisNames(std::string name) : list{std::move(name)} {}
  AxisNames(std::initializer_list<std::string> names) : list(names) {}
  AxisNames(std::vector<std::string> names) : list(std::move(names)) {}

  std::vector<std::string> list;

  friend bool operator==(const AxisNames&, const AxisNames&) = default;
};

/// What the first axes of an array are split over. Along the mesh's other axes, the blocks are repeated.
struct PartitionSpec {
  std::vector<AxisNames> splits;

  friend bool operator==(const PartitionSpec&, const PartitionSpec&) = default;
};

/// As in `P()`, `P("data")` and `P(std::nullopt, {"x", "y"})`.
inline PartitionSpec P() { return {}; }
template <class... Rest>
PartitionSpec P(AxisNames first, const Rest&... rest) {
  return {std::vector<AxisNames>{std::move(first), AxisNames(rest)...}};
}
template <class... Rest>
PartitionSpec P(AxisNames first, std::initializer_list<std::string> second, const Rest&... rest) {
  return P(std::move(first), AxisNames(second), rest...);
}

/// Devices, arranged on named axes. They are those of this process alone, or include some of every process.
class Mesh {
 public:
  /// The devices are in row-major order.
  Mesh(const Shape& shape, const AxisNames& axis_names, const std::vector<Device>& devices, SourceLocation where = {});

  Shape shape() const;
  std::vector<std::string> axis_names() const;
  std::vector<Device> devices() const;
  std::int64_t size() const;

  friend bool operator==(Mesh, Mesh) = default;

 private:
  friend struct detail::Access;
  explicit Mesh(const detail::MeshData& data) : state_(&data) {}

  const detail::MeshData* state_;
};

/// A mesh of as many of `devices()` as it needs, evenly from all processes.
Mesh make_mesh(const Shape& shape, const AxisNames& axis_names, SourceLocation where = {});

struct NamedSharding {
  Mesh mesh;
  PartitionSpec spec = {};

  friend bool operator==(const NamedSharding&, const NamedSharding&) = default;
};

/// Nothing for an array on one device, or one that is traced.
std::optional<NamedSharding> sharding_of(const Array& x);

struct Shard {
  Device device;
  std::vector<Slice> index;  ///< Where it is in the whole.
  Array data;
};
/// The blocks that this process holds.
std::vector<Shard> addressable_shards(const Array& x, SourceLocation where = {});

/// An array that is never whole: `block_at(index)` makes each of this process's blocks.
Array make_array_from_callback(const Shape& shape, const NamedSharding& sharding,
                               const std::function<Array(const std::vector<Slice>&)>& block_at,
                               SourceLocation where = {});
/// An array of which each process gives the blocks that it holds, joined in their order.
Array make_array_from_process_local_data(const NamedSharding& sharding, const Operand& local);

namespace detail {
inline Mesh mesh_from(const MeshData& data) { return Access::make<Mesh>(data); }
inline const MeshData& data_of(Mesh mesh) { return *Access::state(mesh); }
Array put_on_mesh(const Array& x, const NamedSharding& sharding, const std::string& path, SourceLocation where);
}  // namespace detail

/// The tree with its arrays sharded so. It works on traced arrays too, as JAX's `with_sharding_constraint`.
template <class Tree>
Tree device_put(const Tree& arrays, const NamedSharding& sharding, SourceLocation where = {}) {
  return tree::map_with_path(
      [&](const std::string& path, const Array& x) { return detail::put_on_mesh(x, sharding, path, where); }, arrays);
}

}  // namespace ramie
