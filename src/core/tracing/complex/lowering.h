#pragma once

#include "core/ir/type_rules.h"
#include "core/tracing/array_data.h"

// No back end knows of complex numbers. Arithmetic is on their real and imaginary parts, and wherever they are stored
// or passed on they have their `packed` type, whose bytes are the same.
namespace ramie::detail {

/// The program without complex types or keys. If it is to be `without_fft`, its Fourier transforms become products too.
ProgramPtr lower_complex(const ProgramPtr& program, bool without_fft);

/// Whether the operation does more with complex numbers than a precompiled kernel can: move them, or call a library.
bool computes_on_complex(const Operation& op, const OperandTypes& operands, const Type& result);
/// Runs such an operation at once. The array has the result's bytes.
Array run_on_parts(const Operation& op, std::span<const Array> operands, const Type& result);

}  // namespace ramie::detail
