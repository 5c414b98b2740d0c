#pragma once

#include <optional>
#include <vector>

#include "ramie/ops/reductions.h"

namespace ramie {

/// The reductions, of the elements that are not NaN.
Array nansum(const Operand& x, const ReduceOptions& options = {});
Array nanmean(const Operand& x, const ReduceOptions& options = {});
/// NaN only if all are.
Array nanmax(const Operand& x, const ReduceOptions& options = {});
Array nanmin(const Operand& x, const ReduceOptions& options = {});

/// The weighted mean. The weights have the shape of x, or the sizes of the axes.
Array average(const Operand& x, const Operand& weights, const ReduceOptions& options = {});

/// What a quantile is that falls between two elements.
enum class QuantileMethod : unsigned char { linear, lower, higher, midpoint, nearest, inverted_cdf };
struct QuantileOptions {
  Axes axis = {};
  Flag keepdims = false;
  QuantileMethod method = QuantileMethod::linear;
  bool skips_nan = false;
  std::optional<Array> weights = {};  ///< As for `average`. Only `inverted_cdf` takes them.
};
/// The values below which the fractions `q` of the elements lie. The axes of `q` come first.
Array quantile(const Operand& x, const Operand& q, const QuantileOptions& options = {});

struct CovarianceOptions {
  double ddof = 1;
  /// For each observation: how often it was made, and how much it is trusted.
  std::optional<Array> frequencies = {}, weights = {};
};
/// Of the rows of a matrix, whose columns are the observations.
Array cov(const Operand& x, const CovarianceOptions& options = {});

struct BincountOptions {
  std::optional<Array> weights = {};
  /// Larger labels are dropped. By default it is one more than the largest, which is not known under a transform.
  std::optional<std::int64_t> length = {};
  std::int64_t minlength = 0;
};
/// How often each label occurs, or the sum of its weights. A negative label counts as 0.
Array bincount(const Operand& labels, const BincountOptions& options = {});

/// The weight in each cell of a grid, for points with a coordinate along each of its axes. A cell includes its lower
/// edge, and the last its upper one too.
Array histogram(const std::vector<Array>& coordinates, const std::vector<Array>& edges, const Operand& weights = 1);

}  // namespace ramie
