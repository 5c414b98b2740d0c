"""Callbacks, handles and the search for NaNs."""

import copy
import inspect

import ml_dtypes
import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import agree


@pytest.mark.parametrize("method", ["sequential", "expand_dims", "broadcast_all"])
def test_a_callback_gives_what_jaxs_does_under_jit_vmap_scan_and_a_custom_derivative(method):
    def program(fw):
        @fw.top.custom_jvp
        def scaled_sine(x, scale):
            like = {"y": x, "n": fw.top.ShapeDtypeStruct(x.shape, "int32")}

            def on_host(own, *, by):
                y = np.float64(np.sin(own) * by)
                return {"y": y, "n": np.int64(y > 0)}

            out = fw.top.pure_callback(on_host, like, x, by=scale, vmap_method=method)
            return out["y"] + out["n"]

        scaled_sine.defjvp(lambda p, t: (scaled_sine(*p), fw.np.cos(p[0]) * p[1] * t[0]))

        def total(x, scale):
            return fw.lax.scan(lambda c, _: (scaled_sine(c, scale), c), x, None, 3)[1].sum()

        batched = fw.top.vmap(fw.top.value_and_grad(total), (0, None))
        x, scale = fw.np.linspace(-2, 2, 12).reshape(3, 4), fw.np.arange(1.0, 5)
        return fw.top.jit(batched)(x, scale), batched(x, scale)

    agree(program)


def test_an_exception_in_a_callback_reaches_the_caller():
    def picky(x):
        raise KeyError(float(x))

    for queue in (0, 1):
        with ramie.queue(queue), pytest.raises(KeyError, match="3"):
            ramie.jit(lambda x: ramie.pure_callback(picky, x, x + 1))(rnp.array(2.0))
    with pytest.raises(ValueError, match=r"f32\[2\]"):
        ramie.pure_callback(lambda: np.zeros(2), rnp.zeros(3))
    with pytest.raises(ValueError, match="has no derivative"):
        ramie.grad(lambda x: ramie.pure_callback(np.sin, x, x))(rnp.array(1.0))


def test_a_callback_keeps_64_bits_that_were_declared_and_may_use_ramie():
    x = rnp.array([1 + 1e-12], "float64")
    with ramie.queue(1):
        assert np.asarray(ramie.pure_callback(lambda own: own * float(rnp.sum(rnp.ones(2))), x, x)) == 2 + 2e-12


def test_a_handle_reads_and_writes_numpys_memory():
    step = ramie.jit(lambda state, n, gain: {"x": state["x"][::-1] * gain * n, "h": state["h"] + 1}, static_argnums=1)
    state = {"x": np.arange(3, dtype="float32"), "h": np.zeros((), ml_dtypes.bfloat16)}
    handle = step.compile(state, 2, ramie.ShapeDtypeStruct((), "float32"))
    with ramie.profile() as profile:
        assert handle(state, 1.5, out=state) is state
        fresh = copy.copy(handle)(state, 1)
    assert (profile.traces, profile.compiles, profile.allocations) == (0, 0, 0)
    assert (state["x"].tolist(), fresh["x"].tolist(), fresh["h"]) == ([6, 3, 0], [0, 6, 12], 2)
    with pytest.raises(ValueError, match=r"must be f32\[3\], not f64\[3\]"):
        handle({**state, "x": np.zeros(3)}, 1.0)
    assert handle({**state, "x": np.ones(3, ">f4")}, 1.0)["x"].tolist() == [2, 2, 2]
    with pytest.raises(ValueError, match="byte order"):
        handle(state, 1.0, out={**state, "x": np.zeros(3, ">f4")})
    with pytest.raises(ValueError, match="writable and contiguous"):
        handle(state, 1.0, out={**state, "x": np.zeros(6, "float32")[::2]})


def test_a_handle_takes_only_exact_arrays_as_they_lie():
    x = np.arange(6, dtype="float32").reshape(2, 3)
    handle = ramie.jit(lambda x: 2 * x).compile(x)
    for same in x, np.asfortranarray(x), x.astype(">f4"), np.repeat(x, 2, 1)[:, ::2], ramie.device_put(x):
        np.testing.assert_array_equal(handle(same), 2 * x)
    frozen = np.zeros_like(x)
    frozen.flags.writeable = False
    for out in frozen, ramie.device_put(frozen), np.zeros((3, 2), "float32"), np.zeros((2, 3), "int32"):
        with pytest.raises(ValueError, match=r"out needs|must be f32"):
            handle(x, out=out)


def test_debug_nans_names_the_line():
    f, line = ramie.jit(lambda x: rnp.cos(rnp.log(x - 2))), inspect.currentframe().f_lineno
    ramie.config.update("jax_debug_nans", True)
    try:
        f(3.0)
        with pytest.raises(FloatingPointError, match=f"test_own_code.py:{line}: log"):
            f(1.0)
    finally:
        ramie.config.update("jax_debug_nans", False)
