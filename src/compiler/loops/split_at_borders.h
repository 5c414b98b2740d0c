#pragma once

#include "compiler/loops/kernel.h"

namespace ramie::detail {

/// A pad or a concatenation tests each element's position. This cuts the loops where such tests change, into kernels
/// that together do the same with few of them:
///
///   for i < 100: y[i] = i < 60 ? a[i] : b[i - 60]   becomes   for i < 60: y[i] = a[i];  for i < 40: y[i + 60] = b[i]
/// Below `least_turns`, more pieces cost more than the tests. The default is for pieces that are each a call.
std::vector<Kernel> split_at_borders(const Kernel& kernel, int64_t least_turns = 1024);

}  // namespace ramie::detail
