#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

/// How a value is spread over the devices that run a program. Null if each has all of it, or a value of its own.
using Layout = const ShardingData*;
using Layouts = std::vector<Layout>;

inline Layout layout_of(const ShardingData* sharding) { return sharding && sharding->is_split() ? sharding : nullptr; }

/// Adds the nodes that make a device's block of a value in one layout from its block in another.
Var add_relayout(ProgramBuilder& builder, Var block, Layout from, Layout to, SourceLocation where);

/// Adds the nodes that make a device's block of an iota, reshaped to that type.
Var add_iota_block(ProgramBuilder& builder, const Type& whole, Layout layout, SourceLocation where);

}  // namespace ramie::detail
