"""Every exported function gives JAX's values, dtypes, gradients and batched values, eager and compiled."""

import functools
import inspect
import itertools
import re
import zlib
from pathlib import Path

import ml_dtypes
import numpy as onp
import pytest

from cases import CASES, ELEMENTWISE, UNTRACED
from numerics_cases import DERIVED, NUMERICS, NUMERICS_UNTRACED
from oracle import JAX, OPTIMIZED, RAMIE, agree, assert_same


def each_case(table):
    return [
        pytest.param(module, name, text, id=f"{module}.{name}")
        for module, entries in table.items()
        for names, text in entries.items()
        for name in names.split()
    ]


def lookup(fw, module, name):
    return functools.reduce(getattr, name.split("."), getattr(fw, module))


def sample(seed):
    """The float inputs, and the others."""
    rng = onp.random.default_rng(zlib.crc32(seed.encode()))
    shapes = {"x": (3, 4), "y": (3, 4), "z": (3, 4), "t": (2, 3, 4), "v": (4,)}
    floats = {name: rng.uniform(-2, 2, shape) for name, shape in shapes.items()} | {"p": rng.uniform(0.1, 0.9, (3, 4))}
    others = {name: rng.integers(-3, 6, (3, 4)) for name in "ij"}
    return floats, others | {"b": rng.random((3, 4)) < 0.5, "k": rng.integers(0, 2**32, 2, "uint32")}


def as_function(fw, module, name, text):
    names = {"f": lookup(fw, module, name), "np": fw.np, "lax": fw.lax, "onp": onp}

    def function(floats, others):
        given = names | floats | others
        return eval(
            text, given | {name: eval(how, given) for name, how in DERIVED.items() if re.search(rf"\b{name}\b", text)}
        )

    return function


def gradient_of(fw, f):
    def total(floats, others):
        results = [y for y in fw.top.tree.leaves(f(floats, others)) if y.dtype in (onp.float32, onp.complex64)]
        results = [y.real + 2 * y.imag if y.dtype == onp.complex64 else y for y in results]
        # Different weights for different elements. A NaN, from a fill or from outside a domain, adds nothing.
        weighted = (y.ravel() * onp.cos(onp.arange(y.size)) for y in results)
        return sum((fw.np.where(fw.np.isfinite(y), y, 0).sum() for y in weighted), 0.0)

    return fw.top.grad(total)


def check_under_transforms(module, name, text):
    inputs = sample(name)
    batch = JAX.top.tree.map(lambda *both: onp.stack(both), inputs, sample(name + " again"))

    def everything(fw):
        f = as_function(fw, module, name, text)
        return lambda one, many: (f(*one), gradient_of(fw, f)(*one), fw.top.vmap(f)(*many))

    # Unoptimised, XLA computes a bound of this one twice with two roundings, and its clip then stops the gradient.
    options = OPTIMIZED if name == "truncated_normal" else None
    expected = JAX.top.jit(everything(JAX), compiler_options=options)(inputs, batch)
    arrays = RAMIE.top.device_put((inputs, batch))
    assert_same(everything(RAMIE)(*arrays), expected)
    assert_same(RAMIE.top.jit(everything(RAMIE))(*arrays), expected)


@pytest.mark.parametrize(("module", "name", "text"), each_case(CASES) + each_case(NUMERICS))
def test_values_gradients_and_batches(module, name, text):
    check_under_transforms(module, name, text)


@pytest.mark.parametrize(("module", "name", "text"), each_case(UNTRACED) + each_case(NUMERICS_UNTRACED))
def test_untraced(module, name, text):
    agree(lambda fw: as_function(fw, module, name, text)(*fw.top.device_put(sample(name))))


DOMAINS = {
    "p": "sqrt rsqrt log log2 log10 log1p asin acos atanh arcsin arccos arctanh erf_inv erfinv "
    "lgamma gammaln logit entr pow power float_power",
    "p + 1": "acosh arccosh",
}


@pytest.mark.parametrize(("module", "name", "arity"), each_case(ELEMENTWISE))
def test_elementwise(module, name, arity):
    first = next((text for text, names in DOMAINS.items() if name in names.split()), "x")
    text = f"f({first})" if arity == 1 else f"f({first}, y)"
    if module == "np":  # Only there are operands promoted and broadcast.
        text += ", f(x[:0]), f(j + 4), f(0.5)" if arity == 1 else ", f(p, v), f(x[:0], 2), f(j + 4, 3), f(1.5, j + 4)"
    check_under_transforms(module, name, text)


@pytest.mark.parametrize("name", [name for name in RAMIE.top._core.PRIMITIVES if hasattr(JAX.lax, name)])
def test_every_primitive_is_in_lax(name):
    arity = sum(p.default is p.empty for p in inspect.signature(getattr(JAX.lax, name)).parameters.values())
    operands = [onp.float32([2, 3, 4]), onp.float32([0.4, 1.5, 7])]
    if name.startswith("bitwise"):
        operands = [each.astype(onp.int32) for each in operands]
    agree(lambda fw: getattr(fw.lax, name)(*operands[:arity]))


EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, onp.inf, -onp.inf, onp.nan]

# Ramie computes these by another formula than JAX, or like JAX leaves the sign of a tie open.
ZERO_OF_ANY_SIGN = (
    "maximum minimum max min relu relu6 hard_sigmoid hard_silu hard_swish celu heaviside entr floor_divide divmod "
    "remainder mod"
)
# At an infinity JAX gives NaN for these, and not the limit. test_accuracy.py and test_hard_cases.py have their values.
WRONG_AT_INFINITY = "sinc i0 floor_divide divmod gelu silu swish soft_sign mish hard_silu hard_swish"


@pytest.mark.parametrize(("module", "name", "arity"), each_case(ELEMENTWISE))
def test_elementwise_on_edge_values(module, name, arity):
    edges = [x for x in EDGES if not (onp.isinf(x) and name in WRONG_AT_INFINITY.split())]
    columns = onp.array(list(itertools.product(edges, repeat=arity))).T
    inputs = [columns.astype(dtype) for dtype in (onp.float32, ml_dtypes.bfloat16)]
    if name == "ndtr":  # JAX's takes no half types.
        del inputs[1]

    def on_all(fw):
        return lambda each: [lookup(fw, module, name)(*operands) for operands in each]

    expected = JAX.top.jit(on_all(JAX))(inputs)
    for ours in (on_all(RAMIE), RAMIE.top.jit(on_all(RAMIE))):
        assert_same(ours(inputs), expected, signed_zeros=name not in ZERO_OF_ANY_SIGN.split())


@pytest.mark.parametrize(
    "name",
    [
        "sum",
        "prod",
        "max",
        "min",
        "mean",
        "var",
        "argmax",
        "argmin",
        "cumsum",
        "cumprod",
        "sort",
        "argsort",
        "median",
        "nanmean",
        "nanmax",
    ],
)
def test_reductions_on_edge_values(name):
    rows = onp.array(list(itertools.product([0.0, -0.0, 2.0, onp.inf, -onp.inf, onp.nan], repeat=3)), onp.float32)
    expected = getattr(JAX.np, name)(rows, axis=-1)
    ours = functools.partial(getattr(RAMIE.np, name), axis=-1)
    assert_same((ours(rows), RAMIE.top.jit(ours)(rows)), (expected, expected))


# These are tested with the modules.
OTHER_ORACLES = ("meshes", "linalg", "special", "numerics", "samplers")
MODULE_NAMES = set(RAMIE.nn.__all__) - set(dir(JAX.nn)) | {"dot_product_attention"}


@pytest.mark.parametrize(
    "module", ["np", "np.linalg", "np.fft", "lax", "lax.linalg", "nn", "special", "random", "la", "stats"]
)
def test_every_exported_function_has_a_case_and_a_docstring(module):
    tables = (CASES, UNTRACED, ELEMENTWISE, NUMERICS, NUMERICS_UNTRACED)
    tested = {
        f"{owner}.{name}" for table in tables for owner in table for names in table[owner] for name in names.split()
    }
    # The collectives need a mesh, and the pinned JAX lacks the newest names.
    elsewhere = "".join(Path(__file__).with_name(f"test_{name}.py").read_text() for name in OTHER_ORACLES)
    owner = functools.reduce(getattr, module.split("."), RAMIE)
    functions = {
        name: value for name in owner.__all__ if callable(value := getattr(owner, name)) and not inspect.isclass(value)
    }
    tested |= {name.removeprefix("scipy.") for name in tested}
    assert [name for name, value in functions.items() if not value.__doc__] == []
    untested = [
        name for name in functions if f"{module}.{name}" not in tested and not re.search(rf"\b{name}\b", elsewhere)
    ]
    assert set(untested) - {"nn": MODULE_NAMES, "lax": {"pcast", "pvary"}}.get(module, set()) == set()


def test_promotion_follows_jax_for_every_pair():
    operands = [onp.ones(1, d) for d in ("?", "i1", "i2", "i4", "u1", "u2", "f2", ml_dtypes.bfloat16, "f4")] + [
        True,
        1,
        1.0,
    ]
    for a, b in itertools.product(operands, repeat=2):
        assert RAMIE.np.maximum(a, b).dtype == JAX.np.result_type(a, b), (a, b)


def test_random_numbers_are_jaxs_bit_for_bit_and_normals_to_2e_6():
    def draw(fw, key):
        n = (300_000,)
        return fw.random.uniform(key, n), fw.random.uniform(key, n, minval=-0.3, maxval=7.1), fw.random.normal(key, n)

    *exact, normal = JAX.top.jit(functools.partial(draw, JAX), compiler_options=OPTIMIZED)(JAX.random.key(5))
    key = RAMIE.random.key(5)
    for *our_exact, our_normal in (draw(RAMIE, key), RAMIE.top.jit(functools.partial(draw, RAMIE))(key)):
        onp.testing.assert_array_equal(our_exact, exact)
        onp.testing.assert_allclose(our_normal, normal, rtol=0, atol=2e-6)
