#pragma once

#include <optional>

#include "ramie/array.h"

// Where no dtype is given, floats are float32 and integers int32, or 64 bits wide with the setting `enable_x64`.

namespace ramie {

Array zeros(const Shape& shape, std::optional<DType> dtype = {}, SourceLocation where = {});
Array ones(const Shape& shape, std::optional<DType> dtype = {}, SourceLocation where = {});
/// `value` broadcast to the shape, by default in its own dtype.
Array full(const Shape& shape, const Operand& value, std::optional<DType> dtype = {});

Array zeros_like(const Operand& x);
Array ones_like(const Operand& x);
Array full_like(const Operand& x, const Operand& value);

/// start, start + step, ... up to but not including stop. The three must not be traced, since they set the size.
Array arange(const Operand& stop, std::optional<DType> dtype = {});
Array arange(const Operand& start, const Operand& stop, const Operand& step = 1, std::optional<DType> dtype = {});

struct LinspaceOptions {
  bool endpoint = true;
  std::optional<DType> dtype = {};
};
/// `count` evenly spaced values along a new first axis.
Array linspace(const Operand& start, const Operand& stop, std::int64_t count, const LinspaceOptions& options = {});

struct EyeOptions {
  std::optional<std::int64_t> columns = {};
  std::int64_t diagonal = 0;  ///< Positive above the main one.
  std::optional<DType> dtype = {};
};
Array eye(std::int64_t rows, const EyeOptions& options = {}, SourceLocation where = {});

/// x with zeros above, or below, a diagonal of its last two axes.
Array tril(const Operand& x, std::int64_t diagonal = 0);
Array triu(const Operand& x, std::int64_t diagonal = 0);

}  // namespace ramie
