#pragma once

#include "core/tracing/array_data.h"

namespace ramie::detail {

/// Applies an operation: records it in the current trace or, if there is none, runs it.
Arrays bind_all(const Operation& op, std::span<const Array> operands);

/// The same for an operation with one result.
Array bind(const Operation& op, std::initializer_list<Array> operands);

/// Binds the program's nodes in turn. An input that it does not read may be left undefined.
Arrays evaluate(const Program& program, const Arrays& inputs);

/// An array of the type, with every element equal to `value`.
Array filled(const Type& type, Scalar value);
inline Array zeros_of(const Type& type) { return filled(type, Scalar::of(0)); }

/// `x` in another dtype. Converting a literal is no operation, and starts from the number as it was given.
Array convert(const Array& x, WeakDType to);

/// Makes the plain floats among the arrays float64 if any of them or the others is, so that tracing does not round
/// them.
void widen_numbers(Arrays& arrays, const Arrays& others = {});

}  // namespace ramie::detail
