#pragma once

#include "core/tracing/array_data.h"

// What is computed from plain numbers alone, as `where(mask, 0.1, 0.2)` is, is a weak float32. It remembers how, and is
// computed again in float64 if it meets that. So, like a plain number, it is rounded only to the dtype that it ends in.

namespace ramie::detail {

/// Gives a weak float32 result its recipe, if that is short.
void note_recipe(const Array& result, const Operation& op, std::span<const Array> operands);

/// `x` as a weak float64, or no array if it has no recipe.
Array recomputed_in_float64(const Array& x);

}  // namespace ramie::detail
