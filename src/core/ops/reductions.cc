#include "core/ops/scaling.h"
#include "core/tracing/callable.h"
#include "core/tracing/trace.h"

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

Array reduce_by(Primitive combiner, const Array& given, const ReduceOptions& options) {
  const Array x = astype(given, given.dtype());  // As in JAX, the result is never weak.
  Shape axes = resolve(options.axis, x.ndim());
  std::ranges::sort(axes);
  const Array result =
      axes.empty() ? x : narrowed(bind({Primitive::reduce, attr::Reduce{combiner, axes}}, {widened(x)}), weak_dtype(x));
  return options.keepdims ? expand_dims(result, axes) : result;
}

int64_t reduced_count(const Array& x, const Axes& axes) { return product(pick(x.shape(), resolve(axes, x.ndim()))); }

/// x, with `filler` where it takes no part.
Array masked(const Array& x, const std::optional<Array>& mask, const Array& filler) {
  return mask ? where(*mask, x, convert(filler, weak_dtype(x))) : x;
}

/// How many of the elements that a mask leaves go into each result.
Array count_of(const Shape& shape, DType dtype, const ReduceOptions& options) {
  const Array chosen = broadcast_to(astype(options.where.value(), bool_), shape);
  return astype(sum(chosen, {options.axis, options.keepdims}), dtype);
}

void refuse_initial(const ReduceOptions& options) {
  if (options.initial) fail("only sum, prod, max and min take `initial`");
}

WeakDType accumulator_for(const Array& x) {
  if (is_floating(x.dtype()) || itemsize(x.dtype()) >= itemsize(default_int())) return weak_dtype(x);
  return {integer_dtype(itemsize(default_int()), !is_unsigned(x.dtype())), x.weak()};
}

Array reduce_as(WeakDType dtype, Primitive combiner, const Array& x, const ReduceOptions& options) {
  return without_a_copy(x, compute_dtype(dtype.dtype),
                        [&](const Array& own) { return reduce_by(combiner, promote_to(own, dtype), options); });
}

Array with_initial(Primitive combiner, const Array& total, const ReduceOptions& options) {
  return options.initial ? arithmetic(combiner, total, astype(*options.initial, total.dtype())) : total;
}

Array extreme(Primitive combiner, const Array& x, const ReduceOptions& options) {
  if (!options.initial && options.where) fail("needs `initial` to use `where`");
  if (!options.initial && reduced_count(x, options.axis) == 0)
    fail("{} has no elements along the axes to reduce", type_name(x));
  const Array chosen = options.initial ? masked(x, options.where, *options.initial) : x;
  return with_initial(combiner, reduce_as(weak_dtype(x), combiner, chosen, options), options);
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
  const Array total = reduce_as(accumulator_for(x), Primitive::add, masked(x, options.where, 0), options);
  return with_initial(Primitive::add, total, options);
}

Array prod(const Operand& x, const ReduceOptions& options) {
  const Scope scope("prod", x.where);
  const Array total = reduce_as(accumulator_for(x), Primitive::multiply, masked(x, options.where, 1), options);
  return with_initial(Primitive::multiply, total, options);
}

Array mean(const Operand& x, const ReduceOptions& options) {
  const Scope scope("mean", x.where);
  refuse_initial(options);
  const WeakDType dtype = inexact(weak_dtype(x));
  const Array chosen = masked(x, options.where, 0);
  const auto most = static_cast<double>(reduced_count(chosen, options.axis));
  const double share = share_of_each(most);
  const DType wide = compute_dtype(dtype.dtype);
  const Array shares = without_a_copy(chosen, wide, [&](const Array& own) {
    return sum(widened(promote_to(own, dtype)) * share, {options.axis, options.keepdims});
  });
  if (!options.where) return narrowed(shares / (most * share), dtype);
  return narrowed(shares / (count_of(chosen.shape(), wide, options) * share), dtype);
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
  refuse_initial(options);
  return reduce_by(Primitive::maximum, masked(astype(x, bool_), options.where, false), options);
}

Array all(const Operand& x, const ReduceOptions& options) {
  const Scope scope("all", x.where);
  refuse_initial(options);
  return reduce_by(Primitive::minimum, masked(astype(x, bool_), options.where, true), options);
}

Array logsumexp(const Operand& x, const ReduceOptions& options) {
  const Scope scope("logsumexp", x.where);
  const Array real = as_inexact(x);
  refuse_initial(options);
  const Array wide = masked(widened(real), options.where, -HUGE_VAL);
  const Array greatest = reduce_by(Primitive::maximum, ramie::real(stop_gradient(wide)), {options.axis, true});
  const Array shift = where(isfinite(greatest), greatest, 0);
  const Array total = sum(exp(wide - shift), {options.axis, options.keepdims});
  // A sum of nothing has no slope, rather than the NaN that would spoil a finite total which it is a term of.
  const Array logarithm = where(total == 0, -HUGE_VAL, log(where(total == 0, 1, total)));
  return narrowed(logarithm + reshape(shift, total.shape()), weak_dtype(real));
}

Array var(const Operand& x, const VarianceOptions& options) {
  const Scope scope("var", x.where);
  if (is_complex(x.dtype())) return var(ramie::real(x), options) + var(imag(x), options);
  const Array real = as_floating(x);
  const Array wide = masked(widened(real), options.where, 0);
  const auto most = static_cast<double>(reduced_count(wide, options.axis));
  const double share = share_of_each(std::sqrt(most));
  const Array deviations = masked(wide - mean(wide, {options.axis, true, options.where}), options.where, 0);
  const Array squares = sum(square(deviations * share), {options.axis, options.keepdims});
  if (!options.where)
    return narrowed(squares / (most > options.ddof ? (most - options.ddof) * share * share : NAN), weak_dtype(real));
  const Array free =
      count_of(wide.shape(), wide.dtype(), {options.axis, options.keepdims, options.where}) - options.ddof;
  return narrowed(squares / where(free > 0, free * (share * share), NAN), weak_dtype(real));
}

Array stddev(const Operand& x, const VarianceOptions& options) {
  const Scope scope("stddev", x.where);
  if (is_complex(x.dtype())) return hypot(stddev(ramie::real(x), options), stddev(imag(x), options));
  const Array real = as_floating(x);
  const Array wide = masked(widened(real), options.where, 0);
  const Array scale = scale_for_squares(greatest_size(wide, options.axis));
  const Array root = sqrt(var(wide / scale, options));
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
