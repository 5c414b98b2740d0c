#include "array/execute.h"
#include "array/trace.h"
#include "ops/scaling.h"

namespace ramie {

using namespace detail;

namespace {

constexpr int64_t kLargestCopy = 1 << 24;  // Elements.

/// `f(x)`, which begins by converting x. Of a large array that copy could be several times its size, so `f` is
/// compiled.
Array without_a_copy(const Array& x, DType converted, FunctionRef<Array(const Array&)> f) {
  if (converted == x.dtype() || x.size() <= kLargestCopy || Trace::current()) return f(x);
  const ProgramPtr program = trace_program({type_of(x)}, [&](const Arrays& own) { return Arrays{f(own[0])}; });
  return run_compiled({Primitive::call, {}, {program}}, {&x, 1})[0];
}

Array reduce(Primitive combiner, const Array& given, const ReduceOptions& options) {
  const Array x = astype(given, given.dtype());  // As in JAX, the result is never weak.
  Shape axes = resolve(options.axis, x.ndim());
  std::ranges::sort(axes);
  const Array result =
      axes.empty() ? x : narrowed(bind({Primitive::reduce, attr::Reduce{combiner, axes}}, {widened(x)}), weak_dtype(x));
  return options.keepdims ? expand_dims(result, axes) : result;
}

int64_t reduced_count(const Array& x, const Axes& axes) { return product(pick(x.shape(), resolve(axes, x.ndim()))); }

/// A power of two, at most 1 / count. Terms that are scaled by it round as before, and their sum cannot overflow.
double share_of_each(double count) { return std::exp2(-std::ceil(std::log2(std::max(count, 1.0)))); }

WeakDType accumulator_for(const Array& x) {
  if (is_floating(x.dtype()) || itemsize(x.dtype()) >= itemsize(default_int())) return weak_dtype(x);
  return {integer_dtype(itemsize(default_int()), !is_unsigned(x.dtype())), x.weak()};
}

Array reduce_as(WeakDType dtype, Primitive combiner, const Array& x, const ReduceOptions& options) {
  return without_a_copy(x, compute_dtype(dtype.dtype),
                        [&](const Array& own) { return reduce(combiner, promote_to(own, dtype), options); });
}

Array extreme(Primitive combiner, const Array& x, const ReduceOptions& options) {
  if (reduced_count(x, options.axis) == 0) fail("{} has no elements along the axes to reduce", type_name(x));
  return reduce_as(weak_dtype(x), combiner, x, options);
}

Array position_of_extreme(Primitive combiner, const Array& x, const ArgOptions& options) {
  if (!options.axis) {
    const Array position = position_of_extreme(combiner, ravel(x), {.axis = 0});
    return options.keepdims ? reshape(position, Shape(x.shape().size(), 1)) : position;
  }
  const int64_t axis = normalize_axis(*options.axis, x.ndim());
  const int64_t size = x.shape()[axis];
  return without_a_copy(x, bool_, [&](const Array& own) {
    const Array found = (own == extreme(combiner, own, {axis, true})) | isnan(own);
    return min(where(found, iota(index_dtype(size), size, x.ndim() - axis - 1), size), {axis, options.keepdims});
  });
}

Array cumulative(Primitive combiner, const Array& x, const CumulativeOptions& options) {
  if (!options.axis) return cumulative(combiner, ravel(x), {0, options.reverse});
  const attr::Cumulative how{combiner, normalize_axis(*options.axis, x.ndim()), options.reverse};
  return narrowed(bind({Primitive::cumulative, how}, {widened(x)}), weak_dtype(x));
}

Array bools_as_integers(const Array& x) { return x.dtype() == bool_ ? promote_to(x, accumulator_for(x)) : x; }

}  // namespace

Array sum(const Operand& x, const ReduceOptions& options) {
  const Scope scope("sum", x.where);
  return reduce_as(accumulator_for(x), Primitive::add, x, options);
}

Array prod(const Operand& x, const ReduceOptions& options) {
  const Scope scope("prod", x.where);
  return reduce_as(accumulator_for(x), Primitive::multiply, x, options);
}

Array mean(const Operand& x, const ReduceOptions& options) {
  const Scope scope("mean", x.where);
  const WeakDType dtype = floating(weak_dtype(x));
  return without_a_copy(x, compute_dtype(dtype.dtype), [&](const Array& own) {
    const auto count = static_cast<double>(reduced_count(x, options.axis));
    const double share = share_of_each(count);
    return narrowed(sum(widened(promote_to(own, dtype)) * share, options) / (count * share), dtype);
  });
}

Array max(const Operand& x, const ReduceOptions& options) {
  const Scope scope("max", x.where);
  return extreme(Primitive::maximum, x, options);
}

Array min(const Operand& x, const ReduceOptions& options) {
  const Scope scope("min", x.where);
  return extreme(Primitive::minimum, x, options);
}

Array any(const Operand& x, const ReduceOptions& options) {
  const Scope scope("any", x.where);
  return reduce(Primitive::maximum, astype(x, bool_), options);
}

Array all(const Operand& x, const ReduceOptions& options) {
  const Scope scope("all", x.where);
  return reduce(Primitive::minimum, astype(x, bool_), options);
}

Array logsumexp(const Operand& x, const ReduceOptions& options) {
  const Scope scope("logsumexp", x.where);
  const Array real = as_floating(x);
  const Array wide = widened(real);
  const Array greatest = reduce(Primitive::maximum, stop_gradient(wide), {options.axis, true});
  const Array shift = where(isfinite(greatest), greatest, 0);
  const Array total = sum(exp(wide - shift), options);
  // A sum of nothing has no slope, rather than the NaN that would spoil a finite total which it is a term of.
  const Array logarithm = where(total == 0, -HUGE_VAL, log(where(total == 0, 1, total)));
  return narrowed(logarithm + reshape(shift, total.shape()), weak_dtype(real));
}

Array var(const Operand& x, const VarianceOptions& options) {
  const Scope scope("var", x.where);
  const Array real = as_floating(x);
  const Array wide = widened(real);
  const auto count = static_cast<double>(reduced_count(x, options.axis));
  const double share = share_of_each(std::sqrt(count));
  const Array squares =
      sum(square((wide - mean(wide, {options.axis, true})) * share), {options.axis, options.keepdims});
  return narrowed(squares / (count > options.ddof ? (count - options.ddof) * share * share : NAN), weak_dtype(real));
}

Array stddev(const Operand& x, const VarianceOptions& options) {
  const Scope scope("stddev", x.where);
  const Array real = as_floating(x);
  const Array scale = scale_for_squares(greatest_size(widened(real), options.axis));
  const Array root = sqrt(var(widened(real) / scale, options));
  return narrowed(root * reshape(scale, root.shape()), weak_dtype(real));
}

Array argmax(const Operand& x, const ArgOptions& options) {
  const Scope scope("argmax", x.where);
  return position_of_extreme(Primitive::maximum, x, options);
}

Array argmin(const Operand& x, const ArgOptions& options) {
  const Scope scope("argmin", x.where);
  return position_of_extreme(Primitive::minimum, x, options);
}

Array cumsum(const Operand& x, const CumulativeOptions& options) {
  const Scope scope("cumsum", x.where);
  return cumulative(Primitive::add, bools_as_integers(x), options);
}

Array cumprod(const Operand& x, const CumulativeOptions& options) {
  const Scope scope("cumprod", x.where);
  return cumulative(Primitive::multiply, bools_as_integers(x), options);
}

Array cummax(const Operand& x, const CumulativeOptions& options) {
  const Scope scope("cummax", x.where);
  return cumulative(Primitive::maximum, x, options);
}

Array cummin(const Operand& x, const CumulativeOptions& options) {
  const Scope scope("cummin", x.where);
  return cumulative(Primitive::minimum, x, options);
}

}  // namespace ramie
