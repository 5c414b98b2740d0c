#pragma once

#include "ramie/vmap.h"

namespace ramie::detail {

using LeafAxes = std::vector<std::optional<int>>;

/// The axis of each leaf of `tree`, of which `axes` is a prefix. `option` is their name in messages.
LeafAxes leaf_axes(const MappedAxes& axes, const Structure& tree, const char* option);

/// The size of the mapped axes, on which they must agree with each other and with `size`, the option `size_name`,
/// which is empty if there is none.
std::int64_t mapped_size(const Tree& arguments, const LeafAxes& axes, std::optional<std::int64_t> size,
                         const char* size_name);

/// `vmap`, where a result's axis follows from the result's structure. `on_varying` gets the position of a result that
/// has no axis and needs one, and throws.
Tree vmap_leaves(Function f, const Tree& arguments, const LeafAxes& in_axes, std::int64_t size,
                 const std::string& axis_name, FunctionRef<LeafAxes(const Structure&)> out_axes_of,
                 FunctionRef<void(const Structure&, std::size_t)> on_varying);

[[noreturn]] void fail_unmapped_result(const Structure& result, std::size_t leaf);

}  // namespace ramie::detail
