#pragma once

#include "core/ir/program.h"

namespace ramie::detail {

inline constexpr int64_t kMixed = -1;

/// For each axis of an operand of a first-order node, the axis of the result that it runs along: a block along the one
/// gives a block along the other. Axes that are reduced are numbered on from the result's rank. The rest are `kMixed`.
Shape axis_map(const Program& program, const Node& node, size_t operand);

}  // namespace ramie::detail
