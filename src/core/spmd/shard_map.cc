#include "core/spmd/shard_map.h"

#include "core/ops/promotion.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "core/tracing/varying.h"

namespace ramie::detail {
namespace {

/// The value of the first device along the axes, on all.
Array from_first_device(const Array& y, Varying axes) {
  return bind({Primitive::all_reduce, attr::Collective{peers_along(axes), Primitive::select}}, {y});
}

Specs specs_from(const Structure& tree, const Array*& leaf) {
  if (tree == Structure::leaf()) {
    const std::optional<NamedSharding> sharding = sharding_of(*leaf++);
    return sharding ? sharding->spec : PartitionSpec();
  }
  Specs specs;
  for (specs.children.emplace(); const Structure& child : tree.children())
    specs.children->push_back(specs_from(child, leaf));
  return specs;
}

}  // namespace

Specs specs_of(const Tree& tree) {
  const Array* leaf = tree.leaves.data();
  return specs_from(tree.structure, leaf);
}

// There is no node for it. It is a call of { to_local; call of f; to_global }, which every transform can handle as it
// is, and which `partition` reads as the layouts that the body needs and gives.
Tree map_blocks(Function f, const Tree& arguments, const MappedRegion& region, const Shardings& inputs,
                FunctionRef<Shardings(const Structure&, const Types&)> outputs_of,
                FunctionRef<void(const Structure&, size_t, const std::string&)> on_varying) {
  const Varying unchecked = region.check_vma ? Varying() : region.axes;
  Arrays leaves = arguments.leaves;
  widen_numbers(leaves);
  Types blocks = types_of(leaves);
  for (size_t i = 0; i < blocks.size(); ++i) {
    blocks[i].shape = inputs[i]->block_shape(blocks[i].shape);
    blocks[i].placement.varying = blocks[i].varying() | inputs[i]->varying() | unchecked;
  }
  const Traced traced = [&] {
    const NamedAxes named(region.mesh, unchecked, region.pool);
    return trace_function(f, arguments.structure, blocks);
  }();
  const Closure& body = traced.closure;
  const Shardings outputs = outputs_of(traced.result, body.program->output_types());

  const Shardings all = concat(Shardings(body.captured.size(), ShardingData::intern(region.mesh)), inputs);
  const Arrays operands = concat(body.captured, leaves);
  const ProgramPtr whole = trace_program(types_of(operands), [&](Arrays values) {
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = bind({Primitive::to_local, attr::Blocks{all[i]}}, {values[i]});
    Arrays results = bind_all({Primitive::call, {}, {body.program}}, values);
    for (size_t i = 0; i < results.size(); ++i) {
      const Varying unsplit = region.axes - outputs[i]->varying();
      if (const Varying differs = unsplit - (unsplit - type_of(results[i]).varying())) {
        if (region.check_vma) on_varying(traced.result, i, region.mesh.names_of(region.mesh.axes_in(differs)));
        results[i] = from_first_device(results[i], differs);
      }
      results[i] = bind({Primitive::to_global, attr::Blocks{outputs[i]}}, {results[i]});
    }
    return results;
  });
  return {traced.result, bind_all({Primitive::call, {}, {whole}}, operands)};
}

MappedRegion region_of(const Mesh& mesh, bool check_vma) {
  if (NamedAxes::mesh()) fail("this is inside another shard_map or pmap; give one mesh all the axes");
  return {data_of(mesh), data_of(mesh).varying(data_of(mesh).all_axes()), check_vma};
}

Shardings shardings_for(const MeshData& mesh, const Specs& specs, const Structure& tree, const Types& types,
                        bool are_results) {
  std::vector<PartitionSpec> each;
  expand_prefix(specs, &Specs::spec, tree, are_results ? "out_specs" : "in_specs", each);
  Shardings shardings;
  for (size_t i = 0; i < each.size(); ++i) {
    const auto what = [&] { return are_results ? "the result" + at_path(tree, i) : "argument " + tree.paths()[i]; };
    shardings.push_back(&resolve(mesh, each[i], types[i], what, are_results));
  }
  return shardings;
}

void fail_varying_result(const Structure& result, size_t leaf, const std::string& axes) {
  fail("the result{} may vary along {}, which its spec omits; split it over that, or reduce it with psum or pmean",
       at_path(result, leaf), axes);
}

Tree shard_map(Function f, const Tree& arguments, const ShardMapOptions& options, SourceLocation where) {
  const Scope scope("shard_map", where);
  const MappedRegion region = region_of(options.mesh, options.check_vma);
  return map_blocks(
      f, arguments, region,
      shardings_for(region.mesh, options.in_specs, arguments.structure, types_of(arguments.leaves), false),
      [&](const Structure& result, const Types& blocks) {
        return shardings_for(region.mesh, options.out_specs, result, blocks, true);
      },
      [](const Structure& result, size_t leaf, const std::string& axes) { fail_varying_result(result, leaf, axes); });
}

}  // namespace ramie::detail
