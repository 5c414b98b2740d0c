#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ramie/ops/convolution.h"
#include "ramie/ops/indexing.h"

// The general forms of indexing and reducing, with StableHLO's meaning.
namespace ramie {

/// Each vector along the last axis of the indices is the start of a window of the array. The windows together have the
/// other axes of the indices, and those of a window at the positions `window`.
struct WindowAxes {
  Shape window = {};
  Shape collapsed = {};  ///< Axes of the array where a window has size 1, and which it leaves out.
  Shape indexed = {};    ///< The axis of the array for each entry of a start.
  /// Pairs of axes that run together. A window leaves out the array's.
  Shape array_batch = {}, index_batch = {};
};

/// The windows of these sizes. A start is clamped so that its window fits, or else the whole window is filled.
Array gather(const Operand& x, const Operand& starts, const WindowAxes& axes, const Shape& sizes,
             const ReadOptions& options = {});

enum class Combiner : unsigned char { set, add, multiply, min, max };
/// x with the updates combined, in order, into the windows that `gather` would read.
Array scatter(const Operand& x, const Operand& starts, const Operand& updates, const WindowAxes& axes,
              Combiner combiner, OutOfRange out_of_range = OutOfRange::fill);

/// For each of `count` segments, the combination of the rows that have its id. Other rows are dropped.
Array segment_reduce(const Operand& rows, const Operand& ids, std::int64_t count, Combiner combiner = Combiner::add);

/// An associative function of two lists of scalars, which have an entry for each operand.
using Reducer = std::function<std::vector<Array>(const std::vector<Array>&, const std::vector<Array>&)>;

/// Reduces arrays of one shape together, from the function's identities.
std::vector<Array> reduce(const std::vector<Array>& operands, const std::vector<Array>& identities, const Reducer& f,
                          const Shape& axes, SourceLocation where = {});

/// Each list has an entry for every axis, or is empty.
struct SlidingOptions {
  Shape window;
  Shape strides = {};
  ExplicitPadding padding = {};
  Shape input_dilation = {}, dilation = {};
};
/// The sliding windows of x, as the axes after its own. Padding and dilation add the `filler`.
Array sliding_windows(const Operand& x, const SlidingOptions& options, const Operand& filler = 0);
/// `reduce` of each of those.
std::vector<Array> reduce_window(const std::vector<Array>& operands, const std::vector<Array>& identities,
                                 const Reducer& f, const SlidingOptions& options, SourceLocation where = {});

}  // namespace ramie
