#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "ramie/dtype.h"
#include "ramie/shape.h"

namespace ramie {

/// A value that takes memory.
struct StoredValue {
  Shape shape;
  DType dtype = uint8;
  std::size_t bytes = 0;
  std::string place;   ///< "device" or "host".
  std::string name;    ///< From `checkpoint_name`, if it has one.
  std::string source;  ///< Such as "sin at model.cc:41", or "argument 0.weight".
};

/// What a call of a compiled function will take, in bytes, for "device" and for "host".
struct MemoryReport {
  std::map<std::string, std::size_t> argument_bytes, result_bytes, working_bytes;
  /// The three together. Donation lowers it by the results that take an argument's memory.
  std::map<std::string, std::size_t> peak_bytes;
  /// For each place, up to ten values of its working memory when that is fullest, the largest first.
  std::vector<StoredValue> largest;
};

std::string to_string(const StoredValue& value);
std::string to_string(const MemoryReport& report);

}  // namespace ramie
