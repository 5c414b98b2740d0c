"""Quantised weights, buckets, the profile's account of a kernel, and the example that generates text."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import ramie
import ramie.numpy as jnp
from ramie import inference

GENERATE = runpy.run_path(Path(__file__).parents[2] / "examples" / "generate.py")
rng = np.random.default_rng(0)


@pytest.mark.parametrize(("bits", "group", "size"), [(8, None, 77), (8, 10, 10), (4, None, 32), (4, 500, 77)])
def test_a_quantised_weight_is_within_half_a_step_and_multiplies_as_it_dequantises(bits, group, size):
    w = (rng.normal(size=(77, 70)) * np.logspace(-6, 6, 70)).astype(np.float32)
    w[:, 3] = 0
    q = inference.quantize(w, bits, group)
    back = np.asarray(inference.dequantize(q))
    for first in range(0, 77, size):
        part = slice(first, first + size)
        assert (abs(back - w)[part] <= 0.5001 * abs(w[part]).max(0) / (2 ** (bits - 1) - 1)).all()
    for shape in [(77,), (1, 3, 77), (9, 77), (0, 77)]:
        x = rng.normal(size=shape).astype(np.float32)
        for product in (x @ q, ramie.jit(lambda a, b: a @ b)(x, q)):
            assert (abs(product - x.astype(float) @ back) <= 1e-6 * abs(x) @ abs(back)).all()


def test_a_weight_that_is_not_finite_spoils_its_column_visibly():
    q = inference.quantize(np.array([[1, np.nan, np.inf], [2, 1, 1]], np.float32))
    assert np.isfinite(jnp.ones(2) @ q).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: inference.quantize(jnp.ones(3)), "needs a matrix"),
        (lambda: inference.quantize(jnp.ones((4, 4)), 3), "8 or 4"),
        (lambda: inference.quantize(jnp.ones((4, 4)), 4, 3), "whole number of bytes"),
        (lambda: jnp.ones(5) @ inference.quantize(jnp.ones((4, 4))), "inner sizes differ"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake()


def test_lengths_are_padded_to_few_sizes():
    assert sorted({*map(inference.bucket_length, range(200))}) == [16, 24, 32, 48, 64, 96, 128, 192, 256]
    assert inference.pad_to_bucket(jnp.ones((17, 1)), 0, -1)[:, 0].tolist() == [1] * 17 + [-1] * 7


def test_the_profile_gives_a_kernels_shapes_line_and_work():
    f = ramie.jit(lambda a, b: a @ b)
    with ramie.profile() as profile:
        f(np.ones((20, 30), np.float32), np.ones((30, 32), np.float32))
    (launch,) = (each for each in profile.launches if "matmul" in each.ops)
    assert launch.shapes[:2] == ["f32[20,30]", "f32[30,32]"]
    assert launch.source.endswith(f"test_inference.py:{f.__wrapped__.__code__.co_firstlineno}")
    assert (launch.operations, launch.bytes) == (2 * 20 * 30 * 32, 4 * (20 * 30 + 30 * 32 + 20 * 32))
    assert launch.source in profile.summary()


@pytest.mark.parametrize("kind", ["float32", "int4"])
def test_decoding_with_a_cache_gives_the_logits_of_the_whole_text(tmp_path, kind):
    config = {"n_head": 2, "n_embd": 8, "n_layer": 1}
    matrices = {"attn.c_attn": (8, 24), "attn.c_proj": (8, 8), "mlp.c_fc": (8, 32), "mlp.c_proj": (32, 8)}
    shapes = {f"h.0.{name}": shape for name, shape in (matrices | {"ln_1": (8,), "ln_2": (8,)}).items()}
    shapes |= {"wte": (50, 8), "wpe": (32, 8), "ln_f": (8,)}
    arrays = {f"{name}.weight": rng.normal(size=shape) for name, shape in shapes.items()}
    arrays |= {f"{name}.bias": rng.normal(size=shape[-1]) for name, shape in shapes.items()}
    ramie.io.save(tmp_path / "model.safetensors", {name: x.astype(np.float32) for name, x in arrays.items()})
    weights, text = GENERATE["load"](tmp_path, kind), jnp.array([3, 1, 4, 1, 5, 9])
    advance, cache = GENERATE["advance"], GENERATE["empty_cache"]
    logits, own = advance(weights, cache(config, 16), inference.pad_to_bucket(text[:4]), 0, 4)
    for position in (4, 5):
        logits, own = advance(weights, own, text[position : position + 1], position, 1)
    np.testing.assert_allclose(logits, advance(weights, cache(config, 6), text, 0, 6)[0], rtol=1e-4, atol=1e-4)
