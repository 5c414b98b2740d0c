#include "ramie/random.h"

#include <numbers>

#include "core/ops/random_arguments.h"

namespace ramie::random {

using namespace detail;

namespace {

/// A key's bytes are those of its raw form, while Threefry has the first word in the high half.
Array with_halves_swapped(const Array& pairs) { return pairs << 32 | pairs >> 32; }

/// One Threefry block for each uint64 counter.
Array blocks(const Array& key, const Array& counters) {
  const bool is_raw = key.dtype() == uint32 && key.shape() == Shape{2};
  if (!is_raw && (key.dtype() != prng_key || key.ndim() > 0))
    fail("needs one key from random::key or split, not {}; for many keys, use vmap", type_name(key));
  return arithmetic(Primitive::threefry, with_halves_swapped(bitcast(is_raw ? wrap_key_data(key) : key, uint64)),
                    counters);
}

Array blocks(const Array& key, const Shape& shape) {
  check_size({uint64, shape});
  return blocks(key, reshape(iota(uint64, product(shape)), shape));
}

Array as_keys(const Array& pairs, DType form = prng_key) {
  return form == prng_key ? bitcast(with_halves_swapped(pairs), prng_key)
                          : astype(stack({pairs >> 32, pairs}, -1), uint32);
}

void require_integer_scalar(const Array& x, const char* name) {
  if (x.ndim() != 0 || !is_integer(x.dtype())) fail("{} must be an integer scalar, not {}", name, type_name(x));
}

/// In [0, 1): random mantissa bits under the exponent of 1, less that 1.
Array unit_uniform(const Array& key, const Shape& shape, DType dtype) {
  const DType word = integer_dtype(itemsize(dtype), false);
  const int mantissa = finfo(dtype).mantissa_bits;
  const DType drawn = mantissa < 8 ? uint8 : word;
  const Array fraction = astype(bits(key, shape, drawn), word) >> (bit_width(drawn) - mantissa);
  return bitcast(fraction | Scalar::of(1).cast(dtype).bits, dtype) - 1;
}

/// An integer bound as `dtype`, or the nearest value that it has.
Array saturate(Array x, DType dtype) {
  if (!is_integer(x.dtype())) fail("the bounds must be integers, not {}", type_name(x));
  const Scalar lowest = Scalar::lowest(dtype);
  const Scalar highest = Scalar::highest(dtype);
  if (lowest.fits(x.dtype())) x = maximum(x, make_literal(lowest, x.dtype(), false));
  if (highest.fits(x.dtype())) x = minimum(x, make_literal(highest, x.dtype(), false));
  return astype(x, dtype);
}

/// Below `span`, of which 0 stands for the whole range. It is JAX's number wherever that is unbiased.
Array uniform_below(const Array& key, const Shape& shape, const Array& span) {
  const DType word = span.dtype();
  const auto modulo = [&](const Array& x) { return where(span == 0, x, fmod(x, span)); };
  const auto [first, second, third] = split<3>(key);
  const Array high = bits(first, shape, word);
  const Array low = bits(second, shape, word);
  const Array root = astype(std::uint64_t{1} << (bit_width(word) / 2), word);
  // Two words make one number of twice the width, whose remainder a narrow span lets us take.
  const Array of_both = modulo(modulo(high) * modulo(square(modulo(root))) + modulo(low));
  // Otherwise one word serves, unless it is in the last and partial run of the span. Then two others are scaled to it.
  const Array below = multiply_high(bits(third, shape, word), span);
  const Array scaled = multiply_high(high, span) + (high * span + below < below);
  return where(span <= root, where(span == 0, low, of_both), where(low - modulo(low) > -span, scaled, modulo(low)));
}

/// The logarithm of the normal distribution's mass beyond x.
Array log_tail(const Array& x) {
  const double seam = x.dtype() == float64 ? 30 : 9;  // Short of where erfc underflows.
  const Array far = where(x > seam, x, seam);
  Array series = 1;
  for (int k = 13; k > 0; k -= 2) series = 1 - k * series / square(far);
  const Array asymptote = log(series / far) - (square(far) + std::log(2 * std::numbers::pi)) / 2;
  return where(x > seam, asymptote, log(erfc(where(x > seam, seam, x) / std::numbers::sqrt2) / 2));
}

/// The point that has `share` of the normal mass between `near` and `far` beyond it, if that is `wanted` and past 3.
Array in_the_tail(const Array& near, const Array& far, const Array& share, const Array& wanted) {
  constexpr double kFarthest = 1e15;
  const Array whole = log_tail(clip(near, -kFarthest, kFarthest));
  const Array beyond = exp(log_tail(clip(far, -kFarthest, kFarthest)) - whole);
  const Array target = where(wanted, whole + log(share + (1 - share) * beyond), -9);
  Array x = sqrt(-2 * target - log(-4 * std::numbers::pi * target));
  for (int step = 0; step < (x.dtype() == float64 ? 7 : 3); ++step)  // Newton's method, with nearly the hazard rate.
    x += (log_tail(x) - target) / ((3 * x + sqrt(square(x) + 8)) / 4);
  return x;
}

}  // namespace

Array key(const Operand& seed) {
  const Scope scope("random::key", seed.where);
  require_integer_scalar(seed, "the seed");
  return as_keys(astype(itemsize(seed.dtype()) == 8 ? Array(seed) : astype(seed, uint32), uint64));
}

Array key_data(const Operand& keys) {
  const Scope scope("random::key_data", keys.where);
  if (keys.dtype() != prng_key) return key_data(wrap_key_data(keys));
  const Array pairs = bitcast(keys, uint64);
  return astype(stack({pairs, pairs >> 32}, -1), uint32);
}

Array wrap_key_data(const Operand& words) {
  const Scope scope("random::wrap_key_data", words.where);
  if (words.dtype() != uint32 || words.ndim() == 0 || words.shape(-1) != 2)
    fail("a raw key is two uint32 along a last axis, not {}", type_name(words));
  const Array wide = astype(words, uint64);
  return bitcast(wide[{ellipsis, 0}] | wide[{ellipsis, 1}] << 32, prng_key);
}

Array split(const Operand& key, int64_t count) {
  const Scope scope("random::split", key.where);
  return as_keys(blocks(key, Shape{count}), key.dtype());
}

Array fold_in(const Operand& key, const Operand& data) {
  const Scope scope("random::fold_in", key.where);
  require_integer_scalar(data, "the data");
  return as_keys(blocks(key, astype(astype(promote_to(data, {uint32, false}), uint32), uint64)), key.dtype());
}

Array bits(const Operand& key, const Shape& shape, DType dtype) {
  const Scope scope("random::bits", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    if (!is_unsigned(dtype)) fail("the dtype must be an unsigned integer, not {}", name_of(dtype));
    const Array pairs = blocks(key, shape);
    return dtype == uint64 ? pairs : astype(pairs >> 32 ^ pairs, dtype);
  });
}

Array uniform(const Operand& key, const Shape& shape, const UniformOptions& options) {
  const Scope scope("random::uniform", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    const DType dtype = float_dtype(options.dtype);
    const Array low = astype(parameter(options.minval, shape), dtype);
    const Array high = astype(parameter(options.maxval, shape), dtype);
    Array unit = unit_uniform(key, shape, dtype);
    const auto is = [](const Array& x, double value) { return data_of(x).literal && x.item<double>() == value; };
    if (is(low, 0) && is(high, 1)) return unit;
    // The product of two float32 is exact in float64, so this rounds once, as JAX's fused multiply and add does.
    const DType exact = dtype == float32 ? float64 : dtype;
    // Where the span is too wide for the dtype, half of it is not.
    const Array part = astype(where(isinf(high - low), 2, 1), dtype);
    const Array draw = astype(unit, exact) * astype(high / part - low / part, exact) + astype(low / part, exact);
    return maximum(low, astype(draw, dtype) * part);
  });
}

Array normal(const Operand& key, const Shape& shape, std::optional<DType> dtype) {
  const Scope scope("random::normal", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    if (dtype && is_complex(*dtype)) {
      const auto [re, im] = split<2>(key);
      return make_complex(normal(re, shape, real_dtype(*dtype)), normal(im, shape, real_dtype(*dtype))) /
             std::numbers::sqrt2;
    }
    const DType wide = compute_dtype(float_dtype(dtype));
    const double above_minus_one = finfo(wide).eps / 2 - 1;
    return astype(std::numbers::sqrt2 * erfinv(unit_uniform(key, shape, wide) * 2 + above_minus_one),
                  float_dtype(dtype));
  });
}

Array truncated_normal(const Operand& key, const Operand& lower, const Operand& upper, const Shape& shape,
                       std::optional<DType> dtype) {
  const Scope scope("random::truncated_normal", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    constexpr double kCentre = 0.999;  // Of erf. Nearer to 1 it has too few digits left.
    const DType result = float_dtype(dtype);
    const DType wide = compute_dtype(result);
    const Array low = astype(lower, wide);
    const Array high = astype(upper, wide);
    const auto mass = [](const Array& x) { return erf(clip(x, -40, 40) / std::numbers::sqrt2); };
    const Array u = uniform(key, shape, {mass(low), mass(high), wide});
    const auto is_central = [](const Array& x) { return data_of(x).literal && std::fabs(x.item<double>()) <= 3; };
    const bool has_tails = !is_central(low) || !is_central(high);
    const Array is_far = abs(u) > kCentre;
    Array x = std::numbers::sqrt2 * erfinv(has_tails ? where(is_far, 0, u) : u);
    if (has_tails) {
      const FineUniform unit = fine_uniform(key, shape, wide);
      const Array share = where(u > 0, 1 - unit.coarse - unit.rest, unit.coarse + unit.rest);
      const Array size = in_the_tail(where(u > 0, low, -high), where(u > 0, high, -low), share, is_far);
      x = where(is_far, where(u > 0, size, -size), x);
    }
    const auto within = [&](const Array& bound, double toward) {
      return nextafter(stop_gradient(astype(bound, result)), toward);
    };
    return clip(astype(x, result), within(low, HUGE_VAL), within(high, -HUGE_VAL));
  });
}

Array gumbel(const Operand& key, const Shape& shape, std::optional<DType> dtype) {
  const Scope scope("random::gumbel", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    const FineUniform u = fine_uniform(key, shape, float_dtype(dtype));
    const Array logarithm = where(u.coarse == 0, std::log(finfo(u.coarse.dtype()).eps / 2),
                                  log1p(-where(u.coarse == 0, 0, u.complement())));
    return astype(-log(-logarithm), float_dtype(dtype));
  });
}

Array bernoulli(const Operand& key, const Operand& p, const std::optional<Shape>& shape) {
  const Scope scope("random::bernoulli", key.where);
  return fused_if_large(product(shape.value_or(p.shape())), [&]() -> Array {
    if (!is_floating(p.dtype())) fail("the probability must be a float, not {}", type_name(p));
    const FineUniform u = fine_uniform(key, shape.value_or(p.shape()), p.dtype());
    return u.rest < parameter(p, shape.value_or(p.shape())) - u.coarse;
  });
}

Array randint(const Operand& key, const Shape& shape, const Operand& minval, const Operand& maxval,
              std::optional<DType> dtype) {
  const Scope scope("random::randint", key.where);
  return fused_if_large(product(shape), [&]() -> Array {
    const DType result = dtype.value_or(default_int());
    if (!is_integer(result)) fail("the dtype must be an integer one, not {}", name_of(result));
    if (itemsize(result) < 4) {  // Drawn in 32 bits, where the bias of a remainder is negligible.
      const Array top = Scalar::highest(result).as<int>() + 1;
      const Array low = astype(saturate(minval, result), int32);
      return astype(randint(key, shape, low, minimum(saturate(maxval, int32), top), int32), result);
    }
    const DType word = integer_dtype(itemsize(result), false);
    const Array low = saturate(parameter(minval, shape), result);
    const Array high = saturate(parameter(maxval, shape), result);
    const Array reaches_past = (maxval > 0) & (astype(high, maxval.dtype()) != maxval);
    const Array span = where(high > low, astype(high - low, word) + reaches_past, 1);
    return low + astype(uniform_below(key, shape, span), result);
  });
}

Array categorical(const Operand& key, const Operand& logits, const CategoricalOptions& options) {
  const Scope scope("random::categorical", key.where);
  const int64_t axis = normalize_axis(options.axis, logits.ndim());
  const Shape shape = options.shape.value_or(pick(logits.shape(), other_axes(logits.ndim(), Shape{axis})));
  const int64_t position = axis + std::ssize(shape) - (logits.ndim() - 1);
  if (position < axis) fail("the shape {} has too few axes for the logits {}", to_string(shape), type_name(logits));
  if (!options.replace) {
    const Array scores = widened(as_floating(logits));
    const int64_t count = product(part(shape, 0, position - axis));
    const Array order = top_k(moveaxis(gumbel(key, logits.shape(), scores.dtype()) + scores, axis, -1), count).second;
    return reshape(moveaxis(order, -1, 0), shape);
  }
  const Shape noise_shape = with_inserted(shape, position, logits.shape()[axis]);
  const Array scores = parameter(widened(as_floating(logits)), noise_shape);
  return argmax(gumbel(key, noise_shape, scores.dtype()) + scores, {.axis = position});
}

Array permutation(const Operand& key, const Operand& x, int64_t axis) {
  const Scope scope("random::permutation", key.where);
  if (x.ndim() == 0) require_integer_scalar(x, "the count");
  const int64_t size = x.ndim() == 0 ? x.item<int64_t>() : x.shape(axis);
  const Array order = shuffle_lines(key, iota(index_dtype(size), size));
  return x.ndim() == 0 ? order : take(x, order, {.axis = axis, .out_of_range = OutOfRange::clamp});
}

Array shuffle_lines(const Operand& key, const Operand& x, int64_t axis) {
  const Scope scope("random::shuffle_lines", key.where);
  // Sorting by 32 random bits leaves ties, so it is repeated until they are unlikely to have survived.
  const double rounds = std::ceil(3 * std::log(std::max<int64_t>(x.size(), 1)) / std::log(UINT32_MAX));
  Array state = key, shuffled = x;
  for (int round = 0; round < rounds; ++round) {
    const auto [next, drawn] = split<2>(state);
    shuffled = take_along_axis(shuffled, argsort(bits(drawn, x.shape()), {axis}), {axis, OutOfRange::clamp});
    state = next;
  }
  return shuffled;
}

}  // namespace ramie::random

ramie::detail::FineUniform ramie::detail::fine_uniform(const Array& key, const Shape& shape, DType dtype) {
  const Array coarse = random::unit_uniform(key, shape, compute_dtype(dtype));
  if (dtype == float64) return {coarse, make_literal(Scalar::of(0x1p-53), float64, false)};
  // The coarse bits are the two words' exclusive or, of which either alone is independent.
  return {coarse, (astype(astype(random::blocks(key, shape) >> 41, int32), float32) + 0.5) * 0x1p-46};
}
