"""Runs the same code on JAX and on Ramie, and compares the results."""

import importlib
from types import SimpleNamespace

import jax
import numpy as np

import ramie


def framework(top):
    modules = {
        name: importlib.import_module(f"{top.__name__}.{name}")
        for name in ("numpy", "lax", "nn", "random", "scipy.special", "scipy.linalg", "scipy.stats", "flatten_util")
    }
    return SimpleNamespace(
        top=top,
        np=modules["numpy"],
        special=modules["scipy.special"],
        la=modules["scipy.linalg"],
        stats=modules["scipy.stats"],
        lax=modules["lax"],
        nn=modules["nn"],
        random=modules["random"],
        scipy=importlib.import_module(f"{top.__name__}.scipy"),
    )


JAX = framework(jax)
RAMIE = framework(ramie)
TOLERANCES = {"float64": 1e-11, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}
TOLERANCES |= {"complex128": TOLERANCES["float64"], "complex64": TOLERANCES["float32"]}
# For the comparisons that depend on XLA's usual code, which conftest.py does without.
OPTIMIZED = {"xla_backend_optimization_level": 3, "xla_llvm_disable_expensive_passes": False}


def _plain(tree):
    """Each framework has named tuples of its own."""
    is_named = lambda x: isinstance(x, tuple) and hasattr(x, "_fields")  # noqa: E731
    return jax.tree.map(lambda x: _plain(x._asdict()) if is_named(x) else x, tree, is_leaf=is_named)


def assert_same(actual, expected, signed_zeros=False):
    """Equal trees, shapes and dtypes, and equal elements: floats to a few roundings, anything else exactly."""
    ours, our_tree = jax.tree.flatten(_plain(actual))
    theirs, their_tree = jax.tree.flatten(_plain(expected))
    assert our_tree == their_tree
    for got, want in zip(ours, theirs, strict=True):
        if not isinstance(want, jax.Array | np.ndarray):
            assert got == want
            continue
        assert isinstance(got, ramie.Array)
        if jax.dtypes.issubdtype(want.dtype, jax.dtypes.prng_key):
            assert ramie.numpy.issubdtype(got.dtype, ramie.dtypes.prng_key)
            got, want = ramie.random.key_data(got), jax.random.key_data(want)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        tolerance = TOLERANCES.get(want.dtype.name)
        if tolerance is None:
            np.testing.assert_array_equal(got, want)
            continue
        got, want = (np.asarray(each, complex if want.dtype.kind == "c" else float) for each in (got, want))
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)
        if signed_zeros:
            np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def agree(program):
    """Checks that `program(fw)` gives the same on both."""
    assert_same(program(RAMIE), program(JAX))
