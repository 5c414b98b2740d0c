"""Special functions and distributions against SciPy's over wide ranges, with their derivatives."""

import itertools

import numpy as np
import pytest
import scipy.special
import scipy.stats

import ramie
from ramie.scipy import special, stats
from ramie.test_util import check_grads

POSITIVE = [1e-9, 1e-3, 0.3, 1, 2.5, 7, 19.5, 60, 140]
REAL = [*(-x for x in POSITIVE[:2]), -0.3, -2.5, -7.25, -19.5, 0, *POSITIVE]
SHAPES = [0.05, 0.5, 1, 3.5, 40, 900]
SHARES = [0, 1e-30, 1e-6, 0.1, 0.5, 0.83, 1 - 1e-9, 1]
COMPLEX = [complex(*parts) for parts in itertools.product([-6.5, -0.4, 0.7, 12], [-3, 0.01, 1.5, 20])]

DOMAINS = {
    "gamma gammasgn ndtr log_ndtr erfcx dawsn fresnel i0e i1 i1e expi sici cosm1 factorial": [REAL],
    "loggamma exp1 spence entr": [POSITIVE],
    "gamma loggamma wofz": [COMPLEX],
    "ndtri erfcinv": [SHARES],
    "ndtri_exp": [[-x for x in (*POSITIVE, 1e5)]],
    "beta betaln poch rel_entr kl_div": [POSITIVE, POSITIVE[:-2]],
    "zeta": [[1.1, 2, 7.5], POSITIVE[1:]],
    "gammainc gammaincc": [SHAPES, [0, *POSITIVE, 880]],
    "gammaincinv gammainccinv": [SHAPES[1:], SHARES],
    "betainc": [SHAPES, SHAPES, SHARES],
    "betaincinv": [SHAPES[1:], SHAPES[1:], SHARES[2:]],
    "comb": [[0, 1, 5, 30], [-1, 0, 2, 7]],
    "owens_t": [REAL[2:-3], [*REAL[2:7], *POSITIVE[1:]]],
    "boxcox boxcox1p": [POSITIVE, [-2, 0, 1e-12, 0.5]],
    "kn expn": [[0, 1, 4], POSITIVE[1:]],
    "sph_harm_y": [[0, 3, 8], [-3, 0, 2], [0.3, 2.5], [-1.0, 4.0]],
}


@pytest.fixture(autouse=True)
def in_float64():
    with ramie.enable_x64():
        yield


def assert_close(actual, expected, rtol=1e-10):
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=rtol, atol=1e-300)


@pytest.mark.parametrize(
    ("name", "axes"),
    [(name, axes) for names, axes in DOMAINS.items() for name in names.split()],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_special_function(name, axes):
    f = getattr(special, name)
    grid = [np.array(column) for column in zip(*itertools.product(*axes), strict=True)]
    expected = getattr(scipy.special, name)(*grid)
    assert_close(f(*grid), expected)
    assert_close(ramie.jit(ramie.vmap(f))(*grid), expected)

    inside = [axis[len(axis) // 2] for axis in axes]
    whole = {"kn": 1, "expn": 1, "sph_harm_y": 2}.get(name, 0)
    check_grads(lambda *rest: f(*inside[:whole], *rest), [x * 1.01 + 0.013 for x in inside[whole:]], 2)


def test_the_rest():
    assert_close(special.multigammaln(np.array([2.5, 30]), 4), scipy.special.multigammaln([2.5, 30], 4))
    assert_close(special.bernoulli(12), scipy.special.bernoulli(12))
    assert_close(special.comb(5, np.arange(4), repetition=True), [1, 5, 15, 35])
    assert_close(special.zeta(2.0), np.pi**2 / 6)
    assert ramie.grad(special.entr)(0.0) == np.inf


CONTINUOUS = {
    "norm uniform expon laplace cauchy logistic gumbel_r gumbel_l": (),
    "t gamma chi2 pareto gennorm": (2.5,),
    "beta truncnorm": (0.7, 3.0),
}


@pytest.mark.parametrize(
    ("name", "shapes"), [(name, shapes) for names, shapes in CONTINUOUS.items() for name in names.split()]
)
def test_a_continuous_distribution_into_its_tails(name, shapes):
    ours, theirs = getattr(stats, name), getattr(scipy.stats, name)(*shapes, loc=-1, scale=2)
    shares = np.array([1e-6, 0.01, 0.4, 0.5, 0.9])
    x = np.concatenate([theirs.ppf(shares), theirs.isf(shares), [-9.0, 9.5]])
    for function in ["pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"]:
        if hasattr(ours, function):
            at = shares if function in ("ppf", "isf") else x
            with np.errstate(divide="ignore"):
                assert_close(getattr(ours, function)(at, *shapes, loc=-1, scale=2), getattr(theirs, function)(at), 1e-8)
    check_grads(ours.logcdf, (x[2], *shapes, -1.0, 2.0), 1)
    check_grads(ours.logpdf, (x[2], *shapes, -1.0, 2.0), 2)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("bernoulli", (0.3,)),
        ("binom", (9, 0.3)),
        ("betabinom", (9, 0.5, 2.0)),
        ("nbinom", (4, 0.3)),
        ("geom", (0.3,)),
        ("poisson", (3.5,)),
    ],
)
def test_a_discrete_distribution(name, parameters):
    k = np.arange(-1, 12)
    for function in ("pmf", "cdf", "sf"):
        if ours := getattr(getattr(stats, name), function, None):
            assert_close(ours(k, *parameters), getattr(getattr(scipy.stats, name), function)(k, *parameters))


def test_the_other_distributions():
    x, p = np.array([-2.0, 0.5, 3]), np.array([0.2, 0.5, 0.3])
    assert_close(stats.vonmises.pdf(x, 800.0), scipy.stats.vonmises.pdf(x, 800.0))
    assert_close(stats.wrapcauchy.pdf(x, 0.4), scipy.stats.wrapcauchy.pdf(x, 0.4))
    assert_close(stats.dirichlet.pdf(p[:2], x + 3), scipy.stats.dirichlet.pdf(p[:2], x + 3))
    assert_close(stats.multinomial.pmf(np.array([1, 4, 0]), 5, p), scipy.stats.multinomial.pmf([1, 4, 0], 5, p))
    assert_close(stats.poisson.entropy(np.array([0.5, 149, 151])), scipy.stats.poisson.entropy([0.5, 149, 151]))


def test_a_distribution_is_a_module():
    from ramie.scipy.stats.norm import logpdf

    assert logpdf is stats.norm.logpdf
