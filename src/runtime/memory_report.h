#pragma once

#include "core/ir/program.h"
#include "ramie/memory_report.h"

namespace ramie::detail {

/// Without a producer, the source is left empty.
StoredValue describe_value(const Type& type, const Node* producer);

}  // namespace ramie::detail
