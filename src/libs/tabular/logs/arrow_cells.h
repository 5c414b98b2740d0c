#pragma once

#include <functional>

#include "libs/tabular/logs/chunk.h"
#include "ramie/detail/arrow.h"

namespace ramie::detail::tabular {

/// The cell of an element of an array. It may point into the array, or into the chunk.
using CellAt = std::function<std::string_view(int64_t, Chunk&)>;

/// Throws `BadRow` if the type is not read. The array must outlive the result.
CellAt cells_of(const ArrowSchema& type, const ArrowArray& array, Decimal decimal);

bool is_text(const ArrowSchema& type);

}  // namespace ramie::detail::tabular
