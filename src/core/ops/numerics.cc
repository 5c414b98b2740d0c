#include <numbers>

#include "core/ops/positions.h"
#include "core/ops/scaling.h"

namespace ramie {

using namespace detail;

namespace {

/// The positions in an axis of `size` that `mode` gives to positions that may lie outside it.
Array folded(const Array& positions, int64_t size, PadMode mode) {
  if (mode == PadMode::edge || size == 1) return clip(positions, 0, size - 1);
  if (mode == PadMode::wrap) return positions % size;
  const int64_t period = mode == PadMode::reflect ? 2 * size - 2 : 2 * size;
  const Array phase = positions % period;
  return where(phase < size, phase, period - (mode == PadMode::symmetric) - phase);
}

/// The order of `sort`.
Array sorts_before(const Array& a, const Array& b) { return (a < b) | (isnan(b) & ~isnan(a)); }

}  // namespace

Array isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const Scope scope("isclose", a.where);
  const WeakDType dtype = floating(promote(weak_dtype(a), weak_dtype(b)));
  const Array x = promote_to(a, dtype);
  const Array y = promote_to(b, dtype);
  const Array close = (x == y) | (isfinite(x) & isfinite(y) & (abs(x - y) <= options.atol + options.rtol * abs(y)));
  return options.equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

Array xlogy(const Operand& x, const Operand& y) {
  const Scope scope("xlogy", x.where);
  const WeakDType dtype = floating(promote(weak_dtype(x), weak_dtype(y)));
  const Array real = promote_to(y, dtype);
  return promote_to(x, dtype) * log(where((x == 0) & ((real <= 0) | isinf(real)), 1, real));
}

Array logit(const Operand& p) {
  const Scope scope("logit", p.where);
  const Array real = as_floating(p);
  return narrowed(log(widened(real)) - log1p(-widened(real)), weak_dtype(real));
}

Array i0(const Operand& x) {
  const Scope scope("i0", x.where);
  const Array real = as_floating(x);
  const Array size = abs(widened(real));
  // The power series up to the seam, and the asymptotic one past it, each with enough terms for the dtype there.
  const auto [seam, near_terms, far_terms] = size.dtype() == float64 ? std::array{25, 40, 16} : std::array{10, 17, 9};
  const auto series = [](const Array& z, int count, auto ratio) {
    std::vector<double> coefficients = {1};
    for (int k = 1; k <= count; ++k) coefficients.push_back(coefficients.back() * ratio(k));
    Array total = coefficients.back();
    for (int k = count; k-- > 0;) total = total * z + coefficients[k];
    return total;
  };
  const Array near = where(size < seam, size, 0);
  const Array far = where(size < seam, seam, where(size > 1e4, 1e4, size));  // It is infinite well before that.
  const Array power = series(square(near / 8), near_terms, [](double k) { return 16 / (k * k); });
  const Array growth = series(1 / far, far_terms, [](double k) { return (2 * k - 1) * (2 * k - 1) / (8 * k); });
  const Array root = exp(far / 2);
  // The small factor is differentiated through its logarithm, since the exponential alone overflows sooner.
  const Array factor = rsqrt(2 * std::numbers::pi * far) * growth;
  const Array logarithm = log(growth) - 0.5 * log(far);
  const Array one = exp(logarithm - stop_gradient(logarithm));
  return narrowed(where(size < seam, power, root * stop_gradient(factor) * root * one), weak_dtype(real));
}

Array diff(const Operand& x, int64_t axis) {
  const Scope scope("diff", x.where);
  const auto part_of = [&](Slice range) { return along(x, axis, range); };
  return (x.dtype() == bool_ ? not_equal : subtract)(part_of({.start = 1}), part_of({.stop = -1}));
}

Array vector_norm(const Operand& x, const VectorNormOptions& options) {
  const Scope scope("vector_norm", x.where);
  if (is_handle(x) && options.order == 2) return type_of(x).resource->norm(x);
  const Array real = as_floating(x);
  const Array wide = widened(real);
  const ReduceOptions over{options.axis, options.keepdims};
  const double p = options.order;
  const auto scaled = [&] {
    const Array extreme = p > 0 || x.size() == 0 ? greatest_size(wide, options.axis)
                                                 : min(abs(stop_gradient(wide)), {options.axis, true});
    const Array scale = p == 2 ? scale_for_squares(extreme) : where((extreme > 0) & isfinite(extreme), extreme, 1);
    const Array root =
        p == 2 ? sqrt(sum(square(wide / scale), over)) : pow(sum(pow(abs(wide / scale), p), over), 1 / p);
    return root * reshape(scale, root.shape());
  };
  const Array norm = p == 1          ? sum(abs(wide), over)
                     : p == 0        ? sum(wide != 0, over)
                     : std::isinf(p) ? (p > 0 ? max : min)(abs(wide), over)
                                     : scaled();
  return narrowed(norm, weak_dtype(real));
}

Array quantile(const Operand& x, const Operand& q, const ReduceOptions& options) {
  const Scope scope("quantile", x.where);
  if (options.where || options.initial) fail("takes neither `where` nor `initial`");
  const Array real = as_floating(x);
  const Shape axes = resolve(options.axis, x.ndim());
  const Shape kept = pick(x.shape(), other_axes(x.ndim(), axes));
  const int64_t count = product(pick(x.shape(), axes));
  if (count == 0) fail("{} has no elements along the axes to reduce", type_name(x));
  const Array sorted =
      sort(reshape(moveaxis(widened(real), axes, range(0, std::ssize(axes))), with_inserted(kept, 0, count)), {0});

  const Array position = astype(q, float64) * (count - 1);
  const Array below = sorted[astype(floor(position), int64)];
  const Array above = sorted[astype(ceil(position), int64)];
  const Array weight =
      reshape(astype(position - floor(position), sorted.dtype()), joined({q.shape(), Shape(kept.size(), 1)}));
  const Array valid = reshape((q >= 0) & (q <= 1), weight.shape()) & ~isnan(sorted[-1]);
  const Array value = where(valid, where(weight == 0, below, below * (1 - weight) + above * weight), NAN);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  return narrowed(reshape(value, joined({q.shape(), options.keepdims ? shape : kept})), weak_dtype(real));
}

Array searchsorted(const Operand& sorted, const Operand& values, Side side) {
  const Scope scope("searchsorted", sorted.where);
  if (sorted.ndim() != 1) fail("needs a sorted vector, not {}", type_name(sorted));
  // Counts the elements that go before each value, a bit at a time, from the highest.
  Array count = zeros(values.shape(), sorted.size() > INT32_MAX / 2 ? int64 : int32);
  for (auto step = static_cast<int64_t>(std::bit_floor<size_t>(sorted.size())); step > 0; step /= 2) {
    const Array last = sorted[count + (step - 1)];
    const Array goes_before = side == Side::left ? sorts_before(last, values) : ~sorts_before(values, last);
    count = where(goes_before & (count + step <= sorted.size()), count + step, count);
  }
  return count;
}

Array interp(const Operand& x, const Operand& xp, const Operand& fp, const InterpOptions& options) {
  const Scope scope("interp", x.where);
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0)
    fail("the points must be two vectors of one length, and not empty, not {} and {}", type_name(xp), type_name(fp));
  const WeakDType dtype = floating(common_dtype(std::array<Array, 2>{x, xp}));
  const Array at = promote_to(x, dtype);
  const Array xs = promote_to(xp, dtype);
  const Array ys = as_floating(fp);
  const Array next = clip(searchsorted(xs, at, Side::right), 1, std::max<int64_t>(xs.size() - 1, 1));
  // In halves, whose differences cannot overflow.
  const Array x0 = xs[next - 1] / 2, y0 = ys[next - 1] / 2;
  const Array run = xs[next] / 2 - x0;
  const Array line = 2 * (y0 + where(run == 0, 0, (at / 2 - x0) / where(run == 0, 1, run)) * (ys[next] / 2 - y0));
  const auto outside = [&](const std::optional<Array>& given, int64_t end) {
    return given.value_or(options.extrapolate ? line : ys[end]);
  };
  return where(at < xs[0], outside(options.left, 0), where(at > xs[-1], outside(options.right, -1), line));
}

Array extend(const Operand& x, const std::vector<PadWidth>& widths, PadMode mode) {
  const Scope scope("extend", x.where);
  if (std::ssize(widths) != x.ndim()) fail("needs a width for each axis of {}, not {}", type_name(x), widths.size());
  Array result = x;
  for (int64_t axis = 0; axis < x.ndim(); ++axis) {
    const auto [before, after, between] = widths[axis];
    const int64_t size = x.shape()[axis];
    if (before == 0 && after == 0 && between == 0) continue;
    if (before < 0 || after < 0 || between != 0 || size == 0)
      fail("axis {} of {} cannot be extended by {}", axis, type_name(x), to_string(Shape{before, after, between}));
    result = take(result, folded(arange(-before, size + after), size, mode),
                  {.axis = axis, .out_of_range = OutOfRange::clamp});
  }
  return result;
}

}  // namespace ramie
