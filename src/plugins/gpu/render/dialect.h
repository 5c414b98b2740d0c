#pragma once

#include <string>
#include <vector>

#include <functional>

#include "core/ir/primitive.h"
#include "core/ir/scalar/code.h"

// How types and elements are spelt. The names are OpenCL C's, and `schar`; a driver defines those that it lacks.

namespace ramie::detail::gpu {

/// A half is held as its bits.
const char* type_name(DType dtype);
/// Memory is only ever accessed as these, so that a store in place aliases the load before it.
const char* word_for(DType dtype);
std::string constant(Scalar value);
/// The formula of an elementwise primitive. The operands are names, and the last has dtype `from`.
std::string compute(Primitive primitive, DType from, DType to, const std::vector<std::string>& operands);

/// The text of a load, or of a whole store, from the names of its operands.
using AccessText = std::function<std::string(const scalar::Instruction&, const std::vector<std::string>&)>;

/// Instruction n is `sn`. The caller defines the parameters.
std::string statements_of(const scalar::Code& code, const AccessText& access = {});

/// The definitions of the functions that the source calls and the languages lack. `widest` is the device's widest
/// float.
std::string functions_for(std::string_view source, DType widest = float64);
/// Those of them that are no formula.
std::string helpers_for(std::string_view source);

}  // namespace ramie::detail::gpu
