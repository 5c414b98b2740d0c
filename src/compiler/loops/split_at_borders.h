#pragma once

#include "compiler/loops/kernel.h"

namespace ramie::detail {

/// A pad or a concatenation tests each element's position. This cuts the loops where such tests change, into kernels
/// that together do the same with few of them:
///
///   for i < 100: y[i] = i < 60 ? a[i] : b[i - 60]   becomes   for i < 60: y[i] = a[i];  for i < 40: y[i + 60] = b[i]
std::vector<Kernel> split_at_borders(const Kernel& kernel);

}  // namespace ramie::detail
