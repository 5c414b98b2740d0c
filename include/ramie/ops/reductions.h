#pragma once

#include <optional>

#include "ramie/ops/layout.h"

// Half types accumulate in float32, and sums and products of narrow integers in the default integer type.

namespace ramie {

/// A bool that no number converts to, so that `sum(x, {0, 1})` does not compile. Two axes are `{.axis = {0, 1}}`.
struct Flag {
  Flag(std::same_as<bool> auto given) : value(given) {}
  operator bool() const { return value; }

  bool value;
};

struct ReduceOptions {
  Axes axis = {};
  Flag keepdims = false;
  std::optional<Array> where = {};  ///< Only the elements where it holds take part.
  std::optional<Array> initial =
      {};  ///< One more element, for sum, prod, max and min. The last two need it with `where`.
};

Array sum(const Operand& x, const ReduceOptions& options = {});
Array prod(const Operand& x, const ReduceOptions& options = {});
Array mean(const Operand& x, const ReduceOptions& options = {});
/// NaN if any element is. Tied elements share the gradient.
Array max(const Operand& x, const ReduceOptions& options = {});
Array min(const Operand& x, const ReduceOptions& options = {});
Array any(const Operand& x, const ReduceOptions& options = {});
Array all(const Operand& x, const ReduceOptions& options = {});
/// log(sum(exp(x))), without overflow.
Array logsumexp(const Operand& x, const ReduceOptions& options = {});

struct VarianceOptions {
  Axes axis = {};
  Flag keepdims = false;
  double ddof = 0;  ///< The divisor is the count less this.
  std::optional<Array> where = {};
};
Array var(const Operand& x, const VarianceOptions& options = {});
Array stddev(const Operand& x, const VarianceOptions& options = {});

struct ArgOptions {
  std::optional<std::int64_t> axis = {};  ///< By default, the position in the flattened array.
  Flag keepdims = false;
};
/// The position of the first extreme element, or of the first NaN.
Array argmax(const Operand& x, const ArgOptions& options = {});
Array argmin(const Operand& x, const ArgOptions& options = {});

struct CumulativeOptions {
  std::optional<std::int64_t> axis = {};  ///< By default, along the flattened array.
  Flag reverse = false;
};
Array cumsum(const Operand& x, const CumulativeOptions& options = {});
Array cumprod(const Operand& x, const CumulativeOptions& options = {});
Array cummax(const Operand& x, const CumulativeOptions& options = {});
Array cummin(const Operand& x, const CumulativeOptions& options = {});

}  // namespace ramie
