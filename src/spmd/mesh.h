#pragma once

#include "array/array_data.h"
#include "ramie/sharding.h"

namespace ramie::detail {

/// The axes are in the order of their numbers.
const MeshData& mesh_of(std::vector<std::string> names, Shape sizes, std::vector<Seat> seats);
/// So many devices, evenly from all processes. If they are fewer than the processes, each process uses its own.
std::vector<Seat> spread_over_processes(int64_t count);
std::vector<Seat> seats_of(const std::vector<Device>& devices);

/// Throws unless the spec suits the mesh and an array of that type, or a `block` of one. `what()` names it.
const ShardingData& resolve(const MeshData& mesh, const PartitionSpec& spec, const Type& type,
                            FunctionRef<std::string()> what, bool is_block = false);

}  // namespace ramie::detail
