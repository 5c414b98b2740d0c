#pragma once

#include "array/array_data.h"

// The arithmetic of the sparse gradients of embedding tables.

namespace ramie::detail {

inline bool is_handle(const Array& x) { return type_of(x).tables != nullptr; }

/// `factor` times the sum of the gradients, of which there may be none, or stacks.
Array combine_gradients(const TablesData& tables, const Array& factor, const Arrays& gradients = {});
/// What an arithmetic primitive, or a sum, means on gradients. No array if it means nothing.
Array on_gradients(const Operation& op, std::span<const Array> operands);
/// The root of the sum of a gradient's squares.
Array gradient_norm(const Array& gradient);

}  // namespace ramie::detail
