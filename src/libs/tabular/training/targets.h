#pragma once

#include "libs/tabular/reader.h"

namespace ramie::detail::tabular {

/// Finds whether each label is a number, and its scale; or else its two values, and which is the positive one.
void infer_labels(Log& log, Chunk& sample, const TrainOptions& options, Schema& schema);

/// Warns of each column that predicts a label almost perfectly by itself. The reader has read the sample.
void warn_of_leaks(const Chunk& sample, const Schema& schema, const Reader& reader, const Listener& listener);

}  // namespace ramie::detail::tabular
