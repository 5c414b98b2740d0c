#pragma once

#include <string>
#include <vector>

#include "base/dtype.h"
#include "ir/primitive.h"

// How types and elements are spelt. The names are OpenCL C's, and `schar`; a driver defines those that it lacks.

namespace ramie::detail::gpu {

/// A half is held as its bits.
const char* type_name(DType dtype);
/// Memory is only ever accessed as these, so that a store in place aliases the load before it.
const char* word_for(DType dtype);
std::string constant(Scalar value);
/// An elementwise primitive, as the CPU's kernels define it. The operands are names, and the last has dtype `from`.
std::string compute(Primitive primitive, DType from, DType to, const std::vector<std::string>& operands);

/// The definitions of the functions that the source calls and the languages lack.
std::string functions_for(std::string_view source);

}  // namespace ramie::detail::gpu
