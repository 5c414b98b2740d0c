#pragma once

#include "libs/tabular/magnitude.h"
#include "libs/tabular/reader.h"

// What is worth telling of rows that are sound.

namespace ramie::detail::tabular {

/// Counts the cells like inf and #DIV/0!, which are taken as missing.
class ErrorValues {
 public:
  explicit ErrorValues(const Columns& columns) : columns_(columns), counts_(columns.size()) {}

  void add(const Chunk& chunk, const Reader& reader);
  /// All processes call it.
  void report(const Log& log) const;

 private:
  const Columns& columns_;
  std::vector<double> counts_;
};

/// Finds the columns of a feed that are unlike those of training: empty, unseen, or in other units.
class Drift {
 public:
  explicit Drift(const Schema& schema) : schema_(schema), counts_(names_of(schema, {}).size()) {}

  void add(const Chunk& chunk, const Reader& reader);
  void report(const Listener& listener) const;

 private:
  struct Counts {
    int64_t missing = 0, values = 0, unknown = 0;
    Magnitude magnitude;
  };
  const Schema& schema_;
  std::vector<Counts> counts_;
  int64_t rows_ = 0;
};

}  // namespace ramie::detail::tabular
