"""Inputs on which the obvious formula, or the obvious program, gives a wrong number."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats as reference

import ramie
import ramie.numpy as rnp
from ramie import embedding, lax, nn, optim
from ramie.scipy import special, stats

INF = np.inf


@pytest.fixture(params=["eager", "compiled"])
def run(request):
    """Calls a function of arrays, and gives NumPy's."""
    wrap = ramie.jit if request.param == "compiled" else lambda f: f
    return lambda f, *args: ramie.tree.map(np.asarray, wrap(f)(*map(rnp.asarray, args)))


def test_any_byte_but_zero_is_true(run, tmp_path):
    mask = np.array([0, 255, 2, 1], np.uint8).view(bool)
    got = run(lambda m: (m.sum(), ~m, rnp.where(m, 1, 5)), mask)
    assert [x.tolist() for x in got] == [3, [True, False, False, False], [5, 1, 1, 1]]
    assert rnp.from_dlpack(mask).sum() == ramie.jit(rnp.sum).compile(mask)(mask) == 3
    ramie.io.save(tmp_path / "mask", {"mask": mask})
    assert ramie.io.load_arrays(tmp_path / "mask")["mask"].sum() == 3


def test_weak_scalars_keep_their_digits(run):
    x, mask = rnp.ones(2, "float64"), np.array([True, False])
    assert run(lambda m, own: rnp.where(m, 0.1, 0.2) * own, mask, x).tolist() == [0.1, 0.2]
    assert run(lambda own: rnp.sqrt(2.0) * own, x).tolist() == [2**0.5] * 2


def test_a_rewritten_sum_is_finite_where_the_program_is(run):
    a, b = np.full((4, 300), 1e25, "f4"), np.full((4, 200), 1e-25, "f4")
    np.testing.assert_allclose(run(lambda a, b: ((a[:, :, None] * b[:, None]) ** 2).sum((1, 2)), a, b), 6e4, rtol=1e-5)
    add = lambda w, ids, updates: w + rnp.zeros_like(w).at[ids].add(updates)  # noqa: E731
    assert run(add, np.full(64, 3e38, "f4"), [0, 0], [3e38, -3e38])[0] == np.float32(3e38)


def test_integers_stay_whole(run):
    assert run(rnp.cumulative_prod, np.full(3, 20, np.uint8)).tolist() == [20, 400, 8000]
    assert run(rnp.polyval, [1, 0, 0], 4097).item() == 16785409
    assert run(rnp.convolve, [4097], [4097]).item() == 16785409


def test_floor_division_has_the_array_apis_special_cases(run):
    cases = [(0.0, -2, -0.0, -0.0), (-0.0, 2, -0.0, 0.0), (-0.0, -2, 0.0, -0.0), (4, -2, -2, -0.0), (1, INF, 0.0, 1)]
    cases += [(INF, 2, INF, np.nan), (-INF, 2, -INF, np.nan), (1, -0.0, -INF, np.nan), (-1, -INF, 0.0, -1)]
    x, y, *wanted = np.array(cases, "f4").T
    for got, expected in zip(run(rnp.divmod, x, y), wanted, strict=True):
        assert list(map(str, got)) == list(map(str, expected))


def test_the_hessian_of_a_singular_determinant_is_finite(run):
    a = np.arange(25.0).reshape(5, 5) % 7 + np.diag([1, 2, 0, 3, 0])
    a[4] = a[0] + a[1]
    units = np.eye(25).reshape(25, 5, 5)
    det = np.linalg.det  # It is linear in each element, so these differences are exact.
    wanted = det(a + units[:, None] + units) - det(a + units)[:, None] - det(a + units) + det(a)
    np.fill_diagonal(wanted, 0)
    got = run(ramie.hessian(rnp.linalg.det), rnp.asarray(a, "float64"))
    np.testing.assert_allclose(got.reshape(25, 25), wanted, atol=1e-8)


def test_a_large_eigenproblem_has_its_workspace():
    values = rnp.linalg.eigh(rnp.diag(rnp.arange(2895.0)))[0]
    np.testing.assert_allclose(values, np.arange(2895), atol=1e-2)


def test_many_terms_at_one_place(run):
    ids = np.zeros(5_000_000, np.int32)
    assert run(lambda own: rnp.zeros(2).at[own].add(0.1), ids)[0] == pytest.approx(5e5, rel=1e-5)


def test_a_long_bag():
    bags = embedding.EmbeddingBagCollection([embedding.Table("t", 2, 4)], 0).with_weights("t", np.full((2, 4), 0.1))
    pooled = bags(embedding.KeyedJagged(["t"], np.zeros(2_000_000, np.int32), lengths=[2_000_000]))
    np.testing.assert_allclose(pooled, 2e5, rtol=1e-5)


def test_squares_do_not_overflow_where_the_answer_fits(run):
    clip = optim.clip_by_global_norm(1)
    norm, clipped = run(lambda x: (rnp.linalg.norm(x), clip.update(x, clip.init(x))[0]), [3e20, 4e20])
    np.testing.assert_allclose([norm, *clipped], [5e20, 0.6, 0.8], rtol=1e-6)
    assert run(ramie.grad(lambda t: rnp.arcsinh(rnp.exp(t))), 50.0) == pytest.approx(1)


@pytest.mark.parametrize(("dtype", "end"), [(np.float32, 3e38), (np.float16, 6e4)])
def test_uniform_draws_may_span_the_whole_range(run, dtype, end):
    wide, unit = run(
        lambda key: [ramie.random.uniform(key, (99,), dtype, -a, a) for a in (end, 1)], ramie.random.key(0)
    )
    np.testing.assert_allclose(wide.astype(float) / end, unit, atol=2 * np.finfo(dtype).eps)


@pytest.mark.parametrize("weights", [np.int32([1, 3]), np.float16([2e4, 6e4])])
def test_a_weighted_average_of_halves_is_a_half(run, weights):
    result = run(lambda x, w: rnp.average(x, weights=w), np.float16([2, 6]), weights)
    assert (result, result.dtype) == (5, np.float16)


@pytest.mark.parametrize("b", [None, 2.0])
def test_an_impossible_path_has_no_gradient(run, b):
    total = lambda x: special.logsumexp(special.logsumexp(x, 1, b))  # noqa: E731
    assert run(ramie.grad(total), [[-INF, -INF], [0, 0]]).tolist() == [[0, 0], [0.5, 0.5]]


def test_a_wholly_masked_softmax_has_no_gradient(run):
    assert run(ramie.grad(lambda x: nn.softmax(x, where=rnp.zeros(2, bool))[0]), [1.0, 2]).tolist() == [0, 0]


def test_densities_do_not_cancel(run):
    assert run(stats.beta.logpdf, 1e-6, 2, 1e6) == pytest.approx(reference.beta.logpdf(1e-6, 2, 1e6), rel=1e-5)
    assert run(stats.poisson.logpmf, 1e6, 1e6) == pytest.approx(reference.poisson.logpmf(1e6, 1e6), rel=1e-5)
    assert run(stats.gamma.logpdf, 1e6, 1e6) == pytest.approx(reference.gamma.logpdf(1e6, 1e6), rel=1e-5)
    assert run(stats.t.logpdf, 1.0, 1e7) == pytest.approx(reference.t.logpdf(1, 1e7), rel=1e-5)


def test_ordinary_arguments_are_taken(run):
    assert [x.tolist() for x in run(lambda i: rnp.unravel_index(i, (20, 30)), np.uint8([31, 255]))] == [[1, 8], [1, 15]]
    np.testing.assert_array_equal(run(lambda k: rnp.tri(3, 4, k), 1), np.tri(3, 4, 1))
    assert nn.one_hot([1, 0], 2).tolist() == [[0, 1], [1, 0]]
    x, weights = np.arange(24.0).reshape(2, 3, 4), np.arange(1.0, 9).reshape(4, 2)
    wanted = (x * weights.T[:, None]).sum((0, 2)) / weights.sum()
    np.testing.assert_allclose(run(lambda x, w: rnp.average(x, (2, 0), w), x, weights), wanted, rtol=1e-6)
    assert run(lambda own: ramie.device_put(own, ramie.devices()[0]) + 1, 1) == 2
    assert rnp.ones(1).__array_namespace__(api_version="2023.12") is rnp


@pytest.mark.parametrize(("old", "new"), [("u1", "f4"), ("f4", "u1"), ("i2", "i4"), ("u4", "f2"), ("?", "u2")])
def test_a_view_may_change_the_width(run, old, new):
    x = np.arange(16).reshape(2, 8).astype(old)
    np.testing.assert_array_equal(run(lambda own: own.view(new), x), x.view(new), strict=True)


def test_other_libraries_arrays_are_taken():
    strided = np.arange(12, dtype="f4").reshape(3, 4).T[::-2]
    np.testing.assert_array_equal(rnp.from_dlpack(strided), strided)
    for dtype in (jnp.float32, jnp.bfloat16):
        doubled = ramie.jit(lambda x: 2 * x)(jnp.ones(2, dtype))
        assert (doubled.dtype, doubled.tolist(), rnp.sum(jnp.ones(2, dtype)).item()) == (dtype, [2, 2], 2)


def test_an_index_may_need_64_bits():
    assert rnp.arange(3).at[np.array([1, 2**32 + 1])].get(mode="fill", fill_value=-1).tolist() == [1, -1]
    assert rnp.arange(3)[np.int64(2**32)] == 2


def test_a_custom_rule_may_give_a_wider_cotangent(run):
    f = ramie.custom_vjp(lambda x: x.sum())
    f.defvjp(lambda x: (x.sum(), None), lambda _, g: (rnp.full(2, 3.0),))
    got = run(ramie.grad(f), rnp.ones(2, "bfloat16"))
    assert (got.dtype, got.tolist()) == (rnp.bfloat16, [3, 3])


def test_what_only_passes_through_a_batched_loop_stays_unbatched(run):
    def loop(n, w):
        return lax.while_loop(lambda c: c[0] > 0, lambda c: (c[0] - 1, c[1]), (n, w))

    def branch(n, w):
        return lax.cond(n > 1, lambda: (0 * n, w), lambda: (n - n, w))

    for f in (loop, branch):
        counts, weights = run(ramie.vmap(f, (0, None), (0, None)), [1, 2], np.eye(3))
        assert (counts.tolist(), weights.shape) == ([0, 0], (3, 3))


def test_a_budget_tries_smaller_blocks_of_rows():
    def loss(x):  # Few steps, so that a block has rows to spare even where the cache is small.
        return lax.scan(lambda h, _: (rnp.tanh(h * 1.1), None), x, length=8)[0].sum()

    x = rnp.ones((4096, 32))
    plain = ramie.jit(ramie.grad(loss))
    third = plain.lower(x).memory_analysis().working_bytes["device"] // 3
    frugal = ramie.jit(ramie.grad(ramie.checkpoint(loss, ramie.checkpoint_policies.budget(third))))
    assert frugal.lower(x).memory_analysis().working_bytes["device"] <= third
    np.testing.assert_allclose(frugal(x), plain(x), rtol=1e-5)


def test_an_eager_sum_makes_no_wide_copy():
    x = rnp.ones(1 << 26, "int8").block_until_ready()
    with ramie.profile() as profile:
        assert x.sum() == 1 << 26
    assert profile.peak_bytes.get("device", 0) < 1.1 * x.size


@pytest.mark.parametrize("batch", [1, 3])
def test_a_batched_loop_stops_updating_the_elements_that_have_ended(batch):
    def fill(start, xs):
        return ramie.lax.while_loop(lambda c: c[0] < 40, lambda c: (c[0] + 1, c[1].at[c[0]].add(1)), (start, xs))[1]

    starts = 15 * np.arange(batch)
    expected = (np.arange(64) >= starts[:, None]) & (np.arange(64) < 40)
    np.testing.assert_array_equal(ramie.jit(ramie.vmap(fill))(starts, rnp.zeros((batch, 64))), expected)
