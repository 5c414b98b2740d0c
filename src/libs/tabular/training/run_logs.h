#pragma once

#include "libs/tabular/reader.h"

namespace ramie::detail::tabular {

/// The files of a run, with the model's columns chosen.
struct RunLogs {
  /// The schema is empty, or an earlier model's, or that of a run that `resumes`. What it or the options leave open is
  /// settled from the other, and from the headers.
  RunLogs(TrainOptions& options, Schema& schema, const Listener& listener, bool resumes);
  /// After the schema has changed.
  void choose(const Schema& schema);

  Log training;
  /// The same files, for reading while training reads those. It says nothing.
  Log again;
  std::optional<Log> validation;
  Extras extras, validation_extras;
  size_t first_new_column = 0;  ///< These have no roles yet.
};

}  // namespace ramie::detail::tabular
