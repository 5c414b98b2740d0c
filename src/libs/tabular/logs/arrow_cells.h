#pragma once

#include <functional>

#include "libs/tabular/logs/chunk.h"
#include "ramie/detail/arrow.h"

namespace ramie::detail::tabular {

/// Gives the cells of an array's elements from some one on. They may point into the array, or into the chunk.
using Cells = std::function<void(int64_t first, std::span<std::string_view>, Chunk&)>;

/// Throws `BadRow` if the type is not read. The array must outlive the result.
Cells cells_of(const ArrowSchema& type, const ArrowArray& array, Decimal decimal);

bool is_text(const ArrowSchema& type);

}  // namespace ramie::detail::tabular
