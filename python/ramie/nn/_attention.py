"""Attention."""

from typing import Any, TypeVar

from ramie import _core
from ramie._core import Array
from ramie.nn._layers import Dropout, Linear
from ramie.nn._module import Module, Rng
from ramie.nn._parts import modules
from ramie.nn._variables import State
from ramie.typing import ArrayLike, Shape

M = TypeVar("M")


def dot_product_attention(
    query: ArrayLike,
    key: ArrayLike,
    value: ArrayLike,
    bias: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    *,
    scale: float | None = None,
    is_causal: bool = False,
    query_seq_lengths: ArrayLike | None = None,
    key_value_seq_lengths: ArrayLike | None = None,
    local_window_size: int | tuple[int, int] | None = None,
    implementation: str | None = None,
    return_residual: bool = False,
) -> Any:
    """softmax(Q K' * scale + bias) V, for operands of [..., length, heads, width].

    The keys and values may have fewer heads, each of which then serves a group of the queries'. The bias and the mask,
    which is true where a query may look, broadcast to [..., heads, queries, keys]. A window says how far back and
    ahead a query may look. Queries past their sequence's length give zeros. The residual is the logarithm of each
    softmax's denominator, as [..., length, heads].
    """

    def places(x: ArrayLike) -> Array:
        return _core.arange(0, _core.to_array(x).shape[-3], 1)

    def masked(allowed: Array) -> Array:
        return allowed if mask is None else _core.logical_and(mask, allowed)

    if local_window_size is not None:
        back, ahead = (local_window_size,) * 2 if isinstance(local_window_size, int) else local_window_size
        distance = places(key) - places(query)[:, None]
        mask = masked((distance >= -back) & (distance <= ahead))
    if key_value_seq_lengths is not None:
        mask = masked(places(key) < _core.expand_dims(key_value_seq_lengths, (-3, -2, -1)))
    mixed = _core.dot_product_attention(query, key, value, bias, mask, scale, is_causal)
    if query_seq_lengths is not None:
        mixed = _core.where((places(query) < _core.expand_dims(query_seq_lengths, -1))[..., None, None], mixed, 0)
    if not return_residual:
        return mixed
    q, k = _core.to_array(query), _core.to_array(key)
    scores = _core.einsum("...qhw,...khw->...hqk", [q, _core.repeat(k, q.shape[-2] // k.shape[-2], -2)])
    scores = scores * (q.shape[-1] ** -0.5 if scale is None else scale) + (0 if bias is None else bias)
    allowed = masked((places(key) <= places(query)[:, None]) | (not is_causal))
    return mixed, _core.stop_gradient(_core.swapaxes(_core.logsumexp(scores, -1, False, allowed), -1, -2))


def rotary(x: ArrayLike, positions: ArrayLike, base: float = 10000) -> Array:
    """Rotary positions for [..., length, heads, width], which pair each half of the width with the other."""
    return _core.rotary(x, positions, base)


class Cache(Module):
    """The keys and values so far. It is empty unless the layer is decoding."""

    keys: State = State(None, "cache")
    values: State = State(None, "cache")
    length: State = State(None, "cache")


class MultiHeadAttention(Module):
    """Attention over [..., length, width]. Fewer `kv_heads` give grouped queries, and a `rotary_base` rotary positions.

    `dropout` is of the attention weights. Other options are those of the four `Linear` layers.
    """

    query: Linear
    key: Linear
    value: Linear
    out: Linear
    dropout: Dropout
    cache: Cache
    _sizes: tuple[int, int, int]
    causal: bool
    rotary_base: float | None

    def __init__(
        self,
        width: int,
        heads: int,
        rng: Rng,
        *,
        kv_heads: int | None = None,
        head_width: int | None = None,
        causal: bool = False,
        rotary_base: float | None = None,
        dropout: float = 0,
        **linear: Any,
    ) -> None:
        groups, each = _core.attention_sizes(width, heads, kv_heads, head_width)
        self.query = Linear(width, heads * each, rng, **linear)
        self.key = Linear(width, groups * each, rng, **linear)
        self.value = Linear(width, groups * each, rng, **linear)
        self.out = Linear(heads * each, width, rng, **linear)
        self.dropout = Dropout(dropout, rng)
        self.cache = Cache()
        self._sizes = heads, groups, each
        self.causal = causal
        self.rotary_base = rotary_base

    def __call__(self, x: ArrayLike, context: ArrayLike | None = None, *, mask: ArrayLike | None = None) -> Array:
        """The keys and values are made of `context`, by default `x`. The mask is as for `dot_product_attention`."""
        source = x if context is None else context
        cached = [each for each in vars(self.cache).values() if each.value is not None]
        mixed, extended = _core.multi_head(
            self.query(x), self.key(source), self.value(source), mask, self.dropout.next_key(), self.dropout.rate,
            self._sizes, self.causal, self.rotary_base, cached,
        )  # fmt: skip
        for variable, value in zip(cached, extended, strict=True):
            variable.value = value
        return self.out(mixed)


def start_decoding(module: M, batch: Shape, capacity: int) -> M:
    """Gives each causal attention layer an empty cache, for inputs with these batch axes, and returns the module.

    A call then takes only the new positions, and going past the capacity is an error.
    """
    for layer in modules(module):
        if isinstance(layer, MultiHeadAttention) and layer.causal:
            layer.cache = Cache(
                *(State(x, "cache") for x in _core.empty_cache(layer._sizes, layer.key.weight, batch, capacity))
            )
    return module


def stop_decoding(module: M) -> M:
    """Empties the caches again."""
    for layer in modules(module):
        if isinstance(layer, MultiHeadAttention):
            layer.cache = Cache()
    return module
