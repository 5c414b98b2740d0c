#pragma once

#include "core/tracing/array_data.h"

// Arrays that lie on a mesh.

namespace ramie::detail {

/// `block_at(i)` gives the block for the i-th of this process's positions, on any device.
Array make_sharded(Type type, const ShardingData& sharding, FunctionRef<Array(size_t)> block_at);
/// The same by slicing an array that this process has whole.
Array cut_up(const Array& whole, const ShardingData& sharding);
inline bool spans_processes(const Array& x) { return is_sharded(x) && data_of(x).sharding->mesh->spans_processes(); }
/// The i-th shard, as an array on its device.
Array shard_of(const Array& x, size_t i);

/// An array with the same elements on one device. If some blocks are in other processes, all must call it.
Array assembled(const Array& x);
/// The same, kept as long as `x` is.
Array assembled_to_last(const Array& x);

/// Runs an operation that names a mesh, or that has an operand on one.
Arrays run_on_mesh(const Operation& op, std::span<const Array> operands);

}  // namespace ramie::detail
