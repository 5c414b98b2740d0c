#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace ramie::tabular {

/// Cells by the names of their columns, as they would stand in a file. Case and other columns do not matter.
using Row = std::map<std::string, std::string>;

/// A model that `ramie train` has made. Any number of threads may use one at once.
class Predictor {
 public:
  /// Throws `io::FileError` unless the folder holds a whole model.
  explicit Predictor(const std::filesystem::path& folder);

  /// Those that each row must have, though a cell may be empty.
  std::vector<std::string> columns() const;
  /// The value of the label whose probability it gives.
  std::string positive() const;
  /// What the numbers in cells have before their fraction, as in the files that it was trained on.
  char decimal_mark() const;

  float predict(const Row& row) const;
  std::vector<float> predict(std::span<const Row> rows) const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace ramie::tabular
