#include "core/transforms/vmap.h"

#include "core/ir/type_rules.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/trees.h"
#include "core/tracing/writes.h"
#include "core/transforms/rules.h"

namespace ramie::detail {

LeafAxes leaf_axes(const MappedAxes& axes, const Structure& tree, const char* option) {
  LeafAxes leaves;
  expand_prefix(axes, &MappedAxes::axis, tree, option, leaves);
  return leaves;
}

int64_t mapped_size(const Tree& arguments, const LeafAxes& axes, std::optional<int64_t> size, const char* size_name) {
  if (size && *size < 0) fail("{} must not be negative, but is {}", size_name, *size);
  std::string witness = size ? size_name : "";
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
  }
  if (!size) fail("no argument is mapped; map one with in_axes{}{}", *size_name ? ", or give " : "", size_name);
  return *size;
}

void fail_unmapped_result(const Structure& result, size_t leaf) {
  fail("the result{} depends on the mapped axis, but out_axes gives it none", at_path(result, leaf));
}

Tree vmap_leaves(Function f, const Tree& arguments, const LeafAxes& in_axes, int64_t size, const std::string& axis_name,
                 FunctionRef<LeafAxes(const Structure&)> out_axes_of,
                 FunctionRef<void(const Structure&, size_t)> on_varying) {
  const auto has_axis = [](std::optional<int> axis) { return axis.has_value(); };
  Arrays mapped;
  Types types;
  for (size_t i = 0; i < in_axes.size(); ++i) {
    if (in_axes[i])
      types.push_back(unstacked(type_of(mapped.emplace_back(moveaxis(arguments.leaves[i], *in_axes[i], 0)))));
  }

  if (!axis_name.empty()) types.push_back(unstacked(type_of(mapped.emplace_back(iota(int32, size)))));

  // What is not mapped reaches the function as it is.
  const Mask is_mapped = mask_of(in_axes, has_axis);
  const auto on_one = [&](const Tree& slices) {
    std::optional<NamedAxes> named;
    if (!axis_name.empty()) named.emplace(axis_name, size, slices.leaves.back());
    return call_keeping_writes(
        f, {arguments.structure, spread(slices.leaves, is_mapped, filter(arguments.leaves, ~is_mapped))});
  };
  const auto [closure, result] = trace_function(on_one, {}, types, Trace::Purpose::batching);

  const LeafAxes out_axes = out_axes_of(result);
  const Derived batched =
      batch_program(*closure.program, concat(Mask(closure.captured.size()), Mask(mapped.size(), true)), size,
                    mask_of(out_axes, has_axis));
  for (size_t i = 0; i < out_axes.size(); ++i) {
    if (!out_axes[i] && batched.outputs[i]) on_varying(result, i);
  }
  Arrays outputs = evaluate(*batched.program, concat(closure.captured, mapped));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (out_axes[i]) outputs[i] = moveaxis(outputs[i], 0, *out_axes[i]);
  }
  return {result, std::move(outputs)};
}

Tree vmap(Function f, const Tree& arguments, const VmapOptions& options, SourceLocation where) {
  const Scope scope("vmap", where);
  const LeafAxes in_axes = leaf_axes(options.in_axes, arguments.structure, "in_axes");
  return vmap_leaves(
      f, arguments, in_axes, mapped_size(arguments, in_axes, options.axis_size, "axis_size"), options.axis_name,
      [&](const Structure& result) { return leaf_axes(options.out_axes, result, "out_axes"); },
      [](const Structure& result, size_t leaf) { fail_unmapped_result(result, leaf); });
}

}  // namespace ramie::detail
