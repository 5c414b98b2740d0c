#pragma once

#include "plugins/gpu/gpu.h"

// Products and convolutions, from a task with its views. Their buffers are the two operands and the result.

namespace ramie::detail::gpu {

/// Either as a sum of products, whose loops are first those of the result, in order.
Kernel as_sum_of_products(const Task& task);

/// A product that a library does faster, if it is one.
std::optional<Gemm> as_gemm(const Task& task);

}  // namespace ramie::detail::gpu
