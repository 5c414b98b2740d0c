#include <ramie/ravel.h>

#include "convert.h"

// The operations, with their options as positional arguments. The package gives them JAX's signatures.

namespace ramie::python {
namespace {

using std::int64_t;
using MaybeAxis = std::optional<int64_t>;
using Widths = const std::vector<Shape>&;

#define RAMIE_DEFINE(name) define(m, #name, name)
#define RAMIE_ELEMENTWISE(name, doc) define(m, #name, name, #name doc)

void bind_elementwise(nb::module_& m) {
  using namespace nn;
#define RAMIE_UNARY(name, what) RAMIE_ELEMENTWISE(name, "(x, /)\n\nFor each element, " what ".")
#define RAMIE_BINARY(name, what) RAMIE_ELEMENTWISE(name, "(x, y, /)\n\nFor each pair of elements, " what ".")
#define RAMIE_unary RAMIE_UNARY
#define RAMIE_binary RAMIE_BINARY
#define RAMIE_comparison RAMIE_BINARY
#define RAMIE_PRIMITIVE(name, operands, dtypes, what) \
  RAMIE_##operands(name, what);                       \
  primitives.append(#name);
  nb::list primitives;
  RAMIE_ELEMENTWISE_PRIMITIVES(RAMIE_PRIMITIVE)
  m.attr("PRIMITIVES") = nb::tuple(primitives);
  nb::list dtypes;
  for (const detail::DTypeTraits& traits : detail::kDTypes) dtypes.append(std::string(traits.name));
  m.attr("DTYPES") = nb::tuple(dtypes);

  RAMIE_UNARY(trunc, "x rounded toward zero");
  RAMIE_UNARY(square, "x * x");
  RAMIE_UNARY(reciprocal, "1 / x");
  RAMIE_UNARY(exp2, "2 ** x");
  RAMIE_UNARY(log2, "the logarithm to base 2");
  RAMIE_UNARY(log10, "the logarithm to base 10");
  RAMIE_UNARY(logit, "log(x / (1 - x))");
  RAMIE_UNARY(digamma, "the derivative of lgamma");
  RAMIE_UNARY(i0, "the modified Bessel function of the first kind and order 0");
  RAMIE_UNARY(isnan, "whether it is NaN");
  RAMIE_UNARY(isinf, "whether it is infinite");
  RAMIE_UNARY(isfinite, "whether it is neither NaN nor infinite");
  RAMIE_UNARY(signbit, "whether its sign is negative, for zeros too");
  RAMIE_UNARY(logical_not, "whether it is zero");
  RAMIE_UNARY(real, "the real part");
  RAMIE_UNARY(imag, "the imaginary part");
  RAMIE_UNARY(conj, "the complex conjugate");
  RAMIE_UNARY(angle, "the angle in the complex plane");
  RAMIE_UNARY(sinpi, "sin(pi x)");
  RAMIE_UNARY(cospi, "cos(pi x)");
  RAMIE_UNARY(sinc, "sin(pi x) / (pi x)");
  RAMIE_UNARY(population_count, "how many bits are set");
  RAMIE_UNARY(leading_zeros, "how many zero bits lead");
  RAMIE_UNARY(frexp, "its fraction and its power of two");
  RAMIE_UNARY(sparse_plus, "0 below -1, x above 1, and a parabola between");
  RAMIE_UNARY(stop_gradient, "x, as a constant to every derivative");
  RAMIE_UNARY(relu, "max(x, 0)");
  RAMIE_UNARY(relu6, "x held between 0 and 6");
  RAMIE_UNARY(selu, "the scaled exponential linear unit");
  RAMIE_UNARY(log_sigmoid, "log(sigmoid(x))");
  RAMIE_UNARY(silu, "x * sigmoid(x)");
  RAMIE_UNARY(softplus, "log(1 + exp(x))");
  RAMIE_UNARY(soft_sign, "x / (|x| + 1)");
  RAMIE_UNARY(mish, "x * tanh(softplus(x))");
  RAMIE_UNARY(hard_tanh, "x held between -1 and 1");
  RAMIE_UNARY(hard_sigmoid, "relu6(x + 3) / 6");
  RAMIE_UNARY(hard_silu, "x * hard_sigmoid(x)");
  RAMIE_BINARY(floor_divide, "x // y");
  RAMIE_BINARY(remainder, "x % y, with the sign of y");
  RAMIE_BINARY(pow, "x ** y");
  RAMIE_BINARY(hypot, "sqrt(x * x + y * y), without overflow");
  RAMIE_BINARY(logaddexp, "log(exp(x) + exp(y)), without overflow");
  RAMIE_BINARY(xlogy, "x * log(y), but 0 where x is 0");
  RAMIE_BINARY(make_complex, "x + i y");
  RAMIE_BINARY(gcd, "the greatest common divisor");
  RAMIE_BINARY(lcm, "the least common multiple");
  RAMIE_BINARY(ldexp, "x * 2 ** y");
  RAMIE_BINARY(multiply_high, "the high half of the product");
  RAMIE_BINARY(copysign, "x with the sign of y");
  RAMIE_BINARY(greater, "x > y");
  RAMIE_BINARY(greater_equal, "x >= y");
  RAMIE_BINARY(logical_and, "whether both are nonzero");
  RAMIE_BINARY(logical_or, "whether either is nonzero");
  RAMIE_BINARY(logical_xor, "whether just one is nonzero");
  RAMIE_DEFINE(where);
  RAMIE_DEFINE(astype);
  RAMIE_DEFINE(bitcast);
  RAMIE_DEFINE(leaky_relu);
  RAMIE_DEFINE(elu);
  RAMIE_DEFINE(squareplus);
  RAMIE_DEFINE(reduce_precision);
  RAMIE_DEFINE(celu);
  RAMIE_DEFINE(glu);
  RAMIE_DEFINE(softmax);
  RAMIE_DEFINE(log_softmax);
  RAMIE_DEFINE(one_hot);
  define(
      m, "standardize", +[](X x, const Axes& axis, X epsilon, const std::optional<Array>& mask) {
        return standardize(x, {axis, epsilon, mask});
      });
  define(m, "gelu", +[](X x, bool approximate) { return gelu(x, {approximate}); });
  define(
      m, "isclose", +[](X a, X b, X rtol, X atol, bool equal_nan) { return isclose(a, b, {rtol, atol, equal_nan}); });
}

std::vector<PadWidth> pad_widths(Widths entries) {
  std::vector<PadWidth> widths;
  for (const Shape& entry : entries) {
    if (entry.size() != 3) throw Error("the padding of an axis needs three numbers: before, after and between");
    widths.push_back({entry[0], entry[1], entry[2]});
  }
  return widths;
}

void bind_layout(nb::module_& m) {
  RAMIE_DEFINE(full);
  RAMIE_DEFINE(full_like);
  RAMIE_DEFINE(tril);
  RAMIE_DEFINE(triu);
  define(m, "arange", +[](X start, X stop, X step, MaybeDType dtype) { return arange(start, stop, step, dtype); });
  define(
      m, "linspace", +[](X start, X stop, int64_t count, bool endpoint, MaybeDType dtype) {
        return linspace(start, stop, count, {endpoint, dtype});
      });
  define(
      m, "eye", +[](int64_t rows, MaybeAxis columns, int64_t k, MaybeDType dtype, SourceLocation where) {
        return eye(rows, {columns, k, dtype}, where);
      });

  RAMIE_DEFINE(reshape);
  RAMIE_DEFINE(expand_dims);
  RAMIE_DEFINE(squeeze);
  RAMIE_DEFINE(broadcast_to);
  RAMIE_DEFINE(transpose);
  RAMIE_DEFINE(swapaxes);
  RAMIE_DEFINE(moveaxis);
  RAMIE_DEFINE(diagonal);
  RAMIE_DEFINE(slice);
  RAMIE_DEFINE(flip);
  RAMIE_DEFINE(roll);
  RAMIE_DEFINE(concatenate);
  RAMIE_DEFINE(stack);
  RAMIE_DEFINE(unstack);
  RAMIE_DEFINE(split);
  RAMIE_DEFINE(tile);
  RAMIE_DEFINE(repeat);
  RAMIE_DEFINE(diff);
  define(m, "ravel_leaves", detail::ravel_leaves);
  define(m, "unravel_leaves", detail::unravel_leaves);
  nb::enum_<PadMode>(m, "PadMode")
      .value("edge", PadMode::edge)
      .value("reflect", PadMode::reflect)
      .value("symmetric", PadMode::symmetric)
      .value("wrap", PadMode::wrap);
  define(m, "pad", +[](X x, Widths widths, X value) { return pad(x, pad_widths(widths), value); });
  define(m, "extend", +[](X x, Widths widths, PadMode mode) { return extend(x, pad_widths(widths), mode); });

  RAMIE_DEFINE(dynamic_slice);
  RAMIE_DEFINE(dynamic_update_slice);
  using Fill = const std::optional<Array>&;
  define(
      m, "take",
      +[](X x, X indices, MaybeAxis axis, OutOfRange mode, Fill fill) { return take(x, indices, {axis, mode, fill}); });
  define(
      m, "take_along_axis", +[](X x, X indices, MaybeAxis axis, OutOfRange mode, Fill fill) {
        return take_along_axis(x, indices, {axis, mode, fill});
      });
}

void bind_reductions(nb::module_& m) {
#define RAMIE_OVER(name, Axis) define(m, #name, +[](X x, const Axis& axis, bool flag) { return name(x, {axis, flag}); })
#define RAMIE_REDUCTION(name)                                                          \
  define(                                                                              \
      m, #name, +[](X x, const Axes& axis, bool keepdims, Maybe mask, Maybe initial) { \
        return name(x, {axis, keepdims, mask, initial});                               \
      })
  RAMIE_REDUCTION(sum);
  RAMIE_REDUCTION(prod);
  RAMIE_REDUCTION(mean);
  RAMIE_REDUCTION(max);
  RAMIE_REDUCTION(min);
  RAMIE_REDUCTION(any);
  RAMIE_REDUCTION(all);
  RAMIE_REDUCTION(logsumexp);
  RAMIE_REDUCTION(nansum);
  RAMIE_REDUCTION(nanmean);
  RAMIE_REDUCTION(nanmax);
  RAMIE_REDUCTION(nanmin);
  RAMIE_OVER(argmax, MaybeAxis);
  RAMIE_OVER(argmin, MaybeAxis);
  RAMIE_OVER(cumsum, MaybeAxis);
  RAMIE_OVER(cumprod, MaybeAxis);
  RAMIE_OVER(cummax, MaybeAxis);
  RAMIE_OVER(cummin, MaybeAxis);
  RAMIE_OVER(sort, int64_t);
  RAMIE_OVER(argsort, int64_t);
  RAMIE_DEFINE(top_k);
  RAMIE_DEFINE(lexsort);
  define(
      m, "average",
      +[](X x, X weights, const Axes& axis, bool keepdims) { return average(x, weights, {axis, keepdims}); });
  define(
      m, "bincount",
      +[](X x, Maybe weights, MaybeAxis length, int64_t least) { return bincount(x, {weights, length, least}); });
  define(
      m, "var", +[](X x, const Axes& axis, bool keepdims, double ddof, Maybe mask) {
        return var(x, {axis, keepdims, ddof, mask});
      });
  define(
      m, "stddev", +[](X x, const Axes& axis, bool keepdims, double ddof, Maybe mask) {
        return stddev(x, {axis, keepdims, ddof, mask});
      });
  define(
      m, "vector_norm",
      +[](X x, double order, const Axes& axis, bool keepdims) { return vector_norm(x, {axis, keepdims, order}); });
  using End = const std::optional<Array>&;
  define(
      m, "interp", +[](X x, X xp, X fp, End left, End right, bool extrapolate) {
        return interp(x, xp, fp, {left, right, extrapolate});
      });
  define(
      m, "searchsorted",
      +[](X sorted, X values, bool right) { return searchsorted(sorted, values, right ? Side::right : Side::left); });
}

/// No pairs stands for "same".
std::variant<Padding, ExplicitPadding> padding_of(const std::optional<ExplicitPadding>& pairs) {
  if (pairs) return *pairs;
  return Padding::same;
}

void bind_products(nb::module_& m) {
  using MaybePairs = const std::optional<ExplicitPadding>&;
  RAMIE_DEFINE(matmul);
  RAMIE_DEFINE(dot);
  RAMIE_DEFINE(outer);
  RAMIE_DEFINE(kron);
  RAMIE_DEFINE(cross);
  define(
      m, "dot_general", +[](X a, X b, S contract_a, S contract_b, S batch_a, S batch_b) {
        return dot_general(a, b, {contract_a, contract_b, batch_a, batch_b});
      });
  define(
      m, "einsum", +[](const std::string& subscripts, const std::vector<Array>& operands, SourceLocation where) {
        return einsum(subscripts, operands, where);
      });
  define(
      m, "conv", +[](X x, X kernel, S strides, MaybePairs pairs, S dilation, S spacing, int64_t groups) {
        return conv(x, kernel, {strides, padding_of(pairs), dilation, spacing, groups});
      });
  define(
      m, "max_pool",
      +[](X x, S window, S strides, MaybePairs pairs) { return max_pool(x, {window, strides, padding_of(pairs)}); });
  define(
      m, "avg_pool",
      +[](X x, S window, S strides, MaybePairs pairs) { return avg_pool(x, {window, strides, padding_of(pairs)}); });
}

}  // namespace

void bind_ops(nb::module_& module) {
  bind_elementwise(module);
  bind_layout(module);
  bind_reductions(module);
  bind_products(module);
}

}  // namespace ramie::python
