"""Seeded tests of the samplers' distributions, against SciPy's."""

import numpy as np
import pytest
from scipy import stats

import ramie
from ramie import random

N = 200_000
KEY = random.key(12)
LEAST_P = 1e-4  # Among some 200 tests.


@pytest.mark.parametrize(
    ("draw", "distribution"),
    [
        (lambda key: random.exponential(key, (N,)), stats.expon()),
        *[(lambda key, a=a: random.gamma(key, a, (N,)), stats.gamma(a)) for a in (0.2, 1, 2.5, 1000)],
        (lambda key: random.loggamma(key, 0.02, (N,)), stats.loggamma(0.02)),
        *[(lambda key, ab=ab: random.beta(key, *ab, (N,), "float64"), stats.beta(*ab)) for ab in ((0.5, 0.5), (2, 30))],
        *[
            (lambda key, name=name: getattr(random, name)(key, (N,)), getattr(stats, name)())
            for name in ("cauchy", "laplace", "logistic", "maxwell", "uniform")
        ],
        (lambda key: random.normal(key, (N,)), stats.norm()),
        (lambda key: abs(random.normal(key, (N,), "complex64")) ** 2, stats.expon()),
        (lambda key: random.gumbel(key, (N,)), stats.gumbel_r()),
        (lambda key: random.lognormal(key, 0.7, (N,)), stats.lognorm(0.7)),
        (lambda key: random.pareto(key, 1.5, (N,)), stats.pareto(1.5)),
        (lambda key: random.rayleigh(key, 3.0, (N,)), stats.rayleigh(scale=3)),
        (lambda key: random.weibull_min(key, 2.0, 0.7, (N,)), stats.weibull_min(0.7, scale=2)),
        *[(lambda key, mean=mean: random.wald(key, mean, (N,)), stats.invgauss(mean)) for mean in (0.5, 5000.0)],
        (lambda key: random.triangular(key, -1.0, 0.0, 3.0, (N,)), stats.triang(0.25, -1, 4)),
        (lambda key: random.chisquare(key, 0.8, (N,)), stats.chi2(0.8)),
        *[(lambda key, df=df: random.t(key, df, (N,)), stats.t(df)) for df in (0.7, 30.0)],
        (lambda key: random.f(key, 3.0, 1.5, (N,)), stats.f(3, 1.5)),
        (lambda key: random.generalized_normal(key, 0.6, (N,)), stats.gennorm(0.6)),
        (lambda key: abs(random.double_sided_maxwell(key, 1.0, 2.0, (N,)) - 1), stats.maxwell(scale=2)),
        (lambda key: random.dirichlet(key, np.array([0.3, 2, 5]), (N,))[:, 0], stats.beta(0.3, 7)),
        (lambda key: abs(random.ball(key, 3, 1, (N,))).sum(1), stats.powerlaw(3)),
        (lambda key: random.orthogonal(key, 3, (N,))[:, 1, 2], stats.uniform(-1, 2)),
    ],
)
def test_continuous(draw, distribution):
    drawn = np.asarray(ramie.jit(draw)(KEY), float)
    assert stats.kstest(drawn, distribution.cdf).pvalue > LEAST_P
    # Kolmogorov's test is blind to the tails.
    assert_share(drawn < distribution.ppf(2e-4), 2e-4)
    assert_share(drawn > distribution.isf(2e-4), 2e-4)


@pytest.mark.parametrize(
    ("draw", "distribution"),
    [
        *[
            (lambda key, mean=mean: random.poisson(key, mean, (N,)), stats.poisson(mean))
            for mean in (0.3, 9.9, 10, 250, 1e7)
        ],
        *[
            (lambda key, trials=trials: random.binomial(key, *trials, (N,)), stats.binom(*trials))
            for trials in ((5, 0.3), (40, 0.9), (300, 0.4), (1e7, 1e-6), (1e7, 0.3))
        ],
        *[(lambda key, p=p: random.geometric(key, p, (N,)), stats.geom(p)) for p in (0.4, 1e-6)],
        (lambda key: random.multinomial(key, 30, np.array([0.5, 0.1, 0.4]), shape=(N, 3))[:, 1], stats.binom(30, 0.1)),
        (lambda key: (random.rademacher(key, (N,)) + 1) / 2, stats.bernoulli(0.5)),
    ],
)
def test_discrete(draw, distribution):
    drawn = np.asarray(ramie.jit(draw)(KEY))
    edges = np.unique(distribution.ppf([1e-4, *np.linspace(0.001, 0.999, 40), 1 - 1e-4]))
    edges = edges[distribution.sf(edges) > 0]
    expected = N * np.diff(distribution.cdf(edges), prepend=0, append=1)
    assert (
        stats.chisquare(np.bincount(np.searchsorted(edges, drawn), minlength=len(expected)), expected).pvalue > LEAST_P
    )


def test_choice_with_and_without_replacement():
    p = np.array([0.5, 0, 0.2, 0.3])
    counts = np.bincount(random.choice(KEY, 4, (N,), p=p))
    assert counts[1] == 0
    assert stats.chisquare(counts[p > 0], N * p[p > 0]).pvalue > LEAST_P
    pairs = np.asarray(ramie.vmap(lambda key: random.choice(key, 4, (2,), False, p))(random.split(KEY, N)))
    chances = (p[:, None] * p / (1 - p[:, None]) * (1 - np.eye(4))).ravel()
    counts = np.bincount(pairs @ [4, 1], minlength=16)
    assert stats.chisquare(counts[chances > 0], N * chances[chances > 0]).pvalue > LEAST_P
    with pytest.raises(ValueError, match="cannot take 5 from 4 without replacement"):
        random.choice(KEY, 4, (5,), replace=False)


@pytest.mark.parametrize("method", ["cholesky", "eigh", "svd"])
def test_multivariate_normal(method):
    mean, cov = np.array([1.0, -2, 0]), np.array([[2, 0.9, 0], [0.9, 1, -0.3], [0, -0.3, 0.5]])
    away = np.asarray(random.multivariate_normal(KEY, mean, cov, (N,), method=method)) - mean
    assert stats.kstest(np.sum(away @ np.linalg.inv(cov) * away, 1), stats.chi2(3).cdf).pvalue > LEAST_P
    np.testing.assert_allclose(np.cov(away.T), cov, atol=0.02)


@pytest.mark.parametrize("a", [0.05, 1, 4, 1e3, 1e7])
def test_a_gamma_sample_keeps_its_quantile_as_the_shape_changes(a):
    shapes = ramie.numpy.full(200, a, "float64")
    x, slope = map(np.asarray, ramie.jvp(lambda s: random.gamma(KEY, s, dtype="float64"), (shapes,), (shapes**0,)))
    step = 1e-5 * a**0.5 * min(a, 1)
    lower, upper = (stats.gamma.ppf(stats.gamma.cdf(x, a), a + sign * step) for sign in (-1, 1))
    np.testing.assert_allclose(slope, (upper - lower) / (2 * step), rtol=1e-5)


def assert_share(hits, expected):
    assert stats.binomtest(int(np.sum(hits)), hits.size, expected).pvalue > LEAST_P


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_keeps_the_tails(dtype):
    logits = ramie.numpy.zeros(1000, dtype).at[0].set(8)
    assert_share(np.asarray(random.categorical(KEY, logits, shape=(4000,))) > 0, 999 / (999 + np.exp(8)))
    p = ramie.numpy.asarray(0.001, dtype)
    assert_share(np.asarray(random.bernoulli(KEY, p, (N,))), p.item())


def test_a_wide_range_of_integers_is_unbiased():
    assert_share(np.asarray(random.randint(KEY, (N,), 0, 10**9)) < 5 * 10**8, 0.5)


@pytest.mark.parametrize(("low", "high"), [(4, np.inf), (-np.inf, -7), (10, 11), (-1, 2)])
def test_a_truncated_normal_far_in_a_tail(low, high):
    drawn = np.asarray(random.truncated_normal(KEY, low, high, (N,)), float)
    assert stats.kstest(drawn, stats.truncnorm(low, high).cdf).pvalue > LEAST_P
