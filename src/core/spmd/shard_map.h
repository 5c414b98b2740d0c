#pragma once

#include "core/spmd/mesh.h"
#include "ramie/shard_map.h"

namespace ramie::detail {

using Shardings = std::vector<const ShardingData*>;

/// Some axes of a mesh, which a function is mapped over.
struct MappedRegion {
  const MeshData& mesh;
  Varying axes;
  bool check_vma;
  std::vector<DeviceId> pool = {};  ///< See `NamedAxes`.
};

/// `shard_map`, with a sharding for each leaf. `on_varying` gets the position of a result that varies along axes which
/// its sharding omits, and those axes, and throws.
Tree map_blocks(Function f, const Tree& arguments, const MappedRegion& region, const Shardings& inputs,
                FunctionRef<Shardings(const Structure& result, const Types& blocks)> outputs_of,
                FunctionRef<void(const Structure&, size_t, const std::string&)> on_varying);

/// The whole mesh. Throws inside another's region.
MappedRegion region_of(const Mesh& mesh, bool check_vma);
/// For the arguments, or for results, whose types are those of blocks.
Shardings shardings_for(const MeshData& mesh, const Specs& specs, const Structure& tree, const Types& types,
                        bool are_results);
[[noreturn]] void fail_varying_result(const Structure& result, size_t leaf, const std::string& axes);

}  // namespace ramie::detail
