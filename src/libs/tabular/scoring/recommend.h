#pragma once

#include "libs/tabular/folder.h"
#include "libs/tabular/index.h"
#include "libs/tabular/reader.h"

namespace ramie::detail::tabular {

/// The items of a log's positive rows that are held out. Gives the number of those rows.
int64_t add_wishes(Log& log, const Schema& schema, const Extras& extras, const Holdout& wanted, bool reports_faults,
                   Wishes& wishes);

Evaluation evaluate_towers(const Model& model, const Logs& logs, const RankOptions& options, const Listener& listener);

}  // namespace ramie::detail::tabular
