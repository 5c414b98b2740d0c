#pragma once

#include "core/tracing/array_data.h"

// Inside shard_map a value's type says along which axes it may vary. Where one meets a value that varies along more, a
// trace casts it, so that reverse mode knows where to sum over devices: the transpose of a cast is a psum.

namespace ramie::detail {

inline Peers peers_along(Varying axes) { return {axes.mesh, axes.mesh->axes_in(axes)}; }

/// `x`, as varying along these axes too.
Array varied(const Array& x, Varying axes);
/// Binds all_reduce or reduce_scatter. Narrow dtypes are summed in 32 bits.
Array bind_reduction(Primitive primitive, const Array& x, const Peers& peers, Primitive combiner = Primitive::add);
/// The sum of `x` over the devices along those of its axes that are not to be `kept`.
Array summed_down_to(const Array& x, Varying kept);

/// An operation that suits operands which vary so, and which must be cast to that.
struct Suited {
  Operation op;
  std::vector<Varying> operands;
};
Suited suit_to_operands(const Operation& op, std::span<const Array> operands);

}  // namespace ramie::detail
