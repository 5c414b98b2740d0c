"""With the same weights, each layer has Flax's values and gradients, and each loss Optax's."""

import jax
import numpy as np
import optax
import pytest
from flax import linen

import ramie
import ramie.numpy as rnp
from oracle import assert_same
from ramie import nn
from ramie.errors import Error

random = np.random.default_rng(0)


def normal(*shape):
    return random.normal(size=shape).astype(np.float32)


def same_names(w):
    return {name.replace("weight", "kernel"): x for name, x in w.items()}


def attention_weights(w):
    heads = {
        name: {"kernel": w[f"{name}.weight"].reshape(8, 2, 4), "bias": w[f"{name}.bias"].reshape(2, 4)}
        for name in ("query", "key", "value")
    }
    return heads | {"out": {"kernel": w["out.weight"].reshape(2, 4, 8), "bias": w["out.bias"]}}


def gates(w, names):
    parts = (jax.numpy.split(w[path], len(names), -1) for path in ("input.weight", "input.bias", "recurrent_weight"))
    return zip(names, *parts, strict=True)


def lstm_weights(w):
    pairs = ({f"i{g}": {"kernel": a}, f"h{g}": {"kernel": h, "bias": b}} for g, a, b, h in gates(w, "ifgo"))
    return {"cell": {name: x for pair in pairs for name, x in pair.items()}}


def gru_weights(w):
    pairs = ({f"i{g}": {"kernel": a, "bias": b}, f"h{g}": {"kernel": h}} for g, a, b, h in gates(w, "rzn"))
    cell = {name: x for pair in pairs for name, x in pair.items()}
    cell["hn"]["bias"] = w["recurrent_bias"]
    return {"cell": cell}


def mlp_weights(w):
    return {f"layers_{2 * i}": {"kernel": w[f"layers.{i}.weight"], "bias": w[f"layers.{i}.bias"]} for i in range(2)}


RNG = nn.Rng(0)
IMAGES, SEQUENCES = normal(2, 7, 6, 4), normal(2, 5, 8)
CONVOLUTIONS = [
    {},
    {"strides": 2, "padding": "VALID"},
    {"strides": (3, 1), "padding": [(1, 2), (0, 1)]},
    {"strides": (4, 2), "padding": "SAME"},
    {"strides": (4, 3), "padding": "VALID"},
]
# Ours, Flax's, an input, and Flax's parameters from ours.
LAYERS = [
    (nn.Linear(8, 3, RNG), linen.Dense(3), SEQUENCES, same_names),
    (nn.Linear(8, 3, RNG, use_bias=False), linen.Dense(3, use_bias=False), SEQUENCES[0, 0], same_names),
    (nn.Embedding(9, 3, RNG), linen.Embed(9, 3), np.array([[1, 8], [1, 0]]), lambda w: {"embedding": w["weight"]}),
    *((nn.Conv(4, 6, (3, 2), RNG, **how), linen.Conv(6, (3, 2), **how), IMAGES, same_names) for how in CONVOLUTIONS),
    (nn.Conv(4, 6, 3, RNG, dilation=2, groups=2), linen.Conv(6, 3, kernel_dilation=2, feature_group_count=2),
     IMAGES, same_names),
    *((nn.ConvTranspose(4, 3, (3, 2), RNG, **how), linen.ConvTranspose(3, (3, 2), **how), IMAGES, same_names)
      for how in CONVOLUTIONS),
    (nn.ConvTranspose(4, 3, 3, RNG, strides=2, dilation=2), linen.ConvTranspose(3, 3, 2, kernel_dilation=(2,)),
     IMAGES[0, 0], same_names),
    (nn.LayerNorm(8), linen.LayerNorm(), SEQUENCES, dict),
    (nn.LayerNorm(8, epsilon=0.1, use_bias=False), linen.LayerNorm(0.1, use_bias=False), SEQUENCES, dict),
    (nn.RMSNorm(8), linen.RMSNorm(), SEQUENCES, dict),
    (nn.GroupNorm(4, 2), linen.GroupNorm(2), IMAGES, dict),
    (nn.BatchNorm(4, momentum=0.9), linen.BatchNorm(False, momentum=0.9), IMAGES, dict),
    (nn.MultiHeadAttention(8, 2, RNG), linen.MultiHeadDotProductAttention(2), SEQUENCES, attention_weights),
    (nn.LSTM(8, 3, RNG), linen.RNN(linen.LSTMCell(3)), SEQUENCES, lstm_weights),
    (nn.GRU(8, 3, RNG), linen.RNN(linen.GRUCell(3)), SEQUENCES, gru_weights),
    (nn.MLP([8, 5, 2], RNG), linen.Sequential([linen.Dense(5), linen.relu, linen.Dense(2)]), SEQUENCES, mlp_weights),
]  # fmt: skip


@pytest.mark.parametrize(("ours", "theirs", "x", "rename"), LAYERS, ids=[type(case[0]).__name__ for case in LAYERS])
def test_a_layer_trains_as_flax_s_does_for_20_steps(ours, theirs, x, rename):
    ours = ramie.tree.map(lambda p, _: p + 0.2 * normal(*p.shape), ours, nn.split(ours, nn.Param)[0])
    weights = ramie.device_get(nn.arrays(ours, nn.Param))
    state = {name: tree for name, tree in theirs.init(jax.random.key(0), x).items() if name != "params"}
    target = normal(*theirs.apply({"params": rename(weights), **state}, x, mutable=True)[0].shape)

    def our_loss(layer):
        y = layer(x)
        y = y[1] if isinstance(y, tuple) else y
        return ((y - target) ** 2).mean(), y

    def their_loss(weights, state):
        y, state = theirs.apply({"params": rename(weights), **state}, x, mutable=list(state))
        return ((y - target) ** 2).mean(), (y, state)

    their_grad = jax.jit(jax.grad(their_loss, has_aux=True))
    for _ in range(20):
        grads, y = nn.grad(our_loss, has_aux=True)(ours)
        expected_grads, (expected, state) = their_grad(weights, state)
        assert_same((y, nn.arrays(grads)), (expected, expected_grads))
        ours = ramie.tree.map(lambda p, g: p - 0.05 * g, ours, grads)
        weights = jax.tree.map(lambda p, g: p - 0.05 * g, weights, expected_grads)
    if state:
        assert_same([ours.mean.value, ours.variance.value], list(state["batch_stats"].values()))
        expected = theirs.clone(use_running_average=True).apply({"params": weights, **state}, x)
        assert_same(nn.eval(ours)(x), expected)


@pytest.mark.parametrize("padding", ["SAME", "VALID", [(1, 0), (0, 1)]])
def test_pooling_is_flax_s(padding):
    for ours, theirs in ((nn.MaxPool, linen.max_pool), (nn.AvgPool, linen.avg_pool)):
        assert_same(ours((3, 2), (2, 1), padding)(IMAGES), theirs(jax.numpy.array(IMAGES), (3, 2), (2, 1), padding))


def test_dropout_is_flax_s_for_the_same_key():
    layer = nn.Dropout(0.3, nn.Rng(0))
    key = np.asarray(ramie.random.fold_in(layer.rng.key, 0))
    assert_same(layer(IMAGES), linen.Dropout(0.3, deterministic=False).apply({}, IMAGES, rng=key))
    assert not nn.Dropout(1, RNG)(IMAGES).any()
    with pytest.raises(Error, match="from 0 to 1"):
        nn.Dropout(1.5, RNG)


@pytest.mark.parametrize("groups", [1, 2, 4])
def test_dot_product_attention_is_jax_s(groups):
    q, k, v = normal(2, 5, 4, 3), normal(2, 5, groups, 3), normal(2, 5, groups, 3)
    mask = (normal(2, 1, 5, 5) > 0) | np.eye(5, dtype=bool)
    for how in ({}, {"is_causal": True, "scale": 0.3}, {"mask": mask, "bias": normal(1, 4, 5, 5)}):
        assert_same(nn.dot_product_attention(q, k, v, **how), jax.nn.dot_product_attention(q, k, v, **how))
    with pytest.raises(Error, match="must be bool"):
        nn.dot_product_attention(q, k, v, mask=mask * 1.0)


def test_masks_and_contexts_are_flax_s():
    layer, context, mask = nn.MultiHeadAttention(8, 2, RNG), normal(2, 3, 8), normal(2, 1, 5, 3) > 0
    params = {"params": attention_weights(ramie.device_get(nn.arrays(layer)))}
    theirs = linen.MultiHeadDotProductAttention(2)
    assert_same(layer(SEQUENCES, context, mask=mask), theirs.apply(params, SEQUENCES, context, mask=mask))
    layer.causal = True
    assert_same(layer(SEQUENCES), theirs.apply(params, SEQUENCES, mask=linen.make_causal_mask(SEQUENCES[..., 0])))


def test_rotary_positions_turn_pairs_as_complex_numbers():
    x, positions = normal(2, 5, 3, 4), np.arange(3, 8)
    turned = (x[..., :2] + 1j * x[..., 2:]) * np.exp(1j * positions[:, None, None] * 100 ** -np.array([0, 0.5]))
    assert_same(nn.rotary(x, positions, 100), np.concatenate([turned.real, turned.imag], -1).astype(np.float32))


def test_decoding_equals_the_whole_sequence():
    layers = nn.scan(nn.MultiHeadAttention, 2)(8, 4, RNG, kv_heads=2, causal=True, rotary_base=100)
    whole = np.asarray(layers(SEQUENCES))
    step = nn.jit(nn.start_decoding(layers, 2, 5))
    assert_same(rnp.concatenate([step(part) for part in np.split(SEQUENCES, [3, 4], 1)], 1), whole)
    with pytest.raises(Error, match="the cache has room for"):
        step(SEQUENCES[:, :1]).block_until_ready()
    assert_same(nn.stop_decoding(layers)(SEQUENCES), whole)


INITIALIZERS = sorted(
    set(nn.initializers.__all__) - {"Initializer", "constant", "variance_scaling", "delta_orthogonal"}
)


@pytest.mark.parametrize("name", INITIALIZERS)
@pytest.mark.parametrize("shape", [(3, 2, 5), (4, 7)])
def test_an_initialiser_gives_jax_s_numbers(name, shape):
    def draw(fw):
        init = getattr(fw.nn.initializers, name)
        return (init if name in ("zeros", "ones") else init())(fw.random.key(1), shape)

    assert_same(draw(ramie), draw(jax))


SCORES = 3 * normal(4, 5)
SHARES = np.asarray(jax.nn.softmax(normal(4, 5)))
LOSSES = {
    "squared_error": normal(4, 5),
    "l2_loss": normal(4, 5),
    "huber_loss": normal(4, 5),
    "hinge_loss": np.sign(normal(4, 5)),
    "cosine_distance": normal(4, 5),
    "sigmoid_binary_cross_entropy": SHARES,
    "softmax_cross_entropy": SHARES,
    "softmax_cross_entropy_with_integer_labels": np.array([0, 4, 2, 2]),
    "kl_divergence": SHARES * (SHARES > 0.1),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_is_optax_s(name):
    def both(fw, f):
        return f(SCORES, LOSSES[name]), fw.grad(lambda x: f(x, LOSSES[name]).sum())(SCORES)

    assert_same(both(ramie, getattr(nn, name)), both(jax, getattr(optax.losses, name)))
    with pytest.raises(Error, match=r"f32\[4,5\]"):
        getattr(nn, name)(SCORES, LOSSES[name][..., :1])


def test_what_is_out_of_range_gives_nan():
    assert rnp.isnan(nn.softmax_cross_entropy_with_integer_labels(SCORES, rnp.array([-1, 5, 0, 4]))).tolist() == [
        1,
        1,
        0,
        0,
    ]
    assert rnp.isnan(nn.Embedding(3, 2, RNG)(3)).all()
