#include "ramie/vmap.h"

#include "array/trees.h"
#include "ir/type_rules.h"
#include "transforms/rules.h"

namespace ramie::detail {
namespace {

using LeafAxes = std::vector<std::optional<int>>;

/// Appends the axis of each leaf of `tree`, of which `axes` is a prefix.
void expand(const MappedAxes& axes, const Structure& tree, const char* option, LeafAxes& leaves) {
  if (!axes.children) {
    leaves.insert(leaves.end(), tree.leaf_count(), axes.axis);
    return;
  }
  const std::vector<Structure> parts = tree == Structure::leaf() ? std::vector{tree} : tree.children();
  if (parts.size() != axes.children->size()) {
    fail("{} has a list of {} entries where the tree has {}: {}", option, axes.children->size(), parts.size(),
         tree.to_string());
  }
  for (size_t i = 0; i < parts.size(); ++i) expand((*axes.children)[i], parts[i], option, leaves);
}

LeafAxes expand(const MappedAxes& axes, const Structure& tree, const char* option) {
  LeafAxes leaves;
  expand(axes, tree, option, leaves);
  return leaves;
}

/// The mapped leaves with their axis first, and the size that they agree on.
std::pair<Arrays, int64_t> mapped_leaves(const Tree& arguments, const LeafAxes& axes, std::optional<int64_t> size) {
  if (size && *size < 0) fail("axis_size must not be negative, but is {}", *size);
  std::string witness = "axis_size";
  Arrays mapped;
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::optional<int> axis = axes[i];
    if (!axis) continue;
    const Array& x = arguments.leaves[i];
    const auto describe = [&] {
      return fmt::format("axis {} of argument {} ({})", *axis, arguments.structure.paths()[i], type_name(x));
    };
    if (*axis < -x.ndim() || *axis >= x.ndim()) fail<IndexError>("there is no {} to map over", describe());
    if (size && *size != x.shape(*axis))
      fail("mapped sizes differ: {} for {}, but {} for {}", *size, witness, x.shape(*axis), describe());
    if (!size) witness = describe();
    size = x.shape(*axis);
    mapped.push_back(moveaxis(x, *axis, 0));
  }
  if (!size) fail("no argument is mapped; map one with in_axes, or give axis_size");
  return {std::move(mapped), *size};
}

}  // namespace

Tree vmap(Function f, const Tree& arguments, const VmapOptions& options, SourceLocation where) {
  const Scope scope("vmap", where);
  const LeafAxes in_axes = expand(options.in_axes, arguments.structure, "in_axes");
  const auto [mapped, size] = mapped_leaves(arguments, in_axes, options.axis_size);
  Types types;
  for (const Array& x : mapped) types.push_back(unstacked(type_of(x)));

  // What is not mapped reaches the function as it is.
  const Mask is_mapped = mask_of(in_axes, [](std::optional<int> axis) { return axis.has_value(); });
  const auto on_one = [&](const Tree& slices) {
    return f({arguments.structure, spread(slices.leaves, is_mapped, filter(arguments.leaves, ~is_mapped))});
  };
  const auto [closure, result] = trace_function(on_one, {}, types);

  const LeafAxes out_axes = expand(options.out_axes, result, "out_axes");
  const Mask wanted = mask_of(out_axes, [](std::optional<int> axis) { return axis.has_value(); });
  const Derived batched =
      batch_program(*closure.program, concat(Mask(closure.captured.size()), Mask(mapped.size(), true)), size, wanted);
  Arrays outputs = evaluate(*batched.program, concat(closure.captured, mapped));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (const std::optional<int> axis = out_axes[i])
      outputs[i] = moveaxis(outputs[i], 0, *axis);
    else if (batched.outputs[i])
      fail("the result{} depends on the mapped axis, but out_axes gives it none", at_path(result, i));
  }
  return {result, std::move(outputs)};
}

}  // namespace ramie::detail
