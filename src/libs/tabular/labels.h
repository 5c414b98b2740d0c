#pragma once

#include "libs/tabular/cells.h"

namespace ramie::detail::tabular {

/// What a model predicts. It is part of the stored format.
struct Label {
  enum class Kind : unsigned char { classes, threshold, number };

  std::string column;
  Kind kind = Kind::classes;
  std::string positive = {}, negative = {};
  std::string comparison = {};  ///< With the threshold: <, <=, > or >=.
  double threshold = 0;
  double center = 0, spread = 1;  ///< Of a number.

  bool is_number() const { return kind == Kind::number; }
  /// As the user writes it, such as rating>=4.
  std::string name() const;
};

/// The labels that the option names, given the columns that there are. It may be a list, and have thresholds.
std::vector<Label> labels_in(const std::string& option, std::span<const std::string> header);

/// Gives 1 or 0, or a number less its center over its spread, or NaN for a missing cell. Throws `BadRow`.
class LabelReader {
 public:
  explicit LabelReader(const Label& label);
  float operator()(std::string_view cell, Decimal decimal) const;

 private:
  const Label& label_;
  std::string positive_, negative_;
};

}  // namespace ramie::detail::tabular
