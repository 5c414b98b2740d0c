#include "support/op_cases.h"

#include <ramie/custom_op.h>
#include <ramie/fft.h>
#include <ramie/linalg.h>
#include <ramie/solvers.h>

#include <cmath>

namespace ramie::testing {
namespace {

using enum OpCase::Takes;
using enum OpCase::Flags;

/// Indices that depend on `y` alone, and run a little past both ends of an axis.
Array indices(const Array& y, int64_t size) {
  return remainder(floor(y.astype(float32) * 7.3).astype(int32), size + 4) - 2;
}
Array some(const Array& y, int64_t size) { return indices(ravel(y)[Slice{.stop = 6}], size); }
Array one(const Array& y, int64_t size) { return indices(y[{0, 0, 0}], size); }

/// Kernels [taps, channels, features] and images [batch, height, width, channels] out of arrays of rank 3.
Array kernel_of(const Array& y, int64_t taps) {
  return moveaxis(tile(y[{Slice{}, Slice{.stop = 1}}], {1, taps, 1}), 0, -1) *
         arange(taps).reshape({taps, 1, 1}).astype(y.dtype());
}
Array images_of(const Array& x) { return expand_dims(x, 0); }
Array squash(const Array& x) { return tanh(x); }

const auto custom_sine = custom_jvp([](const Array& x) { return sin(x); },
                                    [](const Array& x, const Array& dx) { return std::pair{sin(x), dx * cos(x)}; });

/// Matrices that are far from singular. Each row of the second has its largest element off the diagonal.
Array definite(const Array& x) {
  return matmul(x, swapaxes(x, 1, 2)) / x.shape(2) + eye(x.shape(1), {.dtype = x.dtype()});
}
Array pivoted(const Array& x, const Array& y) {
  return matmul(x, swapaxes(y, 1, 2)) / (4 * x.shape(2)) + flip(eye(x.shape(1), {.dtype = x.dtype()})) * 3;
}
Array both(const std::pair<Array, Array>& factors) {
  return concatenate({ravel(factors.first), ravel(factors.second)});
}
/// Free of the vectors' signs.
Array from_eigenpairs(const Array& a) {
  const auto [values, vectors] = linalg::eigh(a);
  return square(vectors) * expand_dims(values, 1);
}
Array from_svd(const Array& a) {
  const auto [u, s, vh] = linalg::svd(a, linalg::Factors::reduced);
  return matmul(u * expand_dims(sin(s), 1), vh);
}

const Op own_square({.name = "own_square",
                     .result_types = [](const Inputs& x) { return x; },
                     .compute =
                         [](std::span<const ConstView> x, std::span<const View> y) {
                           const auto run = [&]<class T>(T /*zero*/) {
                             std::ranges::transform(x[0].as<T>(), y[0].as<T>().begin(), [](T v) { return v * v; });
                           };
                           x[0].dtype() == float32 ? run(0.0F) : run(0.0);
                         },
                     .jvp = [](const Op& /*self*/, const Inputs& x, const Inputs& /*y*/,
                               const Inputs& dx) { return Inputs{2 * x[0] * dx[0]}; }});

Array parts_of(const Array& z) { return stack({real(z), imag(z)}); }

Array solved_by_hand(const Array& diagonal, const Array& b) {
  const auto divided = [&](const solvers::Operator& /*product*/, const Array& side) { return side / diagonal; };
  return solvers::custom_linear_solve([&](const Array& x) { return x * diagonal; }, b, divided, {.symmetric = true});
}

Array scanned(const Array& x, const Array& y, const Array& z, bool reverse) {
  const auto step = [&](const Array& carry, const Array& slice) {
    return std::pair{squash(carry * slice + sum(z, {0})), carry * slice};
  };
  const auto [last, ys] = scan(step, sum(y, {0}), x, {.reverse = reverse});
  return ys + last;
}

Array looped(const Array& x, const Array& y) {
  using Carry = std::pair<Array, Array>;
  const auto more = [&](const Carry& c) { return c.first < 1 + abs(floor(sum(y))).astype(int32) % 3; };
  const auto step = [&](const Carry& c) { return Carry{c.first + 1, squash(c.second * y)}; };
  return while_loop(more, step, Carry{0, x}, {.max_steps = 4}).second;
}

}  // namespace

bool OpCase::accepts(DType dtype) const {
  const bool by_kind[] = {true,
                          dtype != bool_,
                          is_floating(dtype),
                          dtype == float32 || dtype == float64,
                          is_integer(dtype),
                          !is_floating(dtype)};
  return by_kind[takes];
}

bool OpCase::accepts(const Shape& shape) const {
  return (shape.size() == 3 || (flags & elementwise)) && (placeholder(shape, bool_).size() > 0 || !(flags & not_empty));
}

Array OpCase::in_a_loop(const Inputs& stacks) const {
  const auto step = [&](std::nullopt_t none, const Inputs& x) { return std::pair{none, (*this)(x)}; };
  return scan(step, std::nullopt, stacks).second;
}

Inputs OpCase::inputs(const Shape& shape, DType dtype, unsigned seed) const {
  return {sample(shape, dtype, 3 * seed + 1, low, high), sample(shape, dtype, 3 * seed + 2, low, high),
          sample(shape, dtype, 3 * seed + 3, low, high)};
}

// clang-format off
#define OF(...) []([[maybe_unused]] const Array& x, [[maybe_unused]] const Array& y, [[maybe_unused]] const Array& z) -> Array { return __VA_ARGS__; }
#define UNARY(f, takes, ...) {#f, OF(f(x)), takes, elementwise, __VA_ARGS__}
#define BINARY(f, takes, ...) {#f, OF(f(x, y)), takes, elementwise, __VA_ARGS__}

const std::vector<OpCase>& op_cases() {
  using namespace nn;
  static const std::vector<OpCase> cases = {
      UNARY(negative, numbers), UNARY(abs, everything), UNARY(sign, numbers), UNARY(floor, everything),
      UNARY(ceil, everything), UNARY(trunc, everything), UNARY(round, everything), UNARY(square, everything),
      UNARY(reciprocal, everything, 0.3), UNARY(sqrt, everything, 0.3), UNARY(rsqrt, floats, 0.3), UNARY(cbrt, floats, 0.3),
      UNARY(exp, everything), UNARY(exp2, floats), UNARY(expm1, floats), UNARY(logistic, floats),
      UNARY(log, floats, 0.3), UNARY(log2, floats, 0.3), UNARY(log10, floats, 0.3), UNARY(log1p, floats, -0.7),
      UNARY(sin, floats), UNARY(cos, floats), UNARY(tan, floats, -1, 1),
      UNARY(asin, floats, -0.9, 0.9), UNARY(acos, floats, -0.9, 0.9), UNARY(atan, floats),
      UNARY(sinh, floats), UNARY(cosh, floats), UNARY(tanh, floats),
      UNARY(asinh, floats), UNARY(acosh, floats, 1.2, 3), UNARY(atanh, floats, -0.9, 0.9),
      UNARY(erf, floats), UNARY(erfc, floats), UNARY(erfinv, floats, -0.9, 0.9),
      UNARY(lgamma, floats, 0.3), UNARY(digamma, floats, -0.8, -0.2),
      UNARY(isnan, everything), UNARY(isinf, everything), UNARY(isfinite, everything), UNARY(signbit, integers),
      UNARY(logical_not, everything), UNARY(bitwise_not, bits),
      UNARY(relu, numbers), UNARY(relu6, numbers, -2, 8), UNARY(leaky_relu, floats), UNARY(elu, floats), UNARY(celu, floats),
      UNARY(selu, floats), UNARY(gelu, floats), UNARY(log_sigmoid, floats), UNARY(silu, floats), UNARY(softplus, floats),
      UNARY(soft_sign, floats), UNARY(mish, floats), UNARY(hard_tanh, numbers), UNARY(hard_silu, floats, -4, 4),

      BINARY(add, everything), BINARY(subtract, numbers), BINARY(multiply, everything), BINARY(divide, everything, 0.3),
      BINARY(floor_divide, everything, 0.3), BINARY(remainder, everything, 0.3), BINARY(truncate_divide, integers),
      BINARY(fmod, numbers, 0.3), BINARY(pow, everything, 0.3), BINARY(maximum, everything), BINARY(minimum, everything),
      UNARY(i0, floats), BINARY(atan2, floats), BINARY(hypot, floats), BINARY(logaddexp, floats), BINARY(copysign, floats),
      BINARY(nextafter, floats), BINARY(equal, everything), BINARY(not_equal, everything), BINARY(less, everything),
      BINARY(less_equal, everything), BINARY(greater, numbers), BINARY(greater_equal, numbers),
      BINARY(logical_and, everything), BINARY(logical_or, floats), BINARY(logical_xor, bits), BINARY(bitwise_and, bits),
      BINARY(bitwise_or, bits), BINARY(bitwise_xor, bits), BINARY(left_shift, integers), BINARY(right_shift, integers),

      {"exact_gelu", OF(gelu(x, {.approximate = false})), floats, elementwise},
      {"polygamma", OF(polygamma(2, x)), floats, elementwise, 0.5},
      BINARY(zeta, floats, 1.5, 4),
      {"integer_power", OF(pow(x, 5)), numbers, elementwise},
      {"clip", OF(clip(x, y, z)), everything, elementwise},
      {"where", OF(where(z > 0, x, y)), everything, elementwise},
      {"to_bool", OF(x.astype(bool_)), everything, elementwise},
      {"to_int8", OF(x.astype(int8)), everything, elementwise},
      {"to_int32", OF(x.astype(int32)), everything, elementwise},
      {"to_uint64", OF(x.astype(uint64)), everything, elementwise},
      {"to_float16", OF(x.astype(float16)), everything, elementwise | rough},
      {"to_bfloat16", OF(x.astype(bfloat16)), everything, elementwise | rough},
      {"to_float64", OF(x.astype(float64)), everything, elementwise},
      {"bitcast", OF(bitcast(x.astype(float32), int32)), floats, rough},
      {"stop_gradient", OF(x * stop_gradient(y)), floats, elementwise | rough},
      {"multiply_add", OF(z - x * y + (x * z - y)), numbers},
      {"broadcasting", OF(x[{Slice{}, Slice{.stop = 1}}] * y[Slice{.stop = 1}] + z[{ellipsis, Slice{.stop = 1}}]), everything, not_empty},

      {"reshape", OF(ravel(transpose(x)).reshape(x.shape()) * y)},
      {"transpose", OF(transpose(x, {1, 2, 0}))},
      {"broadcast_to", OF(broadcast_to(expand_dims(x, 2), {2, x.shape(0), x.shape(1), 3, x.shape(2)}))},
      {"slice", OF(x[{Slice{.start = 1}, Slice{.step = 2}, Slice{.stop = -1, .step = 3}}])},
      {"slice_backwards", OF(x[{ellipsis, Slice{.step = -2}}])},
      {"flip", OF(flip(x, {0, 2}))},
      {"diagonal", OF(diagonal(x, 1, 1, 2))},
      {"tril", OF(tril(x, 1))},
      {"pad", OF(pad(x, {{1, 0}, {0, 2}, {3, 1}}))},
      {"pad_between", OF(pad(x, {{}, {1, 1, 1}, {-1, 2, 2}}, sum(y).astype(x.dtype())))},
      {"concatenate", OF(concatenate({x, y[{ellipsis, Slice{.stop = 2}}], z}, -1))},
      {"concatenate_many", OF(concatenate({x, y, z, y, x}, 1))},
      {"stack", OF(stack({x, y}, -1))},
      {"roll", OF(roll(x, 2, -1) * roll(y, -1))},
      {"tile", OF(tile(x, {2, 1, 3}))},
      {"repeat", OF(repeat(x, 3, 1))},
      {"iota", OF(x * arange(x.shape(-1), x.dtype()))},

      {"index", OF(x[some(y, x.shape(0))]), everything, not_empty},
      {"index_apart", OF(x[{some(y, x.shape(0)), Slice{}, some(z, x.shape(2))}]), everything, not_empty},
      {"take", OF(take(x, some(y, x.shape(1)), {.axis = 1, .fill_value = 1}))},
      {"take_checked", OF(take(x, abs(some(y, 9)) % x.shape(2), {.axis = 2, .out_of_range = OutOfRange::error})), everything, not_empty},
      {"take_along_axis", OF(take_along_axis(x, indices(y, x.shape(2)), {.axis = 2, .fill_value = 0}))},
      {"dynamic_slice", OF(dynamic_slice(x, {0, one(y, 3), one(z, 5)}, {x.shape(0), 1, (x.shape(2) + 1) / 2})), everything, not_empty},
      {"dynamic_update_slice", OF(dynamic_update_slice(x, z[{Slice{}, Slice{.stop = 1}}], {0, one(y, 3), 0})), everything, not_empty},
      {"set_slice", OF(x.at({Slice{}, Slice{.step = 2}}).set(y[{Slice{}, Slice{.step = 2}}]))},
      {"scatter_set", OF(x.at({ellipsis, indices(y[{0, 0}], x.shape(2))}).set(z)), everything, not_empty},
      {"scatter_add", OF(ravel(x).at(indices(y, x.shape(2))).add(z))},
      {"scatter_multiply", OF(x.at({ellipsis, indices(y[{0, 0}], x.shape(2))}).multiply(z)), everything, not_empty},
      {"scatter_min", OF(ravel(x).at(indices(y, x.shape(2))).min(z))},
      {"scatter_max", OF(x.at(indices(y[{Slice{}, 0, 0}], x.shape(0))).max(z)), everything, not_empty},

      {"sum", OF(sum(x))},
      {"sum_rows", OF(sum(x, {-1}))},
      {"sum_columns", OF(sum(x * y, {.axis = 0, .keepdims = true}))},
      {"sum_apart", OF(sum(x, {{0, 2}}))},
      {"prod", OF(prod(x, {1}))},
      {"mean", OF(mean(x, {{1, 2}})), everything, not_empty},
      {"stddev", OF(stddev(stack({x, y}), {{0, 3}})), numbers, not_empty},
      {"max", OF(max(x, {-1})), everything, not_empty},
      {"min", OF(min(x, {{0, 1}})), everything, not_empty},
      {"any", OF(any(x > y, {1}))},
      {"all", OF(all(x > y, {2}))},
      {"argmax", OF(argmax(x, {.axis = -1})), everything, not_empty},
      {"argmin", OF(argmin(x)), everything, not_empty},
      {"logsumexp", OF(logsumexp(x, {-1})), floats},
      {"softmax", OF(softmax(x)), floats},
      {"log_softmax", OF(log_softmax(x, 1)), floats},
      {"glu", OF(glu(concatenate({x, y}, -1))), floats},
      {"one_hot", OF(one_hot(indices(x, 4), 4))},
      {"cumsum", OF(cumsum(x, {.axis = 1, .reverse = true}))},
      {"cumprod", OF(cumprod(x, {-1})), everything, 0, -1.2, 1.2},
      {"cummax", OF(cummax(x, {-1}))},
      {"cummin", OF(cummin(x, {.axis = 0, .reverse = true}))},
      {"sort", OF(sort(x))},
      {"argsort", OF(argsort(x, {.axis = 1, .descending = true}))},
      {"top_k", OF(top_k(x, (x.shape(2) + 1) / 2).first)},

      {"isclose", OF(isclose(x, y, {.atol = 0.7}))},
      {"xlogy", OF(xlogy(x, y)), floats, elementwise, 0.3},
      {"logit", OF(logit(x)), floats, elementwise, 0.1, 0.9},
      {"diff", OF(diff(x, 1))},
      {"vector_norm", OF(vector_norm(x, {.axis = -1, .order = 3})), floats, not_empty},
      {"quantile", OF(quantile(x, linspace(0.25, 1, 2), {{0, 2}})), numbers, not_empty},
      {"searchsorted", OF(searchsorted(sort(ravel(x)), y))},
      {"extend", OF(extend(x, {{}, {4, 1}, {0, 2}}, PadMode::reflect)), everything, not_empty},

      {"matmul", OF(matmul(x, swapaxes(y, 1, 2)))},
      {"matmul_large", OF(matmul(tile(x, {1, 9, 1}), tile(transpose(y[0]), {1, 11}))), numbers, not_empty},
      {"matmul_vector", OF(matmul(x, y[{0, 0}])), everything, not_empty},
      {"dot_general", OF(dot_general(x, y, {.contract_a = {0}, .contract_b = {0}, .batch_a = {2}, .batch_b = {2}}))},
      {"einsum", OF(einsum("abc,adc,edc->be", {x, y, z})), numbers},
      {"outer", OF(outer(x, sum(y, {{0, 1}})))},
      {"conv", OF(conv(x, kernel_of(y, 3), {.padding = Padding::same})), numbers, not_empty},
      {"conv_strided", OF(conv(x, kernel_of(y, 2), {.strides = {2}, .padding = ExplicitPadding{{3, 1}}, .dilation = {2}})), floats, not_empty},
      {"conv_transposed", OF(conv(x, kernel_of(y, 2), {.padding = ExplicitPadding{{-1, 3}}, .input_dilation = {2}})), floats, not_empty},
      {"conv_depthwise", OF(conv(images_of(x), expand_dims(y, 2), {.padding = Padding::same, .groups = x.shape(2)})), floats, not_empty},
      {"max_pool", OF(max_pool(images_of(x), {.window = {2, 2}, .padding = Padding::same}))},
      {"avg_pool", OF(avg_pool(x, {.window = {3}, .strides = {1}, .padding = Padding::same})), floats},

      {"cholesky", OF(linalg::cholesky(definite(x))), wide_floats, not_empty},
      {"lu", OF(linalg::lu(concatenate({pivoted(x, y), z[{ellipsis, Slice{0, 1}}]}, 2)).factors), wide_floats, not_empty},
      {"qr", OF(both(linalg::qr(concatenate({pivoted(x, y), definite(z)}, 1)))), wide_floats, not_empty},
      {"eigh", OF(from_eigenpairs(definite(x) / 9 + eye(x.shape(1)) * arange(x.shape(1)))), wide_floats, not_empty | not_on_accelerators},
      {"svd", OF(from_svd(concatenate({pivoted(x, y) * arange(1, 1 + x.shape(1)) / x.shape(1), definite(z) / 9}, 2))), wide_floats, not_empty | not_on_accelerators},
      {"solve_triangular", OF(linalg::solve_triangular(definite(x), y, linalg::Triangle::upper, {.transposed = true})), wide_floats, not_empty},
      {"solve", OF(linalg::solve(pivoted(x, y), z)), wide_floats, not_empty},
      {"det", OF(linalg::det(pivoted(concatenate({x, z}, 1), concatenate({y, x}, 1)) / 3)), wide_floats, not_empty},
      {"slogdet", OF(both(linalg::slogdet(pivoted(x, y)))), wide_floats, not_empty},
      {"interp", OF(interp(x, linspace(-1, 1, y.shape(2) + 1, {.dtype = x.dtype()}), concatenate({y[{0, 0}], z[{0, 0, Slice{0, 1}}]}))), wide_floats, not_empty},
      {"associative_scan", OF(associative_scan([](const Array& a, const Array& b) { return a * b; }, x, {.axis = 1, .reverse = true})), wide_floats, 0, -1.2, 1.2},
      {"complex_arithmetic", OF(parts_of(make_complex(x, y) * conj(make_complex(z, x)) / make_complex(y + 3, z))), wide_floats},
      {"complex_functions", OF(parts_of(tanh(sqrt(make_complex(x + 3, y))) + log(polar(z + 3, x)))), wide_floats},
      {"complex_products", OF(parts_of(cumsum(matmul(make_complex(x, y), swapaxes(z, 1, 2)), {1}))), wide_floats},
      {"fft", OF(parts_of(fft::fft(make_complex(x, y), {.axes = {0, 2}, .norm = fft::Norm::ortho}))), wide_floats, not_empty},
      {"real_fft", OF(fft::irfft(fft::rfft(x, {.sizes = {6}}) * sum(y, {2, true}), {.sizes = {7}})), wide_floats, not_empty},
      {"linear_solve", OF(solved_by_hand(x + 3, y)), wide_floats},
      {"custom_op", OF(own_square({x * y})[0]), wide_floats},

      {"random_bits", OF(random::bits(random::key(one(y, 99)), x.shape())), floats, not_empty},
      {"random_normal", OF(x * random::normal(random::key(one(y, 99)), x.shape(), x.dtype())), floats, not_empty},
      {"random_randint", OF(random::randint(random::key(one(y, 99)), x.shape(), -3, 1000)), integers, not_empty},
      {"random_categorical", OF(random::categorical(random::key(1), x.astype(float32))), floats, not_empty},

      {"jit", OF(jit([&](const Array& a) { return sin(a) * y; })(x)), floats},
      {"custom_jvp", OF(custom_sine(x * y)), floats},
      {"cond", OF(cond(sum(z) > 0, [&](const Array& a) { return sin(a) * y; }, [](const Array& a) { return a * a; }, x)), floats},
      {"switch_", OF(switch_(one(z, 0), std::tuple{&squash, [&](const Array& a) { return a * y; }}, x)), floats, not_empty},
      {"checkpoint", OF(checkpoint([&](const Array& a) { return checkpoint_name(sin(a * y), "kept") * z; }, checkpoint_policies::save_and_offload_only_these_names({}, {"kept"}))(x)), floats},
      {"budget", OF(checkpoint([&](const Array& a) { return sin(a * y) * z; }, checkpoint_policies::budget(1 << 30))(x)), floats},
      {"compute_on", OF(compute_on("host")([&](const Array& a) { return sin(a * y) * z; })(x)), floats},
      {"host_memory", OF(device_put(sin(device_put(x, "host")) * device_put(y, "host"), "device") * z), floats},
      {"scan", OF(scanned(x, y, z, false)), floats},
      {"scan_reversed", OF(scanned(x, y, z, true)), floats},
      {"while_loop", OF(looped(x, y)), floats},
      {"fori_loop", OF(fori_loop(0, 3, [&](const Array& i, const Array& a) { return a.at(i).set(squash(a[i - 1] * y[i])); }, x)), floats, not_empty},
  };
  return cases;
}
// clang-format on

Inputs edge_inputs(DType dtype) {
  const auto every_pair = [&](const Array& edges) -> Inputs {
    const Array x = broadcast_to(edges.astype(dtype), {edges.size(), edges.size()});
    return {x, transpose(x), flip(x)};
  };
  if (!is_floating(dtype)) {
    const int64_t top = int64_t{1} << (8 * itemsize(dtype) - 2);
    return every_pair(array<int64_t>({0, 1, -1, 2, -2, 7, 8, 31, 32, 63, 64, 65, top - 1 + top, -top - top}));
  }
  const FloatInfo limits = finfo(dtype);
  return every_pair(
      array<double>({0, -0.0, 1, -1, 0.5, -2.5, 3, 300, -1e5, limits.tiny / 4, limits.max, INFINITY, -INFINITY, NAN}));
}

}  // namespace ramie::testing
