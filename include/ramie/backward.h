#pragma once

#include "ramie/detail/backward.h"

// Backward ops, for those who run their own training loop:
//
//     mul_bw(grad, a, b, {.required = {true, false}, .out = {da, std::nullopt}, .queue_id = 1});
//
// Each takes the gradient of an operation's result and then that operation's inputs, as arrays, buffers or numbers, and
// gives the gradients of the inputs. docs/queues.md has each forward definition.

namespace ramie::backward {

/// The backward op of a function from arrays to one array. A plain number among its arguments gets no gradient, and a
/// new value of it compiles nothing.
template <class F>
auto of(F f) {
  return detail::backward_of<ArrayOrBuffer>(std::move(f));
}

// (grad, x)
inline constexpr detail::Unary<"abs_bw"> abs_bw;
inline constexpr detail::Unary<"acos_bw"> acos_bw;
inline constexpr detail::Unary<"acosh_bw"> acosh_bw;
inline constexpr detail::Unary<"angle_bw"> angle_bw;
inline constexpr detail::Unary<"asin_bw"> asin_bw;
inline constexpr detail::Unary<"asinh_bw"> asinh_bw;
inline constexpr detail::Unary<"atan_bw"> atan_bw;
inline constexpr detail::Unary<"atanh_bw"> atanh_bw;
inline constexpr detail::Unary<"ceil_bw"> ceil_bw;
inline constexpr detail::Unary<"conj_bw"> conj_bw;
inline constexpr detail::Unary<"cos_bw"> cos_bw;
inline constexpr detail::Unary<"cosh_bw"> cosh_bw;
inline constexpr detail::Unary<"deg2rad_bw"> deg2rad_bw;
inline constexpr detail::Unary<"digamma_bw"> digamma_bw;
inline constexpr detail::Unary<"erf_bw"> erf_bw;
inline constexpr detail::Unary<"erfc_bw"> erfc_bw;
inline constexpr detail::Unary<"erfinv_bw"> erfinv_bw;
inline constexpr detail::Unary<"exp_bw"> exp_bw;
inline constexpr detail::Unary<"exp2_bw"> exp2_bw;
inline constexpr detail::Unary<"expm1_bw"> expm1_bw;
inline constexpr detail::Unary<"fill_bw"> fill_bw;
inline constexpr detail::Unary<"fill_zero_bw"> fill_zero_bw;
inline constexpr detail::Unary<"floor_bw"> floor_bw;
inline constexpr detail::Unary<"frac_bw"> frac_bw;
inline constexpr detail::Unary<"hardsigmoid_bw"> hardsigmoid_bw;
inline constexpr detail::Unary<"hardswish_bw"> hardswish_bw;
inline constexpr detail::Unary<"i0_bw"> i0_bw;
inline constexpr detail::Unary<"imag_bw"> imag_bw;
inline constexpr detail::Unary<"lgamma_bw"> lgamma_bw;
inline constexpr detail::Unary<"log_bw"> log_bw;
inline constexpr detail::Unary<"log10_bw"> log10_bw;
inline constexpr detail::Unary<"log1p_bw"> log1p_bw;
inline constexpr detail::Unary<"log2_bw"> log2_bw;
inline constexpr detail::Unary<"log_sigmoid_bw"> log_sigmoid_bw;
inline constexpr detail::Unary<"logit_bw"> logit_bw;
inline constexpr detail::Unary<"multigammaln_bw"> multigammaln_bw;
inline constexpr detail::Unary<"neg_bw"> neg_bw;
inline constexpr detail::Unary<"rad2deg_bw"> rad2deg_bw;
inline constexpr detail::Unary<"real_bw"> real_bw;
inline constexpr detail::Unary<"reciprocal_bw"> reciprocal_bw;
inline constexpr detail::Unary<"relu_bw"> relu_bw;
inline constexpr detail::Unary<"relu6_bw"> relu6_bw;
inline constexpr detail::Unary<"round_bw"> round_bw;
inline constexpr detail::Unary<"rsqrt_bw"> rsqrt_bw;
inline constexpr detail::Unary<"selu_bw"> selu_bw;
inline constexpr detail::Unary<"sigmoid_bw"> sigmoid_bw;
inline constexpr detail::Unary<"sign_bw"> sign_bw;
inline constexpr detail::Unary<"silu_bw"> silu_bw;
inline constexpr detail::Unary<"sin_bw"> sin_bw;
inline constexpr detail::Unary<"sinh_bw"> sinh_bw;
inline constexpr detail::Unary<"softsign_bw"> softsign_bw;
inline constexpr detail::Unary<"sqrt_bw"> sqrt_bw;
inline constexpr detail::Unary<"square_bw"> square_bw;
inline constexpr detail::Unary<"tan_bw"> tan_bw;
inline constexpr detail::Unary<"tanh_bw"> tanh_bw;
inline constexpr detail::Unary<"tanhshrink_bw"> tanhshrink_bw;
inline constexpr detail::Unary<"trunc_bw"> trunc_bw;

// (grad, x, ...)
inline constexpr detail::Unary<"celu_bw", ArrayOrBuffer> celu_bw;                         ///< alpha = 1
inline constexpr detail::Unary<"elu_bw", ArrayOrBuffer> elu_bw;                           ///< alpha = 1
inline constexpr detail::Unary<"leaky_relu_bw", ArrayOrBuffer> leaky_relu_bw;             ///< slope = 0.01
inline constexpr detail::Unary<"hardshrink_bw", ArrayOrBuffer> hardshrink_bw;             ///< lambda = 0.5
inline constexpr detail::Unary<"softshrink_bw", ArrayOrBuffer> softshrink_bw;             ///< lambda = 0.5
inline constexpr detail::Unary<"hardtanh_bw", ArrayOrBuffer, ArrayOrBuffer> hardtanh_bw;  ///< min = -1, max = 1
inline constexpr detail::Unary<"softplus_bw", ArrayOrBuffer, ArrayOrBuffer> softplus_bw;  ///< beta = 1, threshold = 20
inline constexpr detail::Unary<"clamp_bw", ArrayOrBuffer, ArrayOrBuffer> clamp_bw;        ///< min = -inf, max = inf
inline constexpr detail::Unary<"clip_bw", ArrayOrBuffer, ArrayOrBuffer> clip_bw;          ///< min = -inf, max = inf
inline constexpr detail::Unary<"logiteps_bw", ArrayOrBuffer> logiteps_bw;                 ///< eps = 0
inline constexpr detail::Unary<"gelu_bw", Gelu> gelu_bw;                                  ///< exact
inline constexpr detail::Unary<"prod_bw", std::int64_t> prod_bw;                          ///< axis; by default all
inline constexpr detail::Unary<"softmax_bw", std::int64_t> softmax_bw;                    ///< axis = -1
inline constexpr detail::Binary<"pow_bw"> pow_bw;                                         ///< exponent
inline constexpr detail::Binary<"rpow_bw"> rpow_bw;                                       ///< base
inline constexpr detail::Binary<"rdiv_bw"> rdiv_bw;                                       ///< scalar
inline constexpr detail::Binary<"div_no_nan_bw"> div_no_nan_bw;                           ///< scalar
inline constexpr detail::Ternary<"threshold_bw"> threshold_bw;                            ///< threshold, value
inline constexpr detail::BackwardForm<"polygamma_bw", ArrayOrBuffer, std::int64_t> polygamma_bw;  ///< n
inline constexpr detail::BackwardForm<"repeat_bw", ArrayOrBuffer, Shape> repeat_bw;               ///< repeats

// (grad, a, b)
inline constexpr detail::Binary<"add_bw"> add_bw;
inline constexpr detail::Binary<"sub_bw"> sub_bw;
inline constexpr detail::Binary<"rsub_bw"> rsub_bw;
inline constexpr detail::Binary<"mul_bw"> mul_bw;
inline constexpr detail::Binary<"div_bw"> div_bw;
inline constexpr detail::Binary<"assign_bw"> assign_bw;
inline constexpr detail::Binary<"remainder_bw"> remainder_bw;
inline constexpr detail::Binary<"fmod_bw"> fmod_bw;
inline constexpr detail::Binary<"atan2_bw"> atan2_bw;
inline constexpr detail::Binary<"hypot_bw"> hypot_bw;
inline constexpr detail::Binary<"polar_bw"> polar_bw;
inline constexpr detail::Binary<"xlogy_bw"> xlogy_bw;
inline constexpr detail::Binary<"ldexp_bw"> ldexp_bw;
inline constexpr detail::Binary<"logaddexp_bw"> logaddexp_bw;
inline constexpr detail::Binary<"logaddexp2_bw"> logaddexp2_bw;
inline constexpr detail::Binary<"min_bw"> min_bw;
inline constexpr detail::Binary<"max_bw"> max_bw;
inline constexpr detail::Binary<"squared_difference_bw"> squared_difference_bw;
inline constexpr detail::Binary<"matmul_bw"> matmul_bw;

// (grad, a, b, ...)
inline constexpr detail::Binary<"addalpha_bw", ArrayOrBuffer> addalpha_bw;  ///< alpha = 1
inline constexpr detail::Binary<"subalpha_bw", ArrayOrBuffer> subalpha_bw;  ///< alpha = 1
inline constexpr detail::Binary<"concat_bw", std::int64_t> concat_bw;       ///< axis = 0
inline constexpr detail::Binary<"bias_gelu_bw", Gelu> bias_gelu_bw;         ///< exact

/// (grad, a, b, c, value = 1)
inline constexpr detail::Ternary<"addcmul_bw", ArrayOrBuffer> addcmul_bw;
inline constexpr detail::Ternary<"addcdiv_bw", ArrayOrBuffer> addcdiv_bw;
/// (grad, condition, a, b)
inline constexpr detail::Ternary<"where_bw"> where_bw;
/// (grad, start, end, weight)
inline constexpr detail::Ternary<"lerp_bw"> lerp_bw;
/// (grad, ids, weight)
inline constexpr detail::Binary<"embedding_bw"> embedding_bw;
/// (grad, x, weight = 1, bias = 0, eps = 1e-5)
inline constexpr detail::Unary<"layer_norm_bw", ArrayOrBuffer, ArrayOrBuffer, ArrayOrBuffer> layer_norm_bw;

}  // namespace ramie::backward
