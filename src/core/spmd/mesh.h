#pragma once

#include "core/tracing/array_data.h"
#include "ramie/sharding.h"

namespace ramie::detail {

/// The axes are in the order of their numbers.
const MeshData& mesh_of(std::vector<std::string> names, Shape sizes, std::vector<DeviceId> device_ids);
/// So many devices, evenly from all processes. If they are fewer than the processes, each process uses its own.
std::vector<DeviceId> spread_over_processes(int64_t count);
std::vector<DeviceId> seats_of(const std::vector<Device>& devices);

/// Throws unless the spec suits the mesh and an array of that type, or a `block` of one. `what()` names it.
const ShardingData& resolve(const MeshData& mesh, const PartitionSpec& spec, const Type& type,
                            FunctionRef<std::string()> what, bool is_block = false);

}  // namespace ramie::detail
