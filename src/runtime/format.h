#pragma once

#include <string>

#include "runtime/backend.h"

namespace ramie::detail {

/// The elements in nested brackets and aligned columns, as NumPy prints them; the middle of a large array is left out.
/// Lines after the first start with `indent` spaces.
std::string format_elements(const Tensor& tensor, size_t indent = 0);

}  // namespace ramie::detail
