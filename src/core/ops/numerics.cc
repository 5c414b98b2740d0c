#include <numbers>

#include "core/ops/positions.h"
#include "core/ops/scaling.h"
#include "ramie/control_flow.h"

namespace ramie {

using namespace detail;

namespace {

/// The order of `sort`.
Array sorts_before(const Array& a, const Array& b) { return (a < b) | (isnan(b) & ~isnan(a)); }

}  // namespace

Array isclose(const Operand& a, const Operand& b, const CloseOptions& options) {
  const Scope scope("isclose", a.where);
  if (a.dtype() == prng_key) return a == b;
  const WeakDType dtype = inexact(promote(weak_dtype(a), weak_dtype(b)));
  const Array x = promote_to(a, dtype);
  const Array y = promote_to(b, dtype);
  const Array close = (x == y) | (isfinite(x) & isfinite(y) & (abs(x - y) <= options.atol + options.rtol * abs(y)));
  return options.equal_nan ? close | (isnan(x) & isnan(y)) : close;
}

Array xlogy(const Operand& x, const Operand& y) {
  const Scope scope("xlogy", x.where);
  const WeakDType dtype = inexact(promote(weak_dtype(x), weak_dtype(y)));
  const Array real = promote_to(y, dtype);
  return promote_to(x, dtype) * log(where((x == 0) & ((real <= 0) | isinf(real)), 1, real));
}

Array logit(const Operand& p) {
  const Scope scope("logit", p.where);
  const Array real = as_floating(p);
  return narrowed(log(widened(real)) - log1p(-widened(real)), weak_dtype(real));
}

Array diff(const Operand& x, int64_t axis) {
  const Scope scope("diff", x.where);
  const auto part_of = [&](Slice range) { return along(x, axis, range); };
  return (x.dtype() == bool_ ? not_equal : subtract)(part_of({.start = 1}), part_of({.stop = -1}));
}

Array gradient(const Operand& x, int64_t axis, const Operand& spacing) {
  const Scope scope("gradient", x.where);
  const int64_t size = x.shape(axis);
  if (size < 2 || (spacing.ndim() > 0 && spacing.shape() != Shape{size}))
    fail("axis {} of {} needs two elements, and one step or a place for each, not {}", axis, type_name(x),
         type_name(spacing));
  const auto [y, places] = as_inexacts(x, spacing);
  const Array steps = spacing.ndim() == 0 ? broadcast_to(places, {size - 1}) : diff(places);
  const Array slopes = diff(moveaxis(y, axis, -1)) / steps;
  const Array before = steps[Slice{0, -1}], after = steps[Slice{1}];
  const Array inside = (along(slopes, -1, {0, -1}) * after + along(slopes, -1, {1}) * before) / (before + after);
  return moveaxis(concatenate({along(slopes, -1, {0, 1}), inside, along(slopes, -1, {-1})}, -1), -1, axis);
}

Array trapezoid(const Operand& y, const Operand& steps, int64_t axis) {
  const Scope scope("trapezoid", y.where);
  const Array rows = moveaxis(as_inexacts(y, steps)[0], axis, -1);
  return sum(steps * (along(rows, -1, {1}) + along(rows, -1, {0, -1})), {-1}) / 2;
}

Array unwrap(const Operand& angles, const Operand& period, const Operand& jump, int64_t axis) {
  const Scope scope("unwrap", angles.where);
  const auto [x, turn] = as_floats(angles, period);
  const Array steps = diff(x, axis);
  const Array least = remainder(steps + turn / 2, turn) - turn / 2;
  const Array kept =
      where(abs(steps) < maximum(jump, turn / 2), steps, where((least == -turn / 2) & (steps > 0), turn / 2, least));
  return concatenate({along(x, axis, {0, 1}), along(x, axis, {1}) + cumsum(kept - steps, {axis})}, axis);
}

Array cumlogsumexp(const Operand& x, int64_t axis, Flag reverse) {
  const Scope scope("cumlogsumexp", x.where);
  const auto add_up = [](const Array& a, const Array& b) { return logaddexp(a, b); };
  return ramie::associative_scan(add_up, as_inexact(x), {axis, reverse});
}

Array sinpi(const Operand& x) {
  const Scope scope("sinpi", x.where);
  const Array nearest = stop_gradient(round(real(as_inexact(x))));  // Whole turns come off before pi's rounding counts.
  return (1 - 2 * (nearest % 2)) * sin(std::numbers::pi * (x - nearest));
}

Array cospi(const Operand& x) {
  const Scope scope("cospi", x.where);
  const Array nearest = stop_gradient(round(as_floating(x)));
  return (1 - 2 * (nearest % 2)) * sinpi(0.5 - abs(x - nearest));
}

Array sinc(const Operand& x) {
  const Scope scope("sinc", x.where);
  return fused({x}, [&] {
    const Array wide = astype(x, promote_types(x.dtype(), float64));
    // Near 0 the quotient's derivatives cancel, so a series stands in for it.
    const Array is_small = abs(wide) < 0.03;
    const Array near = square(std::numbers::pi * where(is_small, wide, 0)),
                far = where(is_small | isinf(wide), 1, wide);
    Array series = 1;
    for (int k = 12; k > 0; k -= 2) series = 1 - near * series / (k * (k + 1));
    return convert(where(is_small, series, sinpi(far) / (std::numbers::pi * far)), inexact(weak_dtype(x)));
  });
}

Array vector_norm(const Operand& x, const VectorNormOptions& options) {
  const Scope scope("vector_norm", x.where);
  if (is_handle(x) && options.order == 2) return type_of(x).resource->norm(x);
  if (is_complex(x.dtype()) && options.order == 2) {
    const Shape axes = resolve(options.axis, x.ndim());
    const Array norm = vector_norm(stack({ramie::real(x), imag(x)}, -1), {with_inserted(axes, 0, -1)});
    return options.keepdims ? expand_dims(norm, axes) : norm;
  }
  if (is_complex(x.dtype())) return vector_norm(abs(x), options);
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
  const Array ys = as_inexact(fp);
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
