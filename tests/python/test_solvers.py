import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from scipy.spatial.transform import Rotation

import ramie
import ramie.numpy as jnp
from ramie import se3, so3, solvers
from ramie.solvers import Problem, Residuals, Unknowns

TIGHT = {"cost_tolerance": 1e-16, "step_tolerance": 1e-14}


@pytest.fixture(autouse=True)
def doubles():
    with ramie.enable_x64():
        yield


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize(
    ("f", "entries"),
    [
        (lambda x: jnp.diff(x) ** 2, 22),
        (lambda x: (np.eye(12) - np.eye(12, k=3)) @ jnp.sin(x), 21),
        (lambda x: jnp.convolve(x, np.array([1.0, 0, 2]), "valid"), 20),
        (lambda x: ramie.ops.segment_sum(x**2, np.arange(12) % 3, 3), 12),
        (lambda x: ramie.lax.scan(lambda c, y: (y, c * y), x[0], x)[1], 23),
        (lambda x: jnp.sort(x.reshape(4, 3)), 36),
        (lambda x: jnp.append(x**2, x.sum()), 24),
        (lambda x: ramie.lax.while_loop(lambda c: c[0] < 9, lambda c: c * c[::-1] + 2, x), 24),
        (lambda x: jnp.ones(3), 0),
    ],
)
def test_a_sparse_jacobian_has_the_dense_ones_entries_and_no_more(f, entries):
    x = jnp.asarray(normal(12))
    for m in ramie.sparse_jacobian(f)(x), ramie.jit(ramie.sparse_jacobian(f))(x):
        matrix = scipy.sparse.csr_array((m.data, m.indices, m.indptr), m.shape)
        np.testing.assert_allclose(matrix.toarray(), ramie.jacfwd(f)(x).reshape(-1, 12), atol=1e-12)
        assert matrix.nnz == entries


def test_a_pattern_does_not_depend_on_the_multipliers():
    hessian = ramie.sparse_hessian(lambda x, multipliers: multipliers @ jnp.diff(x) ** 2)
    assert len(hessian(jnp.ones(5), jnp.zeros(4)).data) == 13


def test_python_may_branch_on_traced_values():
    root = ramie.trace_branches(lambda x: jnp.sqrt(x) if x > 0 else 0.0)
    slope = ramie.jit(ramie.grad(lambda xs: ramie.vmap(root)(xs).sum()))
    np.testing.assert_array_equal(slope(jnp.array([-1.0, 0, 4])), [0, 0, 0.25])


@pytest.mark.parametrize("angle", [0, 1e-12, 1e-4, 0.1, 0.999, 1.001, 2.001, np.pi - 1e-7])
def test_exp_and_log_and_their_derivatives(angle):
    w = angle * np.array([2, -3, 6]) / 7
    tangent, point = np.r_[0.3, -1, 2, w], np.array([1.0, 2, 3])
    np.testing.assert_allclose(so3.exp(w), Rotation.from_rotvec(w).as_quat(), atol=1e-15)
    np.testing.assert_allclose(so3.log(-so3.from_matrix(so3.to_matrix(so3.exp(w)))), w, atol=1e-14)

    def by_matrix(t):
        generator = jnp.zeros((4, 4)).at[:3, :3].set(jnp.cross(jnp.eye(3), t[3:])).at[:3, 3].set(t[:3])
        term = total = jnp.append(point, 1)
        for k in range(1, 40):
            term = generator @ term / k
            total += term
        return total[:3]

    for derivative in (lambda f: f), ramie.jacrev, ramie.hessian:
        moved = derivative(lambda t: se3.act(se3.exp(t), point))(tangent)
        np.testing.assert_allclose(moved, derivative(by_matrix)(tangent), atol=1e-12)
        back = derivative(lambda t: se3.log(se3.exp(t)))(tangent)
        np.testing.assert_allclose(back, derivative(lambda t: t)(tangent), atol=1e-12)


TIMES = np.linspace(0, 3, 20)
OBSERVED = 2 * np.exp(-0.7 * TIMES) + 0.2 * normal(20)


def decay(y, loss=None):
    return Problem(
        [Unknowns(np.ones((1, 2)))],
        [Residuals(lambda p, t, y: p[0] * jnp.exp(-p[1] * t) - y, [(0, 0)], [TIMES, y], loss)],
    )


@pytest.mark.parametrize("name", ["linear", "huber", "soft_l1", "cauchy"])
def test_a_fit_and_its_covariance_are_scipys(name):
    problem = decay(OBSERVED, None if name == "linear" else getattr(solvers, name)(0.1))
    solution = solvers.least_squares(problem, **TIGHT)
    expected = scipy.optimize.least_squares(
        lambda p: p[0] * np.exp(-p[1] * TIMES) - OBSERVED,
        [1, 1],
        "3-point",
        loss=name,
        f_scale=0.1,
        ftol=1e-15,
        xtol=1e-15,
        gtol=1e-15,
    )
    np.testing.assert_allclose(solution.blocks[0][0], expected.x, rtol=1e-6)
    np.testing.assert_allclose(solution.cost, expected.cost, rtol=1e-12)
    if name == "linear":
        covariance = solvers.covariances(problem, solution, (0, 0))
        np.testing.assert_allclose(covariance, np.linalg.inv(expected.jac.T @ expected.jac), rtol=1e-6)


def test_exact_fits_converge_under_vmap_to_zeros_too():
    def fit(y):
        line = Residuals(lambda p, t, y: p[0] * t + p[1] - y, [(0, 0)], [TIMES, y])
        return solvers.least_squares(Problem([Unknowns(np.ones((1, 2)))], [line])).blocks[0][0]

    lines = np.array([[2, 1], [3, 0], [0, 0]])
    np.testing.assert_allclose(ramie.vmap(fit)(lines[:, :1] * TIMES + lines[:, 1:]), lines, atol=1e-10)


def test_the_gradient_through_a_solution_is_that_of_differences():
    first, second = np.array([0, 1, 2, 3, 0]), np.array([1, 2, 3, 0, 2])

    def score(x):
        start = jnp.concatenate([se3.exp(x[None, 30:36]), se3.exp(np.zeros((3, 6)))])
        edges = Residuals(
            lambda a, b, z: se3.log(se3.compose(se3.inverse(se3.compose(a, z)), b)),
            [(0, first), (0, second)],
            [se3.exp(x[:30].reshape(5, 6))],
            solvers.soft_l1(1 + x[36]),
        )
        solution = solvers.least_squares(Problem([Unknowns(start, solvers.poses(), [0])], [edges]), **TIGHT)
        return jnp.sum(solution.blocks[0] * normal(4, 7)) + solution.cost

    x, direction = 0.3 * normal(37), normal(37, seed=1)
    value = ramie.jit(score)
    expected = (value(x + 1e-4 * direction) - value(x - 1e-4 * direction)) / 2e-4
    np.testing.assert_allclose(ramie.jit(ramie.grad(score))(x) @ direction, expected, rtol=1e-4)


@pytest.mark.parametrize(("count", "width", "edges"), [(300, 1, 500), (120, 3, 200), (90, 7, 600)])
def test_a_linear_problem_on_a_random_graph_is_the_dense_solution(count, width, edges):
    first, second = np.random.default_rng(0).integers(count, size=(2, edges))
    a, b, y = normal(edges, width, width), normal(edges, width, width, seed=1), normal(edges, width, seed=2)
    links = Residuals(lambda u, v, a, b, y: a @ u + b @ v - y, [(0, first), (0, second)], [a, b, y])
    prior = Residuals(lambda u: u, [(0, np.arange(count))])
    dense = np.zeros((edges, width, count, width))
    np.add.at(dense, (np.arange(edges), slice(None), first), a)
    np.add.at(dense, (np.arange(edges), slice(None), second), b)
    dense = dense.reshape(y.size, -1)
    inverse = np.linalg.inv(dense.T @ dense + np.eye(count * width))
    problem = Problem([Unknowns(np.zeros((count, width)))], [links, prior])
    solution = solvers.least_squares(problem, **TIGHT)
    np.testing.assert_allclose(solution.blocks[0].ravel(), inverse @ dense.T @ y.ravel(), atol=1e-8)
    np.testing.assert_allclose(solvers.covariances(problem, solution, (0, 0)), inverse[:width, :width], atol=1e-12)


def test_a_failure_names_its_block():
    with pytest.raises(ValueError, match=r"residual 7 of residuals 0 \(on block 0 of unknowns 0\) is not finite"):
        solvers.least_squares(decay(np.where(np.arange(20) == 7, np.nan, OBSERVED)))
    with pytest.raises(ValueError, match=r"not converged, since its 1 iterations ran out.*residual \d+"):
        solvers.least_squares(decay(OBSERVED), max_iterations=1)
    seen = []
    assert not solvers.least_squares(
        decay(OBSERVED), max_iterations=1, must_converge=False, report=seen.append
    ).converged
    assert [each.number for each in seen] == [0, 1]

    wall = Residuals(lambda x: x + 1 if x > 0 else x * np.nan, [(0, 0)], name="wall")
    with pytest.raises(ValueError, match=r'no step lowers.*nan.*"wall"'):
        solvers.least_squares(Problem([Unknowns(np.ones(1))], [wall]))
    free = Problem([Unknowns(np.zeros(2))], [Residuals(lambda a, b: a - b - 1, [(0, 0), (0, 1)])])
    with pytest.raises(ValueError, match=r"no isolated minimum: block . of unknowns 0"):
        solvers.covariances(free, solvers.least_squares(free), (0, 0))
    with pytest.raises(IndexError, match="reads block 2, but unknowns 0 have 2"):
        solvers.least_squares(Problem(free.unknowns, [Residuals(lambda a: a, [(0, 2)])]))


def test_numpys_doubles_lose_no_digits_to_least_squares():
    data = 5e6 + np.array([0.1, 0.2, 0.3])
    unknowns = [solvers.Unknowns(np.array([[0.0]])), solvers.Unknowns(np.array([[5e6 + 0.1]]), fixed=[0])]
    residuals = solvers.Residuals(lambda x, y: x - y, [(0, 0)], [data])
    mean, fixed = solvers.least_squares(solvers.Problem(unknowns, [residuals])).blocks
    assert mean.item() == pytest.approx(5e6 + 0.2, abs=1e-4)
    assert fixed.item() == 5e6 + 0.1
    with pytest.raises(ValueError, match="no mask"):
        solvers.Unknowns(np.zeros((2, 1)), fixed=[False, True])


def test_steps_that_the_damping_keeps_small_are_not_convergence():
    def valley(x):
        return jnp.stack([x[0] + x[1], 1e-7 * (x[0] - x[1]) - 1])

    fit = solvers.least_squares(Problem([Unknowns(np.zeros((1, 2)))], [Residuals(valley, [(0, 0)])]))
    np.testing.assert_allclose(fit.blocks[0][0], [5e6, -5e6], rtol=1e-6)


@pytest.mark.parametrize("epoch", [0, 1.7e9, 1.7e12])
def test_a_large_value_does_not_end_the_search(epoch):
    def peak(p, t, y):
        return p[0] * jnp.exp(-(((t - p[1]) / p[2]) ** 2)) - y

    t = np.linspace(0, 300, 61)
    residuals = Residuals(peak, [(0, 0)], [epoch + t, 2 * np.exp(-(((t - 150) / 40) ** 2))])
    unknowns = [Unknowns(np.array([[1, epoch + 120, 100.0]])), Unknowns(np.array([[epoch]]), fixed=[0])]
    fit = solvers.least_squares(Problem(unknowns, [residuals]))
    np.testing.assert_allclose(np.asarray(fit.blocks[0][0]) - [0, epoch, 0], [2, 150, 40], rtol=1e-5)
    again = solvers.least_squares(Problem([Unknowns(fit.blocks[0]), unknowns[1]], [residuals]))
    assert again.converged
