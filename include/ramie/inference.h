#pragma once

#include <cstdint>

#include "ramie/array.h"
#include "ramie/tree.h"

namespace ramie {

struct QuantizeOptions {
  std::int64_t bits = 8;  ///< Or 4.
  /// How many weights of a column share a scale. By default it is all of them for 8 bits, and 32 for 4.
  std::int64_t group = 0;
};

/// A matrix as small integers and their scales, in the order in which a product reads them.
struct Quantized {
  Array values, scales;
  std::int64_t rows = 0, columns = 0, bits = 8;
  RAMIE_FIELDS(values, scales, rows, columns, bits);
};

/// Rounds each weight to the nearest multiple of its group's scale, which takes the largest to the end of the range.
Quantized quantize(const Operand& weight, const QuantizeOptions& options = {});
/// In float32.
Array dequantize(const Quantized& weight, SourceLocation where = {});
/// The product with the dequantised matrix, which for a few rows is never stored.
Array quantized_matmul(const Operand& x, const Quantized& weight);

/// The first of 16, 24, 32, 48, 64, 96, ... that is at least `length`, so that `jit` meets few shapes.
std::int64_t bucket_length(std::int64_t length);
/// Pads the end of an axis to that length.
Array pad_to_bucket(const Operand& x, std::int64_t axis = -1, const Operand& value = 0);

}  // namespace ramie
