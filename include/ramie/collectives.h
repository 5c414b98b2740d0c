#pragma once

#include <utility>
#include <vector>

#include "ramie/sharding.h"

// Operations among the devices along named axes of `shard_map` or `pmap`, or among the elements of a named `vmap`.

namespace ramie {

/// Equally large groups that share out the indices along the axes. Each works by itself.
using AxisIndexGroups = std::vector<Shape>;

/// This device's int32 position along the axes.
Array axis_index(const AxisNames& axes, SourceLocation where = {});
std::int64_t axis_size(const AxisNames& axes, SourceLocation where = {});

namespace detail {

enum class Combine : unsigned char { sum, mean, max, min };
Array reduce_over(Combine how, const Operand& x, const AxisNames& axes, const AxisIndexGroups& groups);

template <Combine How>
struct ReduceOver {
  Array operator()(const Operand& x, const AxisNames& axes, const AxisIndexGroups& groups = {}) const {
    return reduce_over(How, x, axes, groups);
  }
  template <class Tree>
    requires(!std::convertible_to<Tree, Operand>)
  Tree operator()(const Tree& arrays, const AxisNames& axes, const AxisIndexGroups& groups = {},
                  SourceLocation where = {}) const {
    return tree::map([&](const Array& x) { return reduce_over(How, {x, where}, axes, groups); }, arrays);
  }
};

}  // namespace detail

/// `psum(x, axes, groups = {})` of an array or a tree. Without groups, the result does not vary along the axes.
inline constexpr detail::ReduceOver<detail::Combine::sum> psum;
inline constexpr detail::ReduceOver<detail::Combine::mean> pmean;
inline constexpr detail::ReduceOver<detail::Combine::max> pmax;
inline constexpr detail::ReduceOver<detail::Combine::min> pmin;

/// `x`, as varying along the axes, so that a gradient by it is each device's own.
Array pvary(const Operand& x, const AxisNames& axes);

struct GatherOptions {
  std::int64_t axis = 0;
  /// Whether the devices' parts lie end to end along that axis, rather than each at one position of its own.
  bool tiled = false;
  AxisIndexGroups groups = {};
};
/// The x of all the devices.
Array all_gather(const Operand& x, const AxisNames& axes, const GatherOptions& options = {});
/// This device's part of the sum of all.
Array psum_scatter(const Operand& x, const AxisNames& axes, const GatherOptions& options = {});

struct AllToAllOptions {
  std::int64_t split_axis = 0;
  std::int64_t concat_axis = 0;
  bool tiled = false;
  AxisIndexGroups groups = {};
};
/// Sends each device its part along one axis, and joins what comes along another.
Array all_to_all(const Operand& x, const AxisNames& axes, const AllToAllOptions& options = {});

/// Each pair is a source and a target. A device that is sent nothing gets zeros.
Array ppermute(const Operand& x, const AxisNames& axes,
               const std::vector<std::pair<std::int64_t, std::int64_t>>& pairs);

/// Runs of rows, equally many for each device. Only those rows travel.
struct RaggedRuns {
  Array input_offsets, send_sizes;
  Array output_offsets;  ///< Where each run that is sent goes in its receiver's output.
  Array recv_sizes;
};
/// `output`, with the runs that this device is sent written over it. It is an error if they overlap or do not fit.
Array ragged_all_to_all(const Operand& x, const Array& output, const RaggedRuns& runs, const AxisNames& axes,
                        const AxisIndexGroups& groups = {});

}  // namespace ramie
