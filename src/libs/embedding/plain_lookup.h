#pragma once

#include "core/ir/operation.h"
#include "core/tracing/array_data.h"

namespace ramie::detail {

/// A copy of a table's weights and, if they are int8, of each row's scale and minimum.
std::vector<Array> stored_weights(const Array& handle, const std::string& table);

/// What a lookup in captured tables gives, by ordinary operations on copies of them. Throws for any other use of
/// tables.
Array plain_lookup(const Operation& op, const Arrays& operands);

}  // namespace ramie::detail
