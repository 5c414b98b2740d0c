#pragma once

#include <string_view>
#include <vector>

#include "ramie/array.h"

namespace ramie {

/// NumPy's matmul: of the last two axes, with the others broadcast. A vector is a row on the left, a column on the
/// right.
Array matmul(const Operand& a, const Operand& b);

/// NumPy's dot: the last axis of a with the last but one of b.
Array dot(const Operand& a, const Operand& b);

/// Each element of a times each of b, both flattened.
Array outer(const Operand& a, const Operand& b);

/// The Kronecker product.
Array kron(const Operand& a, const Operand& b);
/// The cross product of vectors of three elements along an axis.
Array cross(const Operand& a, const Operand& b, std::int64_t axis = -1);

/// Pairs of axes, of a and of b: those to sum over, and those that run together.
struct DotAxes {
  Shape contract_a = {}, contract_b = {};
  Shape batch_a = {}, batch_b = {};
};
/// The result has the batch axes, then the free axes of a, then those of b.
Array dot_general(const Operand& a, const Operand& b, const DotAxes& axes);

/// NumPy's einsum, as in `einsum("bqd,bkd->bqk", {q, k})`. Operands are contracted in pairs, the cheapest first.
Array einsum(std::string_view subscripts, const std::vector<Array>& operands, SourceLocation where = {});

}  // namespace ramie
