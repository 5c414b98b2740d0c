#pragma once

#include "compiler/passes/rewriter.h"

namespace ramie::detail {

Var before_broadcast(const Rewriter& r, Var x);
/// The value of all the elements of x, if it is a constant.
std::optional<Scalar> constant_value(const Rewriter& r, Var x);

/// The part of `simplify` that uses what is known of an elementwise node's operands: constants, and ranges.
std::optional<Var> by_known_operands(Rewriter& r, const Operation& op, const Vars& operands, const Type& result);

}  // namespace ramie::detail
