#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/base/shape.h"
#include "core/ops/scaling.h"
#include "libs/backward/table_op.h"

// The forward definition of every backward op. There is no derivative here.

namespace ramie::detail {
namespace {

using X = const Operand&;
using Static = const Axes&;
using std::numbers::ln2;
using std::numbers::pi;

OpSlot parameter(const char* name, std::optional<double> fallback = {}) { return {name, OpSlot::constant, fallback}; }
OpSlot fixed(const char* name, std::optional<double> fallback = {}) { return {name, OpSlot::fixed, fallback}; }

int64_t number_of(Static argument) {
  const Shape numbers = argument.list.value_or(Shape());
  if (numbers.size() != 1) fail("needs one whole number, not {}", to_string(numbers));
  return numbers[0];
}

Array nothing_of(X x) { return zeros(x.shape(), x.dtype()); }
Array hardtanh(X x, X low, X high) { return where(x > high, high, where(x < low, low, x)); }
Array gelu(X x, Static approximate) { return nn::gelu(x, {number_of(approximate) != 0}); }

Array multigammaln(X x) { return lgamma(x) + lgamma(x - 0.5) + lgamma(x - 1) + lgamma(x - 1.5) + 3 * std::log(pi); }

Array softplus(X x, X beta, X threshold) { return where(beta * x > threshold, x, nn::softplus(beta * x) / beta); }

Array polygamma_of(X x, Static order) {
  if (number_of(order) < 0) fail("the order must not be negative, and is {}", number_of(order));
  return polygamma(number_of(order), x);
}

Array layer_norm(X x, X weight, X bias, X eps) { return standardized(x, -1, eps) * weight + bias; }

}  // namespace

std::span<const TableOp> table() {
  // clang-format off
  static const auto* const ops = new std::vector<TableOp>{
      {"abs_bw", abs}, {"acos_bw", acos}, {"acosh_bw", acosh}, {"asin_bw", asin}, {"asinh_bw", asinh},
      {"atan_bw", atan}, {"atanh_bw", atanh}, {"ceil_bw", ceil}, {"cos_bw", cos}, {"cosh_bw", cosh},
      {"digamma_bw", digamma}, {"erf_bw", erf}, {"erfc_bw", erfc}, {"erfinv_bw", erfinv}, {"exp_bw", exp},
      {"exp2_bw", exp2}, {"expm1_bw", expm1}, {"floor_bw", floor}, {"i0_bw", i0}, {"lgamma_bw", lgamma},
      {"log_bw", log}, {"log10_bw", log10}, {"log1p_bw", log1p}, {"log2_bw", log2}, {"logit_bw", logit},
      {"reciprocal_bw", reciprocal}, {"round_bw", round}, {"rsqrt_bw", rsqrt}, {"sign_bw", sign}, {"sin_bw", sin},
      {"sinh_bw", sinh}, {"sqrt_bw", sqrt}, {"square_bw", square}, {"tan_bw", tan}, {"tanh_bw", tanh},
      {"trunc_bw", trunc}, {"real_bw", real}, {"imag_bw", imag}, {"angle_bw", angle}, {"conj_bw", conj},
      {"polar_bw", polar, {{"abs"}, {"angle"}}},
      {"neg_bw", negative}, {"fill_bw", nothing_of}, {"fill_zero_bw", nothing_of}, {"multigammaln_bw", multigammaln},
      {"hardsigmoid_bw", nn::hard_sigmoid}, {"hardswish_bw", nn::hard_silu}, {"log_sigmoid_bw", nn::log_sigmoid},
      {"relu_bw", nn::relu}, {"relu6_bw", nn::relu6}, {"selu_bw", nn::selu}, {"sigmoid_bw", nn::sigmoid},
      {"silu_bw", nn::silu}, {"softsign_bw", nn::soft_sign},
      {"deg2rad_bw", [](X x) { return x * (pi / 180); }},
      {"rad2deg_bw", [](X x) { return x * (180 / pi); }},
      {"frac_bw", [](X x) { return x - trunc(x); }},
      {"tanhshrink_bw", [](X x) { return x - tanh(x); }},

      {"celu_bw", nn::celu, {{"x"}, parameter("alpha", 1)}},
      {"elu_bw", nn::elu, {{"x"}, parameter("alpha", 1)}},
      {"leaky_relu_bw", nn::leaky_relu, {{"x"}, parameter("negative_slope", 0.01)}},
      {"hardshrink_bw", [](X x, X width) { return where(abs(x) <= width, 0, x); }, {{"x"}, parameter("lambd", 0.5)}},
      {"softshrink_bw", [](X x, X width) { return x - hardtanh(x, -width, width); }, {{"x"}, parameter("lambd", 0.5)}},
      {"hardtanh_bw", hardtanh, {{"x"}, parameter("min", -1), parameter("max", 1)}},
      {"softplus_bw", softplus, {{"x"}, parameter("beta", 1), parameter("threshold", 20)}},
      {"threshold_bw", [](X x, X threshold, X value) { return where(x <= threshold, value, x); },
       {{"x"}, parameter("threshold"), parameter("value")}},
      {"logiteps_bw", [](X x, X eps) { return logit(hardtanh(x, eps, 1 - eps)); }, {{"x"}, parameter("eps", 0)}},
      {"clamp_bw", clip, {{"x"}, parameter("min", -HUGE_VAL), parameter("max", HUGE_VAL)}},
      {"clip_bw", clip, {{"x"}, parameter("min", -HUGE_VAL), parameter("max", HUGE_VAL)}},
      {"gelu_bw", gelu, {{"x"}, fixed("approximate", 0)}},
      {"pow_bw", pow, {{"x"}, parameter("exponent")}},
      {"rpow_bw", [](X x, X base) { return pow(base, x); }, {{"x"}, parameter("base")}},
      {"rdiv_bw", [](X x, X scalar) { return scalar / x; }, {{"x"}, parameter("scalar")}},
      {"div_no_nan_bw", [](X x, X scalar) { return where(scalar == 0, 0, x / where(scalar == 0, 1, scalar)); },
       {{"x"}, parameter("scalar")}},
      {"polygamma_bw", polygamma_of, {{"x"}, fixed("n")}},
      {"prod_bw", [](X x, Static axis) { return prod(x, {axis}); }, {{"x"}, fixed("axis", NAN)}},
      {"repeat_bw", [](X x, Static shape) { return tile(x, shape.list.value_or(Shape())); }, {{"x"}, fixed("shape")}},

      {"add_bw", add}, {"sub_bw", subtract}, {"mul_bw", multiply}, {"div_bw", divide}, {"remainder_bw", remainder},
      {"fmod_bw", fmod}, {"atan2_bw", atan2}, {"hypot_bw", hypot}, {"xlogy_bw", xlogy}, {"logaddexp_bw", logaddexp},
      {"min_bw", minimum}, {"max_bw", maximum},
      {"rsub_bw", [](X a, X b) { return b - a; }},
      {"assign_bw", [](X a, X b) { return where(true, a, b); }},
      {"ldexp_bw", [](X a, X b) { return a * exp2(b); }},
      {"logaddexp2_bw", [](X a, X b) { return logaddexp(a * ln2, b * ln2) / ln2; }},
      {"squared_difference_bw", [](X a, X b) { return square(a - b); }},
      {"addalpha_bw", [](X a, X b, X alpha) { return a + alpha * b; }, {{"a"}, {"b"}, parameter("alpha", 1)}},
      {"subalpha_bw", [](X a, X b, X alpha) { return a - alpha * b; }, {{"a"}, {"b"}, parameter("alpha", 1)}},
      {"concat_bw", [](X a, X b, Static axis) { return concatenate({a, b}, number_of(axis)); },
       {{"a"}, {"b"}, fixed("axis", 0)}},
      {"bias_gelu_bw", [](X a, X b, Static approximate) { return gelu(a + b, approximate); },
       {{"a"}, {"b"}, fixed("approximate", 0)}},

      {"addcmul_bw", [](X a, X b, X c, X value) { return a + value * b * c; },
       {{"a"}, {"b"}, {"c"}, parameter("value", 1)}},
      {"addcdiv_bw", [](X a, X b, X c, X value) { return a + value * b / c; },
       {{"a"}, {"b"}, {"c"}, parameter("value", 1)}},
      {"where_bw", where, {parameter("condition"), {"a"}, {"b"}}},
      {"lerp_bw", [](X start, X end, X weight) { return start + weight * (end - start); },
       {{"start"}, {"end"}, {"weight"}}},

      {"matmul_bw", matmul},
      {"embedding_bw", [](X ids, X weight) { return take(weight, ids, {.axis = 0}); }, {parameter("ids"), {"weight"}}},
      {"softmax_bw", [](const Operand& x, const Axes& axis) { return nn::softmax(x, axis); }, {{"x"}, fixed("axis", -1)}},
      {"layer_norm_bw", layer_norm,
       {{"x"}, {"weight", OpSlot::input, 1}, {"bias", OpSlot::input, 0}, parameter("eps", 1e-5)}},
  };
  // clang-format on
  return *ops;
}

}  // namespace ramie::detail
