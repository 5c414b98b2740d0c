#include "ramie/nn/attention.h"

#include <cmath>

#include "core/ops/promotion.h"
#include "ramie/debug.h"

namespace ramie::detail {
namespace {

/// Whether each query, the first of which is at `start`, comes no earlier than each key.
Array causal_mask(const Array& start, int64_t queries, int64_t keys) {
  return start + iota(int32, queries, 1) >= iota(int32, keys);
}

Array both(const MaybeArray& mask, const Array& other) { return mask ? logical_and(*mask, other) : other; }

/// The shape with one axis, which counts from the end, cut in two.
Shape with_split(const Shape& shape, int64_t axis, int64_t first) {
  const int64_t at = std::ssize(shape) + axis;
  return with_inserted(with_entry(shape, at, shape[at] / first), at, first);
}

/// The shape with that axis and the next as one.
Shape with_merged(const Shape& shape, int64_t axis) {
  const int64_t at = std::ssize(shape) + axis;
  return joined({part(shape, 0, at), Shape{shape[at] * shape[at + 1]}, part(shape, at + 2)});
}

Array fitted(const Array& x, const Array& scores, const char* name) {
  if (Shape joint = scores.shape(); !broadcast_into(joint, x.shape()) || joint != scores.shape())
    fail("the {} {} does not broadcast to [..., heads, queries, keys] = {}", name, type_name(x),
         to_string(scores.shape()));
  return x;
}

Array attention(const Array& q, const Array& k, const Array& v, const nn::DotProductOptions& options,
                FunctionRef<Array(const Array&)> on_weights) {
  if (q.ndim() < 3 || k.ndim() != q.ndim() || v.ndim() != q.ndim() || k.shape(-1) != q.shape(-1) || k.shape(-2) == 0 ||
      q.shape(-2) % k.shape(-2) != 0 || part(k.shape(), 0, k.ndim() - 1) != part(v.shape(), 0, v.ndim() - 1)) {
    fail("the queries {}, keys {} and values {} do not agree as [..., length, heads, width]", type_name(q),
         type_name(k), type_name(v));
  }
  const int64_t groups = k.shape(-2);
  const WeakDType dtype = floating(common_dtype(std::array{q, k, v}));
  const auto wide = [&](const Array& x) { return widened(promote_to(x, dtype)); };
  Array scores = einsum("...qghd,...kgd->...ghqk", {reshape(wide(q), with_split(q.shape(), -2, groups)), wide(k)});
  scores = reshape(scores, with_merged(scores.shape(), -4)) * options.scale.value_or(1 / std::sqrt(q.shape(-1)));
  if (options.bias) scores += fitted(*options.bias, scores, "bias");
  MaybeArray mask = options.mask;
  if (mask && fitted(*mask, scores, "mask").dtype() != bool_)
    fail("the mask must be bool, and true where a query may look, not {}", type_name(*mask));
  if (options.is_causal) mask = both(mask, causal_mask(0, q.shape(-3), k.shape(-3)));
  // With a finite value, a query that may look nowhere gives no NaN.
  if (mask) scores = where(*mask, scores, -finfo(scores.dtype()).max / 2);
  const Array weights = narrowed(on_weights(nn::softmax(scores)), dtype);
  const Array mixed = einsum("...ghqk,...kgd->...qghd",
                             {reshape(weights, with_split(weights.shape(), -3, groups)), promote_to(v, dtype)});
  return reshape(mixed, with_merged(mixed.shape(), -3));
}

/// The cached array with `added` after its first `length` positions.
Array extended(const Array& cached, const Array& added, const Array& length) {
  if (added.ndim() != cached.ndim() ||
      part(added.shape(), 0, added.ndim() - 3) != part(cached.shape(), 0, cached.ndim() - 3))
    fail("the cache is {}, which was made for another batch than that of {}", type_name(cached), type_name(added));
  if (added.shape(-3) > cached.shape(-3))
    fail("{} positions do not fit in a cache of {}", added.shape(-3), cached.shape(-3));
  std::vector<Array> starts(cached.ndim(), 0);
  starts[cached.ndim() - 3] = length;
  return dynamic_update_slice(cached, astype(added, cached.dtype()), starts);
}

}  // namespace

AttentionSizes attention_sizes(int64_t width, int64_t heads, std::optional<int64_t> kv_heads,
                               std::optional<int64_t> head_width, SourceLocation where) {
  const Scope scope("MultiHeadAttention", where);
  if (heads < 1 || (!head_width && width % heads != 0))
    fail("a width of {} does not divide into {} heads", width, heads);
  if (kv_heads && (*kv_heads < 1 || heads % *kv_heads != 0))
    fail("{} heads do not divide into {} groups", heads, *kv_heads);
  return {heads, kv_heads.value_or(heads), head_width.value_or(width / heads)};
}

KeyValueCache empty_cache(const AttentionSizes& sizes, const Array& weight, const Shape& batch, int64_t capacity,
                          SourceLocation where) {
  const Scope scope("start_decoding", where);
  const Shape stack = part(weight.shape(), 0, weight.ndim() - 2);
  const Shape shape = joined({stack, batch, Shape{capacity, sizes.kv_heads, sizes.head_width}});
  return {zeros(shape, weight.dtype()), zeros(shape, weight.dtype()), zeros(stack, int32)};
}

Array multi_head(const Operand& queries, const AttentionInputs& inputs, const AttentionSizes& sizes,
                 KeyValueCache* cache) {
  const Scope scope("MultiHeadAttention", queries.where);
  if (queries.ndim() < 2 || inputs.keys.ndim() < 2) fail("needs inputs of [..., length, width]");
  Array q = reshape(queries, with_split(queries.shape(), -1, sizes.heads));
  Array k = reshape(inputs.keys, with_split(inputs.keys.shape(), -1, sizes.kv_heads));
  Array v = reshape(inputs.values, with_split(inputs.values.shape(), -1, sizes.kv_heads));
  const Array start = cache ? cache->length : 0;
  if (sizes.rotary_base) {
    for (Array* x : {&q, &k}) *x = nn::rotary(*x, start + iota(int32, x->shape(-3)), *sizes.rotary_base);
  }
  if (cache) {
    *cache = {extended(cache->keys, k, start), extended(cache->values, v, start), start + k.shape(-3)};
    debug::check({cache->length <= cache->keys.shape(-3), queries.where},
                 "the cache has room for {} positions, and this call needs {}", {cache->keys.shape(-3), cache->length});
    k = astype(cache->keys, k.dtype());
    v = astype(cache->values, v.dtype());
  }
  MaybeArray mask = inputs.mask;
  if (sizes.causal && (!mask || mask->dtype() == bool_))
    mask = both(mask, causal_mask(start, q.shape(-3), k.shape(-3)));
  const Array mixed = attention(q, k, v, {.mask = mask}, [&](const Array& weights) {
    return inputs.dropout_key ? dropout(weights, *inputs.dropout_key, inputs.dropout_rate) : weights;
  });
  return reshape(mixed, with_merged(mixed.shape(), -2));
}

}  // namespace ramie::detail

namespace ramie::nn {

using namespace detail;

Array dot_product_attention(const Operand& query, const Operand& key, const Operand& value,
                            const DotProductOptions& options) {
  const Scope scope("dot_product_attention", query.where);
  return attention(query, key, value, options, std::identity());
}

Array rotary(const Operand& x, const Operand& positions, double base) {
  const Scope scope("rotary", x.where);
  if (x.ndim() < 3 || x.shape(-1) % 2 != 0)
    fail("needs [..., length, heads, width] with an even width, not {}", type_name(x));
  const Array real = as_floating(x);
  const std::vector<Array> halves = ramie::split(widened(real), 2, -1);
  const int64_t half = x.shape(-1) / 2;
  const Array rates = exp(iota(halves[0].dtype(), half) * (-std::log(base) / half));
  const Array angles = expand_dims(astype(positions, rates.dtype()), {-2, -1}) * rates;
  const Array c = cos(angles);
  const Array s = sin(angles);
  return narrowed(concatenate({halves[0] * c - halves[1] * s, halves[1] * c + halves[0] * s}, -1), weak_dtype(real));
}

MultiHeadAttention::MultiHeadAttention(int64_t width, int64_t heads, Rng& rng, const AttentionOptions& options,
                                       SourceLocation where)
    : sizes(attention_sizes(width, heads, options.kv_heads, options.head_width, where)),
      query(width, heads * sizes.head_width, rng, options.linear, where),
      key(width, sizes.kv_heads * sizes.head_width, rng, options.linear, where),
      value(width, sizes.kv_heads * sizes.head_width, rng, options.linear, where),
      out(heads * sizes.head_width, width, rng, options.linear, where),
      dropout(options.dropout, rng, where) {
  sizes.causal = options.causal;
  sizes.rotary_base = options.rotary_base;
}

Array MultiHeadAttention::operator()(const Operand& x, const AttendTo& to) {
  const Scope scope("MultiHeadAttention", x.where);
  const Array source = to.context.value_or(x);
  KeyValueCache cached{cache.keys, cache.values, cache.length};
  const Array mixed = multi_head(query(x), {key(source), value(source), to.mask, dropout.next_key(), dropout.rate},
                                 sizes, cache.length.empty() ? nullptr : &cached);
  if (!cache.length.empty())
    std::tie(cache.keys, cache.values, cache.length) = std::tie(cached.keys, cached.values, cached.length);
  return out(mixed);
}

void MultiHeadAttention::start_decoding(const Shape& batch, int64_t capacity, SourceLocation where) {
  if (!sizes.causal) return;
  const KeyValueCache empty = empty_cache(sizes, key.weight, batch, capacity, where);
  cache = {State(empty.keys, "cache"), State(empty.values, "cache"), State(empty.length, "cache")};
}

}  // namespace ramie::nn
