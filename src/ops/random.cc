#include "ramie/random.h"

#include <numbers>

#include "ops/random_arguments.h"

namespace ramie::random {

using namespace detail;

namespace {

/// One Threefry block for each counter. Both are uint64, with the first word in the high half.
Array blocks(const Array& key, const Array& counters) {
  if (key.dtype() != uint32 || key.shape() != Shape{2}) {
    fail("a key must be a u32[2] from random::key or split, not {}; for many keys, use vmap", type_name(key));
  }
  const Array words = astype(key, uint64);
  return arithmetic(Primitive::threefry, words[0] << 32 | words[1], counters);
}

Array blocks(const Array& key, const Shape& shape) {
  check_size({uint64, shape});
  return blocks(key, reshape(iota(uint64, product(shape)), shape));
}

Array as_keys(const Array& pairs) { return astype(stack({pairs >> 32, pairs}, -1), uint32); }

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

}  // namespace

Array key(const Operand& seed) {
  const Scope scope("random::key", seed.where);
  require_integer_scalar(seed, "the seed");
  return as_keys(astype(itemsize(seed.dtype()) == 8 ? Array(seed) : astype(seed, uint32), uint64));
}

Array split(const Operand& key, int64_t count) {
  const Scope scope("random::split", key.where);
  return as_keys(blocks(key, Shape{count}));
}

Array fold_in(const Operand& key, const Operand& data) {
  const Scope scope("random::fold_in", key.where);
  require_integer_scalar(data, "the data");
  return as_keys(blocks(key, astype(astype(promote_to(data, {uint32, false}), uint32), uint64)));
}

Array bits(const Operand& key, const Shape& shape, DType dtype) {
  const Scope scope("random::bits", key.where);
  if (!is_unsigned(dtype)) fail("the dtype must be an unsigned integer, not {}", name_of(dtype));
  const Array pairs = blocks(key, shape);
  return dtype == uint64 ? pairs : astype(pairs >> 32 ^ pairs, dtype);
}

Array uniform(const Operand& key, const Shape& shape, const UniformOptions& options) {
  const Scope scope("random::uniform", key.where);
  const DType dtype = float_dtype(options.dtype);
  const Array low = astype(parameter(options.minval, shape), dtype);
  const Array high = astype(parameter(options.maxval, shape), dtype);
  Array unit = unit_uniform(key, shape, dtype);
  const auto is = [](const Array& x, double value) { return data_of(x).literal && x.item<double>() == value; };
  if (is(low, 0) && is(high, 1)) return unit;
  // The product of two float32 is exact in float64, so this rounds once, as JAX's fused multiply and add does.
  const DType exact = dtype == float32 ? float64 : dtype;
  return maximum(low, astype(astype(unit, exact) * astype(high - low, exact) + astype(low, exact), dtype));
}

Array normal(const Operand& key, const Shape& shape, std::optional<DType> dtype) {
  const Scope scope("random::normal", key.where);
  const double above_minus_one = finfo(float_dtype(dtype)).eps / 2 - 1;
  return std::numbers::sqrt2 * erfinv(unit_uniform(key, shape, float_dtype(dtype)) * 2 + above_minus_one);
}

Array truncated_normal(const Operand& key, const Operand& lower, const Operand& upper, const Shape& shape,
                       std::optional<DType> dtype) {
  const Scope scope("random::truncated_normal", key.where);
  const Array low = astype(lower, float_dtype(dtype));
  const Array high = astype(upper, float_dtype(dtype));
  const Array u = uniform(key, shape, {erf(low / std::numbers::sqrt2), erf(high / std::numbers::sqrt2), dtype});
  return clip(std::numbers::sqrt2 * erfinv(u), nextafter(stop_gradient(low), HUGE_VAL),
              nextafter(stop_gradient(high), -HUGE_VAL));
}

Array gumbel(const Operand& key, const Shape& shape, std::optional<DType> dtype) {
  const Scope scope("random::gumbel", key.where);
  return -log(-log(unit_uniform(key, shape, float_dtype(dtype)) + finfo(float_dtype(dtype)).tiny));
}

Array bernoulli(const Operand& key, const Operand& p, const std::optional<Shape>& shape) {
  const Scope scope("random::bernoulli", key.where);
  if (!is_floating(p.dtype())) fail("the probability must be a float, not {}", type_name(p));
  return unit_uniform(key, shape.value_or(p.shape()), p.dtype()) < parameter(p, shape.value_or(p.shape()));
}

Array randint(const Operand& key, const Shape& shape, const Operand& minval, const Operand& maxval,
              std::optional<DType> dtype) {
  const Scope scope("random::randint", key.where);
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

  // Two words make one number of twice the width, taken modulo the span. A span of 0 stands for the whole range.
  const auto modulo = [&](const Array& x) { return where(span == 0, x, fmod(x, span)); };
  const auto [first, second] = split<2>(key);
  const Array root = modulo(astype(std::uint64_t{1} << (bit_width(word) / 2), word));
  const Array offset =
      modulo(modulo(bits(first, shape, word)) * modulo(root * root) + modulo(bits(second, shape, word)));
  return low + astype(offset, result);
}

Array categorical(const Operand& key, const Operand& logits, const CategoricalOptions& options) {
  const Scope scope("random::categorical", key.where);
  const int64_t axis = normalize_axis(options.axis, logits.ndim());
  const Shape shape = options.shape.value_or(pick(logits.shape(), other_axes(logits.ndim(), Shape{axis})));
  const int64_t position = axis + std::ssize(shape) - (logits.ndim() - 1);
  if (position < axis) fail("the shape {} has too few axes for the logits {}", to_string(shape), type_name(logits));
  const Shape noise_shape = with_inserted(shape, position, logits.shape()[axis]);
  const Array scores = parameter(as_floating(logits), noise_shape);
  return argmax(gumbel(key, noise_shape, scores.dtype()) + scores, {.axis = position});
}

Array permutation(const Operand& key, const Operand& x, int64_t axis) {
  const Scope scope("random::permutation", key.where);
  if (x.ndim() == 0) require_integer_scalar(x, "the count");
  const int64_t size = x.ndim() == 0 ? x.item<int64_t>() : x.shape(axis);
  Array order = iota(index_dtype(size), size);
  // Sorting by 32 random bits leaves ties, so it is repeated until they are unlikely to have survived.
  const double rounds = std::ceil(3 * std::log(std::max<int64_t>(size, 1)) / std::log(UINT32_MAX));
  Array state = key;
  for (int round = 0; round < rounds; ++round) {
    const auto [next, drawn] = split<2>(state);
    order = order[argsort(bits(drawn, {size}))];
    state = next;
  }
  return x.ndim() == 0 ? order : take(x, order, {.axis = axis, .out_of_range = OutOfRange::clamp});
}

}  // namespace ramie::random
