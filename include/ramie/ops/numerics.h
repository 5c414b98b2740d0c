#pragma once

#include <optional>

#include "ramie/ops/reductions.h"

// Everyday composites from NumPy and SciPy.

namespace ramie {

struct CloseOptions {
  Array rtol = 1e-5;
  Array atol = 1e-8;
  bool equal_nan = false;
};
/// |a - b| <= atol + rtol * |b|. An infinity is close only to itself.
Array isclose(const Operand& a, const Operand& b, const CloseOptions& options = {});

/// x * log(y), but 0 where x is 0.
Array xlogy(const Operand& x, const Operand& y);
/// The inverse of `logistic`.
Array logit(const Operand& p);

/// The modified Bessel function of the first kind and order 0.
Array i0(const Operand& x);

/// The differences of neighbours along an axis.
Array diff(const Operand& x, std::int64_t axis = -1);

/// The slope of x along an axis, by central differences, and one-sided ones at the ends. `spacing` is one step, or a
/// vector of the places.
Array gradient(const Operand& x, std::int64_t axis = -1, const Operand& spacing = 1);
/// The integral along an axis. `steps` broadcasts against the intervals.
Array trapezoid(const Operand& y, const Operand& steps = 1, std::int64_t axis = -1);
/// Angles with whole periods added, so that no step along the axis is larger than `jump` or half a period.
Array unwrap(const Operand& angles, const Operand& period, const Operand& jump = 0, std::int64_t axis = -1);
/// The running `logsumexp`.
Array cumlogsumexp(const Operand& x, std::int64_t axis = 0, Flag reverse = false);

/// sin(pi x) and cos(pi x), which are exact at the halves, and sin(pi x) / (pi x).
Array sinpi(const Operand& x);
Array cospi(const Operand& x);
Array sinc(const Operand& x);

struct VectorNormOptions {
  Axes axis = {};
  Flag keepdims = false;
  double order = 2;  ///< 0 counts the nonzero elements, and the infinities give the extremes.
};
/// The norm of the elements along the axes, taken as one vector.
Array vector_norm(const Operand& x, const VectorNormOptions& options = {});

enum class Side : unsigned char { left, right };
/// Where the values would go in a sorted vector, as int32: before the equal elements, or after them.
Array searchsorted(const Operand& sorted, const Operand& values, Side side = Side::left);

struct InterpOptions {
  /// The values outside the points. By default they are the first and the last.
  std::optional<Array> left = {}, right = {};
  /// Whether the outer segments go on instead.
  bool extrapolate = false;
};
/// At each x, the function that joins the points (xp, fp) by straight lines. xp must ascend.
Array interp(const Operand& x, const Operand& xp, const Operand& fp, const InterpOptions& options = {});

enum class PadMode : unsigned char {
  edge,       ///< a a | a b c
  reflect,    ///< c b | a b c
  symmetric,  ///< b a | a b c
  wrap,       ///< b c | a b c
};
/// x, extended on each axis by its own elements. The widths' `between` must be 0.
Array extend(const Operand& x, const std::vector<PadWidth>& widths, PadMode mode);

}  // namespace ramie
