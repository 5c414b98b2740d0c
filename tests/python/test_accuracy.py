"""Each function and its derivative against NumPy's and SciPy's float64, over its whole range. JAX is no oracle here."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo
from scipy import special as sp

import ramie
import ramie.numpy as rnp
from ramie import lax, nn
from ramie.scipy import special

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = [np.float32, np.float16, bfloat16]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
# In units of the last place. A derivative is a few operations, each rounded in the argument's dtype.
VALUE_ULPS, SLOPE_ULPS = 4, 8
ROOT_PI = np.sqrt(np.pi)
SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def flat(x):
    return np.zeros_like(x)


def bell(x):
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def softplus(x):
    return np.logaddexp(x, 0)


def sech(x):
    return 1 / np.cosh(x)


def gelu_argument(x):
    return np.sqrt(8 / np.pi) * (x + 0.044715 * x**3)


def gelu_slope(x):
    u = gelu_argument(x)
    return sp.expit(u) + x * sp.expit(u) * sp.expit(-u) * np.sqrt(8 / np.pi) * (1 + 3 * 0.044715 * x * x)


def sinc(x):
    whole = np.round(x)
    return np.where(x == 0, 1, (1 - 2 * (whole % 2)) * np.sin(np.pi * (x - whole)) / (np.pi * x))


def sinc_slope(x):
    series = -(np.pi**2) * x / 3 * (1 - (np.pi * x) ** 2 / 10)
    return np.where(abs(x) < 1e-3, series, (np.cos(np.pi * (x % 2)) - sinc(x)) / x)


def off_poles(f):
    return lambda x: np.where((x <= 0) & (x == np.round(x)), np.nan, f(x))


@off_poles
def trigamma(x):
    return np.where(
        x > 0, sp.zeta(2, abs(x)), (np.pi / np.sin(np.pi * (x - np.round(x)))) ** 2 - sp.zeta(2, 1 + abs(x))
    )


def vanishing(f):
    """With its limit at minus infinity."""
    return lambda x: np.where(x == -np.inf, 0, f(x))


# The function, its value and its slope. These are right to a few units of their own last place.
UNARY = {
    "abs": (rnp.abs, np.abs, np.sign),
    "negative": (rnp.negative, np.negative, lambda x: flat(x) - 1),
    "sign": (rnp.sign, lambda x: np.where(x == 0, x, np.sign(x)), flat),
    "floor": (rnp.floor, np.floor, flat),
    "ceil": (rnp.ceil, np.ceil, flat),
    "trunc": (rnp.trunc, np.trunc, flat),
    "round": (rnp.round, np.round, flat),
    "square": (rnp.square, np.square, lambda x: 2 * x),
    "reciprocal": (rnp.reciprocal, np.reciprocal, lambda x: -1 / x**2),
    "sqrt": (rnp.sqrt, np.sqrt, lambda x: 0.5 / np.sqrt(x)),
    "rsqrt": (lax.rsqrt, lambda x: 1 / np.sqrt(x), lambda x: -0.5 * x**-1.5),
    "cbrt": (rnp.cbrt, np.cbrt, lambda x: np.cbrt(x) ** -2 / 3),
    "exp": (rnp.exp, np.exp, np.exp),
    "exp2": (rnp.exp2, np.exp2, lambda x: np.exp2(x) * np.log(2)),
    "expm1": (rnp.expm1, np.expm1, np.exp),
    "log": (rnp.log, np.log, np.reciprocal),
    "log2": (rnp.log2, np.log2, lambda x: 1 / (x * np.log(2))),
    "log10": (rnp.log10, np.log10, lambda x: 1 / (x * np.log(10))),
    "log1p": (rnp.log1p, np.log1p, lambda x: 1 / (1 + x)),
    "sin": (rnp.sin, np.sin, np.cos),
    "cos": (rnp.cos, np.cos, lambda x: -np.sin(x)),
    "tan": (rnp.tan, np.tan, lambda x: np.cos(x) ** -2),
    "asin": (rnp.asin, np.arcsin, lambda x: (1 - x * x) ** -0.5),
    "acos": (rnp.acos, np.arccos, lambda x: -((1 - x * x) ** -0.5)),
    "atan": (rnp.atan, np.arctan, lambda x: 1 / (1 + x * x)),
    "sinh": (rnp.sinh, np.sinh, np.cosh),
    "cosh": (rnp.cosh, np.cosh, np.sinh),
    "asinh": (rnp.asinh, np.arcsinh, lambda x: (x * x + 1) ** -0.5),
    "acosh": (rnp.acosh, np.arccosh, lambda x: (x * x - 1) ** -0.5),
    "atanh": (rnp.atanh, np.arctanh, lambda x: 1 / (1 - x * x)),
    "deg2rad": (rnp.deg2rad, np.deg2rad, lambda x: flat(x) + np.pi / 180),
    "rad2deg": (rnp.rad2deg, np.rad2deg, lambda x: flat(x) + 180 / np.pi),
    "sinc": (rnp.sinc, lambda x: np.where(np.isinf(x), 0, sinc(x)), sinc_slope),
    "log_sigmoid": (nn.log_sigmoid, sp.log_expit, lambda x: sp.expit(-x)),
    "softplus": (nn.softplus, softplus, sp.expit),
    "soft_sign": (nn.soft_sign, lambda x: np.sign(x) / (1 + 1 / abs(x)), lambda x: (1 + abs(x)) ** -2),
    "relu": (nn.relu, lambda x: np.maximum(x, 0), lambda x: 1.0 * (x > 0)),
    "leaky_relu": (nn.leaky_relu, lambda x: np.where(x >= 0, x, x / 100), lambda x: np.where(x >= 0, 1, 0.01)),
    "elu": (nn.elu, lambda x: np.where(x > 0, x, np.expm1(x)), lambda x: np.exp(np.minimum(x, 0))),
    "celu": (nn.celu, lambda x: np.where(x > 0, x, np.expm1(x)), lambda x: np.exp(np.minimum(x, 0))),
    "selu": (
        nn.selu,
        lambda x: SELU_SCALE * np.where(x > 0, x, SELU_ALPHA * np.expm1(x)),
        lambda x: SELU_SCALE * np.where(x > 0, 1, SELU_ALPHA * np.exp(x)),
    ),
    "relu6": (nn.relu6, lambda x: np.clip(x, 0, 6), lambda x: 1.0 * ((x > 0) & (x < 6))),
    "hard_tanh": (nn.hard_tanh, lambda x: np.clip(x, -1, 1), lambda x: 1.0 * (abs(x) <= 1)),
}  # fmt: skip

# These are right for an argument that is off by a few units, which is all that a zero or a steep tail allows.
CONDITIONED = {
    "erf": (special.erf, sp.erf, lambda x: 2 / ROOT_PI * np.exp(-x * x)),
    "erfc": (special.erfc, sp.erfc, lambda x: -2 / ROOT_PI * np.exp(-x * x)),
    "erfinv": (special.erfinv, sp.erfinv, lambda x: ROOT_PI / 2 * np.exp(sp.erfinv(x) ** 2)),
    "ndtr": (special.ndtr, sp.ndtr, bell),
    "logit": (special.logit, sp.logit, lambda x: 1 / (x * (1 - x))),
    "gammaln": (special.gammaln, lambda x: np.where(np.isinf(x), np.inf, sp.gammaln(x)), sp.digamma),
    "digamma": (special.digamma, off_poles(sp.digamma), trigamma),
    "hard_sigmoid": (nn.hard_sigmoid, lambda x: np.clip(x + 3, 0, 6) / 6, lambda x: (abs(x) < 3) / 6),
    "hard_silu": (
        nn.hard_silu,
        vanishing(lambda x: x * np.clip(x + 3, 0, 6) / 6),
        lambda x: np.where(abs(x) < 3, x / 3 + 0.5, x > 0),
    ),
    "entr": (special.entr, sp.entr, lambda x: -np.log(x) - 1),
    "i0": (special.i0, lambda x: np.where(np.isinf(x), np.inf, sp.i0(x)), sp.i1),
}

# These slopes come from the value, as users expect of their speed, so where it nears 1 their error is absolute.
SATURATING = {
    "tanh": (rnp.tanh, np.tanh, lambda x: sech(x) ** 2),
    "sigmoid": (nn.sigmoid, sp.expit, lambda x: sp.expit(x) * sp.expit(-x)),
    "silu": (nn.silu, vanishing(lambda x: x * sp.expit(x)), lambda x: sp.expit(x) * (1 + x * sp.expit(-x))),
    "gelu": (nn.gelu, vanishing(lambda x: x * sp.expit(gelu_argument(x))), gelu_slope),
    "erf gelu": (lambda x: nn.gelu(x, False), vanishing(lambda x: x * sp.ndtr(x)), lambda x: sp.ndtr(x) + x * bell(x)),
    "mish": (
        nn.mish,
        vanishing(lambda x: x * np.tanh(softplus(x))),
        lambda x: np.tanh(softplus(x)) + x * sech(softplus(x)) ** 2 * sp.expit(x),
    ),
}  # fmt: skip

# The function, its value and its slope by the first argument.
BINARY = {
    "add": (rnp.add, np.add, lambda x, y: flat(x) + 1),
    "subtract": (rnp.subtract, np.subtract, lambda x, y: flat(x) + 1),
    "multiply": (rnp.multiply, np.multiply, lambda x, y: y),
    "divide": (rnp.divide, np.divide, lambda x, y: 1 / y),
    "divide into": (lambda x, y: y / x, lambda x, y: y / x, lambda x, y: -y / x / x),
    "pow": (rnp.pow, np.power, None),
    "atan2": (rnp.atan2, np.arctan2, lambda x, y: y / (x * x + y * y)),
    "hypot": (rnp.hypot, np.hypot, lambda x, y: x / np.hypot(x, y)),
    "logaddexp": (rnp.logaddexp, np.logaddexp, lambda x, y: sp.expit(x - y)),
    "maximum": (rnp.maximum, np.maximum, lambda x, y: (np.sign(x - y) + 1) / 2),
    "minimum": (rnp.minimum, np.minimum, lambda x, y: (np.sign(y - x) + 1) / 2),
    "fmod": (rnp.fmod, np.fmod, None),
    "remainder": (rnp.remainder, np.remainder, None),
    "copysign": (rnp.copysign, np.copysign, None),
    "xlogy": (special.xlogy, sp.xlogy, lambda x, y: np.where(x == 0, np.nan, np.log(y))),
    "xlog1py": (special.xlog1py, sp.xlog1py, lambda x, y: np.where(x == 0, np.nan, np.log1p(y))),
    "heaviside": (rnp.heaviside, np.heaviside, None),
}

ON_INTEGERS = "add subtract multiply floor_divide remainder maximum minimum less equal bitwise_and bitwise_xor"


def values_of(dtype, count):
    """The special ones, and others of every size and near 1."""
    limits = finfo(dtype)
    least, most = float(limits.tiny), float(limits.max)
    sizes = [0, 0.5, 1, 2, 3, least, most, np.inf, *np.geomspace(least, most / 2, count)]
    sizes += [
        *np.linspace(0.01, 30, count),
        *(1 + np.outer([-1, 1], np.geomspace(limits.eps, 0.5, count // 10)).ravel()),
    ]
    return np.array([np.nan, *sizes, *np.negative(sizes)]).astype(dtype)


def assert_within(got, wanted, error, dtype, arguments, judged=True):
    """`error` is absolute. Below the least normal number a result may be flushed to zero."""
    assert got.dtype == dtype
    got = np.asarray(got).astype(float)
    error = np.nan_to_num(error, posinf=np.inf) + float(finfo(dtype).tiny)
    most = float(finfo(dtype).max)
    is_close = (abs(got - wanted) <= error) | (np.isinf(got) & (np.sign(got) * wanted + error >= most))
    is_right = np.where(np.isfinite(wanted), is_close, (got == wanted) | (np.isnan(got) & np.isnan(wanted)))
    wrong = np.flatnonzero(judged & ~is_right)
    assert not len(wrong), [
        (*(float(x[i]) for x in arguments), got[i], wanted[i]) for i in wrong[:: len(wrong) // 5 + 1]
    ]


def both_ways(f, *arguments):
    return f(*map(rnp.asarray, arguments)), ramie.jit(f)(*arguments)


def spread(f, x, eps):
    """How far rounding the argument moves the result."""
    return np.fmax(abs(f(x * (1 + eps)) - f(x)), abs(f(x * (1 - eps)) - f(x)))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", UNARY | CONDITIONED | SATURATING)
def test_functions_of_one_argument(name, dtype):
    f, value, slope = (UNARY | CONDITIONED | SATURATING)[name]
    given = values_of(dtype, 300)
    x, eps = given.astype(float), float(finfo(dtype).eps)
    value_error, slope_error = eps * abs(value(x)), eps * abs(slope(x))
    if name not in UNARY:
        value_error, slope_error = value_error + spread(value, x, eps), slope_error + spread(slope, x, eps)
    if name in SATURATING:
        slope_error += eps
    is_smooth = np.isfinite(x) & (abs(value(x)) < float(finfo(dtype).max)) & np.isfinite(slope(x)) & (x != 0)
    for got, slopes in both_ways(lambda own: (f(own), ramie.grad(lambda a: f(a).sum())(own)), given):
        assert_within(got, value(x), VALUE_ULPS * value_error, dtype, [x])
        assert_within(slopes, slope(x), SLOPE_ULPS * slope_error, dtype, [x], is_smooth)
        if name in UNARY and name not in ("relu", "relu6", "leaky_relu", "elu", "celu", "selu", "soft_sign"):
            zeros = (x == 0) & (value(x) == 0)
            np.testing.assert_array_equal(np.signbit(np.asarray(got, float))[zeros], np.signbit(value(x))[zeros])
    assert f(rnp.zeros((2, 0), dtype)).shape == (2, 0)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_arguments(name, dtype):
    f, value, slope = BINARY[name]
    given = [each.ravel() for each in np.meshgrid(values_of(dtype, 20), values_of(dtype, 23))]
    (x, y), eps = (each.astype(float) for each in given), float(finfo(dtype).eps)
    error = eps * abs(value(x, y)) + (eps * (name == "logaddexp"))  # It has zeros where its terms do not.
    for got, slopes in both_ways(lambda a, b: (f(a, b), ramie.grad(lambda own: f(own, b).sum())(a)), *given):
        assert_within(got, value(x, y), VALUE_ULPS * error, dtype, [x, y])
        if slope:
            is_smooth = np.isfinite([x, y, slope(x, y)]).all(0) & (abs(value(x, y)) < float(finfo(dtype).max))
            slope_error = eps * abs(slope(x, y)) + spread(lambda own: slope(own, y), x, eps) * (name == "logaddexp")
            assert_within(slopes, slope(x, y), SLOPE_ULPS * slope_error, dtype, [x, y], is_smooth)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_to_their_ends(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    ends = np.array([least, least + 1, max(least, -7), max(least, -1), 1, 2, 7, most // 2, most - 1, most], dtype)
    x, y = np.meshgrid(np.append(ends, dtype(0)), ends[ends != 0])

    def results(xp, a, b):
        unary = [xp.abs(a), xp.negative(a), xp.sign(a), xp.square(a), xp.sort(a), xp.max(a), xp.sum(a, dtype=dtype)]
        return [getattr(xp, name)(a, b) for name in ON_INTEGERS.split()] + unary

    given = rnp.asarray(x, dtype), rnp.asarray(y, dtype)
    for got in (results(rnp, *given), ramie.jit(lambda a, b: results(rnp, a, b))(*given)):
        for own, wanted in zip(got, results(np, x, y), strict=True):
            np.testing.assert_array_equal(np.asarray(own), wanted, strict=True)
    np.testing.assert_allclose(rnp.mean(given[0], 0), x.astype(float).mean(0), rtol=1e-6)


@pytest.mark.parametrize("dtype", FLOATS)
def test_reductions_of_every_size(dtype):
    limits = finfo(dtype)
    scales = np.array([1, float(limits.tiny) * 1e3, float(limits.max) / 200])
    given = (np.random.default_rng(0).uniform(1, 3, (3, 50)) * scales[:, None]).astype(dtype)
    given = np.concatenate([given, np.where(np.arange(50) == 7, np.array([[np.nan], [np.inf]]), 1).astype(dtype)])
    x = given.astype(float)
    table = [(getattr(rnp, name), getattr(np, name)) for name in ("sum", "max", "min", "mean", "std", "cumsum", "sort")]
    table += [(rnp.linalg.norm, np.linalg.norm), (special.logsumexp, sp.logsumexp)]
    for got in both_ways(lambda own: [f(own, axis=1).ravel() for f, _ in table], given):
        for own, (_, reference) in zip(got, table, strict=True):
            wanted = reference(x, axis=1).ravel()
            assert_within(own, wanted, 2 * VALUE_ULPS * float(limits.eps) * abs(wanted), dtype, [wanted])
    empty = rnp.zeros((2, 0), dtype)
    identities = [f(empty, axis=1).tolist() for f in (rnp.sum, rnp.prod, rnp.linalg.norm, special.logsumexp)]
    assert identities == [[0, 0], [1, 1], [0, 0], [-np.inf] * 2]


def standardized(x, epsilon):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + epsilon)


def symmetric(x):
    """And positive definite, given the heavy diagonal of the arguments."""
    return x / 2 + x.T / 2


def in_both(f):
    return lambda x: f(rnp, x), lambda x: f(np, x)


# Functions of a square matrix, and their references.
OF_MATRICES = {
    "mean": in_both(lambda xp, x: xp.mean(x, 1)),
    "masked mean": in_both(lambda xp, x: xp.mean(x, 1, where=np.arange(len(x)) > 0)),
    "nanmean": in_both(lambda xp, x: xp.nanmean(x, 1)),
    "average": in_both(lambda xp, x: xp.average(x, 1, np.arange(1, len(x) + 1, dtype=np.float32))),
    "var": in_both(lambda xp, x: xp.var(x, 1, ddof=1)),
    "std": in_both(lambda xp, x: xp.std(x, 1)),
    "masked std": in_both(lambda xp, x: xp.std(x, 1, where=np.arange(len(x)) > 0)),
    "median": in_both(lambda xp, x: xp.median(x[:, 1:], 1)),
    "quantile": in_both(lambda xp, x: xp.quantile(xp.stack([x, -x]), 0.3, 0)),
    "linspace": in_both(lambda xp, x: xp.linspace(-x[0, 0], x[1, 1], 4)),
    "interp": in_both(lambda xp, x: xp.interp(x[1, 0], xp.stack([-x[0, 0], x[0, 0]]), xp.stack([-x[1, 1], x[1, 1]]))),
    "cumsum": in_both(lambda xp, x: xp.cumsum(x / 64, 1)),
    "norm": in_both(lambda xp, x: xp.linalg.norm(x / 8)),
    "norm of order 3": in_both(lambda xp, x: xp.linalg.norm(x / 8, 3, 1)),
    "cholesky": in_both(lambda xp, x: xp.linalg.cholesky(symmetric(x))),
    "solve": in_both(lambda xp, x: xp.linalg.solve(x / 8, x[0] / 8)),
    "inv": in_both(lambda xp, x: xp.linalg.inv(x / 8)),
    "slogdet": in_both(lambda xp, x: xp.linalg.slogdet(x / 8)[1]),
    "qr": in_both(lambda xp, x: abs(xp.linalg.qr(x / 8)[1])),
    "eigvalsh": in_both(lambda xp, x: xp.linalg.eigvalsh(symmetric(x / 8))),
    "svd": in_both(lambda xp, x: xp.linalg.svd(x / 8, compute_uv=False)),
    "softmax": (nn.softmax, lambda x: sp.softmax(x, -1)),
    "log_softmax": (nn.log_softmax, lambda x: sp.log_softmax(x, -1)),
    "standardize": (nn.standardize, lambda x: standardized(x, 1e-5)),
    "LayerNorm": (lambda x: nn.LayerNorm(len(x))(x), lambda x: standardized(x, 1e-6)),
    "GroupNorm": (lambda x: nn.GroupNorm(len(x), 1)(x), lambda x: standardized(x, 1e-6)),
    "RMSNorm": (lambda x: nn.RMSNorm(len(x))(x), lambda x: x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6)),
}


@pytest.mark.parametrize("size", [3, 11])  # Compiled code has the small factorisations inline.
@pytest.mark.parametrize("name", OF_MATRICES)
def test_functions_of_matrices_at_every_scale(name, size):
    """The error is in units of the result's largest element, or of the slope's."""
    f, reference = OF_MATRICES[name]
    random, limits = np.random.default_rng(0), finfo(np.float32)
    base = random.uniform(0.3, 0.4, (size, size)) + np.diag(np.linspace(0.5, 0.6, size))
    along = random.uniform(-0.1, 0.1, base.shape)

    def both(x, direction):
        return ramie.jvp(f, (x,), (direction,))

    for scale in [1e-30, 1e-15, 1, 1e15, 4e19, 1e30, 3e38]:
        given = [(scale * each).astype(np.float32) for each in (base, along)]
        x, direction = (each.astype(float) for each in given)
        value, slope = reference(x), (reference(x + 1e-6 * direction) - reference(x - 1e-6 * direction)) / 2e-6
        if abs(value).max() > limits.max:
            continue
        error = 16 * float(limits.eps) * abs(value).max()
        for got, slopes in both_ways(both, *given):
            assert_within(got.ravel(), value.ravel(), error, np.float32, [np.full(value.size, scale)])
            slope_error = error + 1e-4 * abs(slope).max()
            assert_within(slopes.ravel(), slope.ravel(), slope_error, np.float32, [np.full(value.size, scale)])
