#pragma once

#include "examples.h"
#include "magnitude.h"

// What is worth telling of rows that are sound.

namespace ramie::app {

/// Counts the cells like inf and #DIV/0!, which are taken as missing.
class ErrorValues {
 public:
  explicit ErrorValues(const Columns& columns) : columns_(columns), counts_(columns.size()) {}

  void add(const ExampleReader& reader);
  void report() const;

 private:
  const Columns& columns_;
  std::vector<int64_t> counts_;
};

/// Finds the columns of a feed that are unlike those of training: empty, unseen, or in other units.
class Drift {
 public:
  explicit Drift(const Columns& columns) : columns_(columns), counts_(columns.size()) {}

  void add(const ParsedRow& row);
  void warn() const;

 private:
  struct Counts {
    int64_t missing = 0, values = 0, unknown = 0;
    Magnitude magnitude;
  };
  const Columns& columns_;
  std::vector<Counts> counts_;
  int64_t rows_ = 0;
};

}  // namespace ramie::app
