#pragma once

#include "runtime/backend.h"

// The precompiled kernels that compiled code calls, as do eager operations.

namespace ramie::detail::cpu {

void gather(const attr::Gather& how, const Tensor& x, const Tensor& indices, const Tensor& result);
/// `result` already holds the operand.
void scatter(const attr::Scatter& how, const Tensor& indices, const Tensor& updates, const Tensor& result);

void matmul(const Tensor& a, const Tensor& b, const Tensor& result);
void convolution(const attr::Convolution& how, const Tensor& a, const Tensor& b, const Tensor& result);

void factorize(const attr::Factorize& how, const Tensor& a, const Tensor& result);
void triangular_solve(const attr::Triangular& how, const Tensor& a, const Tensor& b, const Tensor& result);

void fft(const attr::Fft& how, const Tensor& x, const Tensor& result);
/// `tensors` are the operands and then the results.
void callback(const attr::Callback& how, std::span<const Tensor> tensors);
void print(const attr::Message& message, std::span<const Tensor> values);
void check(const attr::Message& message, const Tensor& condition, std::span<const Tensor> values);

/// Calls `f.operator()<Word>()` with an unsigned type as wide as `dtype`.
template <class F>
void visit_width(DType dtype, const F& f) {
  switch (itemsize(dtype)) {
    case 1: return f.template operator()<std::uint8_t>();
    case 2: return f.template operator()<std::uint16_t>();
    case 4: return f.template operator()<std::uint32_t>();
    default: return f.template operator()<std::uint64_t>();
  }
}

/// The same for kernels that only move elements, which can be wider than any word.
template <class F>
void visit_bytes(DType dtype, const F& f) {
  itemsize(dtype) == 16 ? f.template operator()<std::array<std::uint64_t, 2>>() : visit_width(dtype, f);
}

}  // namespace ramie::detail::cpu
