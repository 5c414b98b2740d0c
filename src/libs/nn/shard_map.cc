#include "core/spmd/shard_map.h"

#include "core/tracing/trees.h"
#include "libs/nn/choose.h"
#include "libs/nn/outcome.h"
#include "ramie/collectives.h"
#include "ramie/nn/transforms.h"
#include "ramie/random.h"

namespace ramie::detail {
namespace {

/// For a key or a stack of them. No stream counts as far as the first number, so this is no key that it draws.
Array key_for_device(const Array& key, const Array& index) {
  if (key.ndim() == 1) return random::fold_in(random::fold_in(key, UINT32_MAX), index);
  return ramie::vmap([&](const Array& one) { return key_for_device(one, index); })(key);
}

std::vector<PartitionSpec> specs_of_variables(const nn::ShardMapOptions& options, const Tree& module) {
  const Slots slots = slots_of(module);
  std::vector<PartitionSpec> specs(slots.size());
  for (size_t rule = options.variables.size(); rule-- > 0;) {
    const auto& [filter, spec] = options.variables[rule];
    const Mask chosen = require_chosen(choose(slots, module.structure, filter), filter);
    for (size_t i = 0; i < slots.size(); ++i) specs[i] = chosen[i] ? spec : specs[i];
  }
  return specs;
}

AxisNames axes_in(const std::vector<PartitionSpec>& specs) {
  AxisNames all;
  for (const PartitionSpec& spec : specs) {
    for (const AxisNames& names : spec.splits)
      std::ranges::copy_if(names.list, std::back_inserter(all.list),
                           [&](const std::string& name) { return std::ranges::count(all.list, name) == 0; });
  }
  return all;
}

}  // namespace

Tree lifted_shard_map(const nn::ShardMapOptions& options, Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("nn::shard_map", where);
  const std::vector<Tree> parts = arguments.children();
  if (!options.mesh || parts.empty()) fail("needs a mesh and a module");
  const MappedRegion region = region_of(*options.mesh, options.check_vma);
  const Slots slots = slots_of(arguments);
  const auto path = [&](size_t slot) { return "argument " + path_of(slots[slot], arguments.structure); };

  std::vector<PartitionSpec> specs = specs_of_variables(options, parts[0]);
  const size_t module_slots = specs.size();
  std::vector<PartitionSpec> given;
  expand_prefix(options.in_specs, &Specs::spec, Tree::sequence(tail(parts, 1)).structure, "in_specs", given);
  for (auto next = given.begin(); specs.size() < slots.size();)
    specs.push_back(slots[specs.size()].value.defined() ? *next++ : PartitionSpec());
  Shardings inputs;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].value.defined())
      inputs.push_back(&resolve(region.mesh, specs[i], type_of(slots[i].value), [&] { return path(i); }));
  }

  const AxisNames stream_axes = options.stream_axes.value_or(axes_in(given));
  const auto with_own_keys = [&](const Tree& blocks) {
    Slots own = slots_of(blocks);
    const Mask is_key = stream_keys(own);
    for (size_t i = 0; i < module_slots && !stream_axes.list.empty(); ++i) {
      if (is_key[i] && own[i].value.defined())
        own[i].value = key_for_device(own[i].value, axis_index(stream_axes, where));
    }
    return f(refilled(blocks.structure, own));
  };

  std::vector<size_t> changed;
  const auto outputs_of = [&](const Structure& returned, const Types& blocks) {
    const std::vector<Structure> both = returned.children();
    const std::vector<Structure> changes = both[1].children();
    Shardings outputs = shardings_for(region.mesh, options.out_specs, both[0], blocks, true);
    for (size_t i = 0, variable = 0; i < slots.size(); ++i) {
      if (!slots[i].label || changes[variable++].leaf_count() == 0) continue;
      outputs.push_back(&resolve(region.mesh, specs[i], blocks[outputs.size()], [&] { return path(i); }, true));
      changed.push_back(i);
    }
    return outputs;
  };
  const auto on_varying = [&](const Structure& returned, size_t leaf, const std::string& axes) {
    const Structure result = returned.children()[0];
    if (leaf < result.leaf_count()) fail_varying_result(result, leaf, axes);
    fail(
        "{} is given a value that may vary along {}, which its spec omits; reduce it, as BatchNorm does with an "
        "axis_name",
        path(changed[leaf - result.leaf_count()]), axes);
  };
  return map_blocks(with_own_keys, arguments, region, inputs, outputs_of, on_varying);
}

}  // namespace ramie::detail
