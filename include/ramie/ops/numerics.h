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

struct VectorNormOptions {
  Axes axis = {};
  Flag keepdims = false;
  double order = 2;  ///< 0 counts the nonzero elements, and the infinities give the extremes.
};
/// The norm of the elements along the axes, taken as one vector.
Array vector_norm(const Operand& x, const VectorNormOptions& options = {});

/// The values below which the fractions `q` of the elements lie, interpolated linearly. The axes of `q` come first.
Array quantile(const Operand& x, const Operand& q, const ReduceOptions& options = {});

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
