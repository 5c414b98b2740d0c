"""Every backward op against its oracle, and the Python side of their calls."""

import inspect
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special

import ramie
import ramie.numpy as rnp
from backward_oracles import ORACLES, SHAPE
from ramie import Buffer, backward
from ramie.errors import Error

# Halves are rounded once, from float32.
TOLERANCES = {"float64": 1e-10, "float32": 2e-5, "bfloat16": 2**-8 + 2e-5}


def draw(rng, domain, shape, dtype):
    if domain in (bool, int):
        return rng.integers(0, 2 if domain is bool else 7, shape).astype(np.int32 if domain is int else bool)
    values = rng.uniform(*domain, shape).astype(dtype)
    # Few digits would put many values on the kinks, which are all at multiples of a half.
    return np.where(values * 2 % 1 == 0, values + np.asarray(1 / 32, dtype), values).astype(dtype)


def check(name, dtype, shapes, parameters, scalars=()):
    oracle, rng = ORACLES[name], np.random.default_rng(1)
    inputs = [draw(rng, domain, shape, dtype) for domain, shape in zip(oracle.domains, shapes, strict=False)]
    with jax.enable_x64():
        wide = [jnp.asarray(x, "float64" if x.dtype == dtype else None) for x in inputs]
        result, pullback = jax.vjp(lambda *xs: oracle.forward(*xs, *scalars, *parameters), *wide)
        grad = draw(rng, (-2, 2), result.shape, dtype)
        expected = [np.asarray(g) for g in pullback(jnp.asarray(grad, "float64")) if g.dtype == "float64"]

    operands = [rnp.asarray(x, x.dtype) for x in (grad, *inputs)]
    op = getattr(backward, f"{name}_bw")
    out = [Buffer(want.shape, dtype) for want in expected]
    for buffer in out:
        buffer.write(np.nan)
    with ramie.profile() as profile:
        returned = op(*operands, *scalars, *parameters, out=out)
    for got, buffer, fresh, want in zip(returned, out, op(*operands, *scalars, *parameters), expected, strict=True):
        assert got is buffer
        assert (fresh.dtype, fresh.shape) == (dtype, want.shape)
        np.testing.assert_array_equal(np.asarray(fresh), np.asarray(buffer))
        np.testing.assert_allclose(
            np.asarray(buffer, "float64"), want, rtol=TOLERANCES[dtype], atol=min(TOLERANCES[dtype], 2e-5)
        )
    return profile


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", ORACLES)
def test_an_op_agrees_with_its_oracle(name, dtype):
    oracle = ORACLES[name]
    for turn, parameters in enumerate(oracle.parameters):
        profile = check(name, dtype, oracle.shapes or [SHAPE] * 3, parameters)
        if oracle.elementwise:
            assert len(profile.launches) == 1
        if turn > 0 and oracle.elementwise and "gelu" not in name and name != "polygamma":
            assert (profile.traces, profile.compiles) == (0, 0)


MANY = [name for name, oracle in ORACLES.items() if len(oracle.domains) > 1 and oracle.elementwise]


@pytest.mark.parametrize("name", MANY)
def test_an_op_sums_over_what_is_broadcast_and_takes_a_number_last(name):
    parameters = ORACLES[name].parameters[-1]
    check(name, "float32", [(2, 1, 5), (4, 1), ()], parameters)
    check(name, "float32", [SHAPE] * (len(ORACLES[name].domains) - 1), parameters, scalars=(1.7,))


def test_the_header_the_table_and_the_oracles_list_the_same_ops():
    header = (Path(__file__).parents[2] / "include" / "ramie" / "backward.h").read_text()
    declared = {}
    for form, name, more, variable in re.findall(r'detail::(\w+)<"(\w+)"(.*?)>\s+(\w+);', header):
        assert name == variable
        needed = {"Unary": 1, "Binary": 2, "Ternary": 3}.get(form, more.count(","))
        declared[name] = (needed, needed if form == "BackwardForm" else needed + more.count(","))
    table = {}
    for name in set(backward.__all__) - {"of"}:
        slots = list(inspect.signature(getattr(backward, name)).parameters.values())[1:-3]
        table[name] = (sum(slot.default is slot.empty for slot in slots), len(slots))
    assert declared == table
    assert set(table) == {f"{name}_bw" for name in [*ORACLES, "real", "imag", "angle", "conj", "polar"]}


@pytest.mark.parametrize(
    ("name", "forward", "parameters"),
    [
        ("abs", rnp.abs, ()),
        ("relu", ramie.nn.relu, ()),
        ("relu6", ramie.nn.relu6, ()),
        ("leaky_relu", ramie.nn.leaky_relu, ()),
        ("elu", ramie.nn.elu, (2.0,)),
        ("selu", ramie.nn.selu, ()),
        ("hardtanh", ramie.nn.hard_tanh, ()),
        ("hardsigmoid", ramie.nn.hard_sigmoid, ()),
        ("hardswish", ramie.nn.hard_swish, ()),
        ("clip", rnp.clip, (-1.0, 3.0)),
        ("max", rnp.maximum, (1.0,)),
    ],
)
def test_at_a_kink_an_op_agrees_with_grad(name, forward, parameters):
    x = rnp.array([-3.0, -1, 0, 1, 3, 6])
    (got,) = getattr(backward, f"{name}_bw")(1.0, x, *parameters)
    np.testing.assert_allclose(got, ramie.grad(lambda a: forward(a, *parameters).sum())(x), rtol=1e-6)


def test_arguments_go_by_position_or_by_name():
    x = np.array([-1, 2], np.float32)
    out = Buffer(2, "float32")
    assert backward.leaky_relu_bw(x, x, negative_slope=3, out=out)[0] is out
    assert out.tolist() == [-3, 2]
    first, second = backward.subalpha_bw(x, x, x, 2, [False, True], None, 1)
    assert (first, second.tolist()) == (None, [2, -4])
    with pytest.raises(TypeError, match=r"pow_bw\(grad, x, exponent, .*missing a required argument: 'exponent'"):
        backward.pow_bw(x, x)
    with pytest.raises(TypeError, match="unexpected keyword argument 'beta'"):
        backward.elu_bw(x, x, beta=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"required": []}, "required is empty"),
        ({"required": [False]}, "all false"),
        ({"out": [np.zeros(2)]}, "must be a Buffer or None"),
        ({"queue_id": 5}, "there is no queue 5"),
        ({"approximate": "erf"}, "'exact' or 'tanh'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(Error, match=message):
        backward.gelu_bw(1.0, rnp.ones(2), **options)


def test_of_traces_floats_and_keeps_other_arguments_static():
    op = backward.of(lambda x, ids, scale, *, axis: scale * rnp.sum(x[ids] ** 2, axis))
    x, ids = rnp.array([[1.0, 2], [3, 4]]), np.array([1, 1])
    grad = np.array([1, 10], np.float32)
    with ramie.profile() as profile:
        results = [op(grad, x, ids, scale, axis=axis) for scale, axis in [(1.0, 0), (2.0, 0), (1.0, 1)]]
    assert [dx.tolist()[1] for (dx,) in results] == [[12, 160], [24, 320], [66, 88]]
    assert profile.traces == 2
    with pytest.raises(Error, match="pass arrays one by one"):
        op(grad, [x], ids, 1.0, axis=0)


def test_derivatives_at_the_ends_of_the_range():
    assert backward.logit_bw(1.0, rnp.array([0.0, 1.0]))[0].tolist() == [np.inf, np.inf]
    np.testing.assert_allclose(backward.i0_bw(1.0, rnp.array([-90.0, 90.0]))[0], scipy.special.i1([-90, 90]), rtol=1e-5)


def test_a_numpy_scalar_is_a_number():
    (gradient,) = backward.mul_bw(np.float32(3), rnp.ones(2), np.float32(2))
    assert gradient.tolist() == [6, 6]
