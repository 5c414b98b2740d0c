#pragma once

#include "core/tracing/dispatch.h"

namespace ramie::detail {

/// An array as real ones. One that is real itself has no `im`.
struct Parts {
  Array re, im = {};
};

/// From and to the `packed` type.
Parts unpack(const Array& x);
Array pack(const Parts& z);

/// What a first-order operation gives, for one that no library runs.
Parts apply_to_parts(const Operation& op, std::span<const Parts> operands);

/// The elementwise primitives that have a formula of their own. Branch cuts are those of C99.
Parts complex_function(Primitive primitive, const Parts& z, const Parts& w);

/// A Fourier transform, as matrix products of complex arrays.
Array fft_by_products(const attr::Fft& how, const Array& x);

}  // namespace ramie::detail
