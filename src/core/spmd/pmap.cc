#include "core/ops/promotion.h"
#include "core/spmd/shard_map.h"
#include "core/tracing/named_axes.h"
#include "core/transforms/vmap.h"

namespace ramie::detail {
namespace {

/// The mesh of any pmap around this one, with one more axis.
MappedRegion region_for(const PmapOptions& options, int64_t size) {
  const MeshData outer = NamedAxes::mesh() ? *NamedAxes::mesh() : MeshData();
  if (NamedAxes::mesh() && !options.devices.empty()) fail("only the outermost pmap takes devices");
  const std::vector<DeviceId> pool = concat(seats_of(options.devices), NamedAxes::pool());
  const int64_t count = product(outer.sizes) * size;
  if (count == 0) fail("the mapped axis is empty");
  if (!pool.empty() && count > std::ssize(pool)) fail("this needs {} devices, but is given {}", count, pool.size());
  const MeshData& mesh = mesh_of(concat(outer.names, std::array{options.axis_name}), concat(outer.sizes, Shape{size}),
                                 pool.empty() ? spread_over_processes(count) : head(pool, count));
  return {mesh, mesh.varying(Shape{std::ssize(outer.sizes)}), false, pool};
}

/// Resources enter and leave whole.
LeafAxes axes_for(const MappedAxes& given, const Structure& tree, const Types& types, const char* option) {
  LeafAxes axes = leaf_axes(given, tree, option);
  for (size_t i = 0; i < axes.size(); ++i) axes[i] = types[i].resource ? std::nullopt : axes[i];
  return axes;
}

Shardings split_along(const MappedRegion& region, const LeafAxes& axes, const Types& types) {
  Shardings shardings;
  for (size_t i = 0; i < axes.size(); ++i) {
    std::vector<Shape> splits(types[i].rank());
    if (axes[i]) splits[normalize_axis(*axes[i], types[i].rank())] = region.mesh.axes_in(region.axes);
    shardings.push_back(ShardingData::intern(region.mesh, std::move(splits)));
  }
  return shardings;
}

}  // namespace

Tree map_over_devices(Function f, const Tree& arguments, const PmapOptions& options, SourceLocation where) {
  const Scope scope("pmap", where);
  const LeafAxes in_axes = axes_for(options.in_axes, arguments.structure, types_of(arguments.leaves), "in_axes");
  const MappedRegion region = region_for(options, mapped_size(arguments, in_axes, {}, ""));
  const auto out_axes = [&](const Structure& result, const Types& types) {
    return axes_for(options.out_axes, result, types, "out_axes");
  };
  const auto on_slices = [&](Tree blocks) {
    for (size_t i = 0; i < in_axes.size(); ++i) {
      if (in_axes[i]) blocks.leaves[i] = squeeze({blocks.leaves[i], where}, *in_axes[i]);
    }
    Tree result = f(std::move(blocks));
    for (Array* y = result.leaves.begin();
         const std::optional<int> axis : out_axes(result.structure, types_of(result.leaves))) {
      if (axis) *y = expand_dims({*y, where}, *axis);
      ++y;
    }
    return result;
  };
  return map_blocks(
      on_slices, arguments, region, split_along(region, in_axes, types_of(arguments.leaves)),
      [&](const Structure& result, const Types& blocks) {
        return split_along(region, out_axes(result, blocks), blocks);
      },
      [](const Structure& /*result*/, size_t /*leaf*/, const std::string& /*axes*/) {});
}

}  // namespace ramie::detail
