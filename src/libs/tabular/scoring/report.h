#pragma once

#include "libs/tabular/schema.h"
#include "libs/tabular/scoring/metrics.h"

namespace ramie::detail::tabular {

/// One page of HTML that needs nothing else. The metrics may be of no rows.
std::string report(const Schema& schema, const Inspection& inspection, const AllMetrics& metrics);

}  // namespace ramie::detail::tabular
