#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "ramie/array.h"

// No index reads or writes outside its array. A negative one counts from the end.

namespace ramie {

/// Python's `start:stop:step`. `Slice{}` is the whole axis.
struct Slice {
  std::optional<std::int64_t> start = {};
  std::optional<std::int64_t> stop = {};
  std::int64_t step = 1;
};
inline constexpr struct NewAxis {
} newaxis;
inline constexpr struct Ellipsis {
} ellipsis;

/// A position, an array of positions, a mask that is not traced, a slice, `newaxis` or `ellipsis`.
using Index = std::variant<Array, Slice, NewAxis, Ellipsis>;

/// What goes between the brackets: one index, or several in braces.
class Indices {
 public:
  template <std::convertible_to<Index> T>
  Indices(const T& index, SourceLocation line = {}) : items{Index(index)}, where(line) {}
  Indices(std::initializer_list<Index> indices, SourceLocation line = {}) : items(indices), where(line) {}
  Indices(std::vector<Index> indices, SourceLocation line = {}) : items(std::move(indices)), where(line) {}

  std::vector<Index> items;
  SourceLocation where;
};

/// What to do with an index that is out of range.
enum class OutOfRange : unsigned char {
  clamp,
  fill,   ///< A read gives the fill value, and an update is dropped.
  error,  ///< Throws an `IndexError` when the program runs.
};

struct ReadOptions {
  /// By default a plain number that is out of range is an error, and an array is clamped.
  std::optional<OutOfRange> out_of_range = {};
  /// By default NaN, the least signed or the greatest unsigned integer, or true.
  std::optional<Array> fill_value = {};
};

/// What `x.at(indices)` gives. An update returns a new array; where indices repeat, updates apply in order. By default
/// a plain number that is out of range is an error, and an update at such an element of an array is dropped. Float64
/// values make a float32 array float64.
class Selection {
 public:
  [[nodiscard]] Array get(const ReadOptions& options = {}) const;
  [[nodiscard]] Array set(const Operand& values, std::optional<OutOfRange> out_of_range = {}) const;
  [[nodiscard]] Array add(const Operand& values, std::optional<OutOfRange> out_of_range = {}) const;
  [[nodiscard]] Array multiply(const Operand& values, std::optional<OutOfRange> out_of_range = {}) const;
  [[nodiscard]] Array min(const Operand& values, std::optional<OutOfRange> out_of_range = {}) const;
  [[nodiscard]] Array max(const Operand& values, std::optional<OutOfRange> out_of_range = {}) const;

 private:
  friend class Array;
  Selection(Array x, Indices indices) : x_(std::move(x)), indices_(std::move(indices)) {}

  Array x_;
  Indices indices_;
};

struct TakeOptions {
  std::optional<std::int64_t> axis = {};  ///< By default, from the flattened array.
  OutOfRange out_of_range = OutOfRange::fill;
  std::optional<Array> fill_value = {};
};
/// The slices of x at the indices, whose axes replace the one indexed.
Array take(const Operand& x, const Operand& indices, const TakeOptions& options = {});
/// For indices of the rank of x, each picks from its own line along the axis.
Array take_along_axis(const Operand& x, const Operand& indices, const TakeOptions& options);

/// The block of these sizes that begins at `starts`, a scalar for each axis. The starts are clamped so that it fits.
Array dynamic_slice(const Operand& x, const std::vector<Array>& starts, const Shape& sizes);
/// x with that block replaced.
Array dynamic_update_slice(const Operand& x, const Operand& update, const std::vector<Array>& starts);

}  // namespace ramie
