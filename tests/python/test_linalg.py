"""Linear algebra and densities against JAX, in both widths, under grad and vmap, eager and compiled."""

import contextlib
import zlib

import jax
import numpy as np
import pytest

import ramie
from oracle import JAX, RAMIE

# a is square and far from singular, s is symmetric with distinct positive eigenvalues, tall and wide have full rank,
# b is a right side and v a vector. Vectors of eigh and svd have no fixed sign, so they are squared.
LINALG = {
    "np.linalg.cholesky": "f(s), f(s + 0.01 * a, upper=True), f(s + 0.01 * a, symmetrize_input=False)",
    "np.linalg.solve": "f(a, b), f(a, v), f(np.stack([a, s]), b), f(a, np.stack([b, b * b]))",
    "np.linalg.inv la.inv np.linalg.det la.det": "f(a / 3), f(np.stack([a, s]) / 4), f(a[:2, :2]), f(a[:1, :1])",
    "np.linalg.slogdet": "f(a), f(-s)",
    "np.linalg.qr": "f(a), f(tall), f(a, 'complete'), f(tall, 'r'), f(stop(tall), 'complete'), f(stop(wide))",
    "np.linalg.eigh la.eigh": "f(s)[0], f(s + 0.01 * a)[1] ** 2",
    "np.linalg.eigvalsh": "f(s), f(stop(s + a), 'U', symmetrize_input=False)",
    "np.linalg.svd la.svd": "squared(f(a)), squared(f(tall, False)), squared(f(wide, False)), "
    "f(wide, compute_uv=False), f(stop(wide))[1], f(stop(tall))[0] @ f(stop(tall))[0].T",
    "np.linalg.svdvals": "f(tall)",
    "la.cholesky": "f(s + 0.01 * a), f(s, lower=True)",
    "la.cho_factor la.cho_solve": "la.cho_solve(la.cho_factor(s), b), la.cho_solve(la.cho_factor(s, True), v)",
    "la.solve_triangular": "f(s, b), f(s, v, 'T', True), f(s / 9, b, 1, unit_diagonal=True), f(s, b, lower=True)",
    "la.lu": "f(a), f(tall), f(wide, permute_l=True)",
    "la.lu_factor la.lu_solve": "la.lu_factor(a), la.lu_solve(la.lu_factor(a), b), la.lu_solve(la.lu_factor(a), v, 1)",
    "la.solve": "f(a, b), f(s, v, assume_a='pos'), f(s, b, True, assume_a='pos')",
    "la.qr": "f(a), f(tall, mode='economic'), f(a, mode='r')",
    "lax.linalg.cholesky": "f(s)",
    "lax.linalg.lu": "tuple(f(wide))",
    "lax.linalg.qr": "f(tall, full_matrices=False)",
    "lax.linalg.eigh": "squared(f(s))",
    "lax.linalg.svd": "squared(f(a))",
    "lax.linalg.triangular_solve": "f(s, b.T), f(s, b, left_side=True, transpose_a=True), f(s, v, lower=True)",
}
DENSITIES = {
    "stats.norm stats.uniform stats.expon stats.laplace stats.cauchy": "f.logpdf(b), f.pdf(b, v[0], 1 + v[1] ** 2)",
    "stats.t stats.gamma": "f.logpdf(b, s[1, 1]), f.pdf(b, 0.5, v[0], 2.5)",
    "stats.beta": "f.logpdf(0.5 + b / 5, s[0, 0], s[1, 1]), f.pdf(stop(b), 0.5, 3, -1, 2)",
    "stats.multivariate_normal": "f.logpdf(b.T, v, s), f.pdf(v, v / 2, np.stack([s, 2 * s])), "
    "f.logpdf(b.T, v, s[0, 0])",
    "stats.poisson": "f.logpmf(np.arange(-1, 9), s[0, 0]), f.pmf(np.array([1, 2.5]), 3.0, 1)",
    "stats.bernoulli": "f.logpmf(np.arange(-1, 3), 1 / s[1, 1]), f.pmf(np.arange(2), 1.0)",
    "top.random.gamma top.random.loggamma": "f(key, np.exp(2 * b)), f(key, 300 * s[0, 0], (5,)) / 300",
    "top.random.beta": "f(key, np.exp(b), s[0, 0])",
    "top.random.multivariate_normal": "f(key, v, s, (4,))",
    "top.random.exponential": "v[0] * f(key, (5,))",
    "top.random.choice": "f(key, v, (4,)), f(key, v, (2,), False, s[0] ** 2)",
    "np.interp": "f(b, np.sort(v), a[0])",
    "lax.associative_scan": "f(np.matmul, np.stack([a, s, a.T]) / 4)",
    "top.flatten_util.ravel_pytree": "f({'a': a, 'v': [v]})[0], f({'v': v, 'n': 3})[1](np.append(v, 2))",
}


@contextlib.contextmanager
def in_width(dtype):
    with jax.enable_x64(dtype == "float64"):
        ramie.config.update("jax_enable_x64", dtype == "float64")
        try:
            yield
        finally:
            ramie.config.update("jax_enable_x64", False)


def sample(seed, n, dtype):
    rng = np.random.default_rng(zlib.crc32(seed.encode()))

    def with_singular_values(rows, columns):
        rank = min(rows, columns)
        u, v = (np.linalg.qr(rng.normal(size=(size, rank)))[0] for size in (rows, columns))
        return u * np.linspace(2, 5, rank), v

    u, v = with_singular_values(n, n)
    drawn = {
        "a": u @ v.T,
        "s": v * np.linspace(2, 5, n) @ v.T,
        "b": rng.uniform(-2, 2, (n, 2)),
        "v": rng.normal(size=n),
    }
    drawn |= {
        name: np.inner(*with_singular_values(*shape)) for name, shape in (("tall", (n + 2, n)), ("wide", (n, n + 3)))
    }
    return {name: x.astype(dtype) for name, x in drawn.items()}


def as_function(fw, name, text):
    names = vars(fw) | {"stop": fw.lax.stop_gradient, "squared": lambda parts: [part**2 for part in parts]}
    names |= {"f": eval(name, names), "key": fw.random.PRNGKey(3)}
    return lambda inputs: fw.top.tree.leaves(eval(text, names | inputs))


def everything(fw, name, text):
    f = as_function(fw, name, text)

    def total(inputs):
        floats = (y.ravel() for y in f(inputs) if y.dtype.kind == "f")
        return sum(fw.np.where(fw.np.isfinite(y), y * np.cos(np.arange(y.size)), 0).sum() for y in floats)

    return lambda one, many: (f(one), fw.top.grad(total)(one), fw.top.vmap(f)(many))


def assert_near(ours, theirs, tolerance):
    for got, want in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)


def check(name, text, n, dtype):
    one = sample(text, n, dtype)
    many = jax.tree.map(lambda *both: np.stack(both), one, sample(name, n, dtype))
    # A factorisation rounds n times more than an elementwise operation, and a vector's derivative divides by a gap.
    tolerance = 1e-9 if dtype == "float64" else 3e-4
    with in_width(dtype):
        expected = jax.jit(everything(JAX, name, text))(one, many)
        for f in (everything(RAMIE, name, text), ramie.jit(everything(RAMIE, name, text))):
            assert_near(f(*ramie.device_put((one, many))), expected, tolerance)


def each(table):
    return [pytest.param(name, text, id=name) for names, text in table.items() for name in names.split()]


# The small ones are emitted inline, and the large ones are LAPACK's.
@pytest.mark.parametrize(("n", "dtype"), [(4, "float32"), (3, "float64"), (11, "float32"), (11, "float64")])
@pytest.mark.parametrize(("name", "text"), each(LINALG))
def test_linear_algebra(name, text, n, dtype):
    check(name, text, n, dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "text"), each(DENSITIES))
def test_densities_samplers_and_helpers(name, text, dtype):
    check(name, text, 4, dtype)


@pytest.mark.parametrize("n", [2, 5, 11])
def test_singular_indefinite_and_nan_inputs_behave_as_in_jax(n):
    regular = sample("", n, "float32")["s"]
    spoilt = [regular * (np.arange(n) != n - 1), -regular, np.zeros_like(regular), regular * np.nan]

    def results(fw):
        la = fw.np.linalg

        def of_one(a):
            is_finite = [fw.np.isfinite(x).all() for x in (la.inv(a), la.solve(a, a[0] + 1))]
            values = la.cholesky(a), la.det(a / 3), la.slogdet(a)[1], la.eigvalsh(a), la.svdvals(a)
            factors, pivots = fw.la.lu_factor(a)
            return is_finite, values, factors, pivots * fw.np.isfinite(a).all()  # Among NaNs any pivot will do.

        return lambda stack: (fw.top.vmap(of_one)(stack), la.slogdet(stack[:3])[0], fw.top.grad(la.det)(stack[0] / 3))

    expected = jax.jit(results(JAX))(np.stack(spoilt))
    for f in (results(RAMIE), ramie.jit(results(RAMIE))):
        assert_near(f(ramie.numpy.stack(spoilt)), expected, 1e-4)


@pytest.mark.parametrize("a", [[[1, 2], [3, 6]], [[3, 3], [1, 1]], [[1, 2, 3], [3, 6, 9], [1, 0, 1]]])
def test_proportional_rows_are_singular_in_compiled_code_too(a):
    sign, size = ramie.jit(ramie.numpy.linalg.slogdet)(np.array(a, "float32"))
    assert (sign, size) == (0, -np.inf)


@pytest.mark.parametrize("diagonal", [[100, 0.01] * 100, [1e30, 1e30, -1e-30, 1e-30]])
def test_a_determinant_survives_partial_products_that_overflow(diagonal):
    a, det = np.diag(diagonal).astype("float32"), ramie.numpy.linalg.det
    for f in (det, ramie.jit(det)):
        np.testing.assert_allclose(f(a), np.linalg.det(a.astype("float64")), rtol=1e-4)


def test_repeated_eigenvalues_have_a_gradient_if_the_vectors_are_not_used():
    for values in (lambda a: ramie.numpy.linalg.eigh(a)[0], lambda a: ramie.numpy.linalg.svd(a)[1]):
        np.testing.assert_allclose(ramie.grad(lambda a, f=values: f(a).sum())(np.eye(3)), np.eye(3), atol=1e-6)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (3, 0), (0, 3)])
def test_empty_matrices(shape):
    def results(fw):
        la = fw.np.linalg
        square = (la.cholesky, la.inv, la.det, la.slogdet, la.eigh) if shape[-1] == shape[-2] else ()
        return lambda a: [f(a) for f in (*square, la.qr, la.svd, fw.lax.linalg.lu)]

    for f in (results(RAMIE), ramie.jit(results(RAMIE))):
        assert_near(f(np.zeros(shape, "float32")), results(JAX)(np.zeros(shape, "float32")), 0)
