"""Complex numbers, keys, solvers and habits of real programs, where a table of cases would not do."""

import cmath
import importlib
import itertools

import jax
import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
import scipy.optimize

import ramie
import ramie.numpy as rnp
from oracle import agree
from ramie import backward, lax, random
from ramie.errors import Error
from ramie.experimental.ode import odeint
from ramie.scipy import linalg
from ramie.test_util import check_grads

RNG = np.random.default_rng(0)
SQUARE = RNG.normal(size=(5, 5))
SQUARES = {"real": SQUARE, "complex": SQUARE + 1j * RNG.normal(size=(5, 5))}


@pytest.fixture
def x64():
    with ramie.enable_x64():
        yield


def assert_close(actual, expected, tolerance=1e-11):
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "name",
    [
        "sqrt",
        "log",
        "exp",
        "asin",
        "acos",
        "atan",
        "asinh",
        "acosh",
        "atanh",
        "sin",
        "cos",
        "tan",
        "sinh",
        "cosh",
        "tanh",
    ],
)
def test_branch_cuts_and_far_values_are_c99s(name, x64):
    parts = [0.0, -0.0, 1e-200, 0.5, -0.5, 2.0, -2.0, 30.0]
    if name[0] in "al" or name == "sqrt":
        parts += [1e300, -1e300]
    z = np.array([complex(*each) for each in itertools.product(parts, repeat=2) if any(each)])
    expected = np.array([getattr(cmath, name)(each) for each in z])
    for f in (getattr(rnp, name), ramie.jit(getattr(rnp, name))):
        np.testing.assert_allclose(f(z), expected, rtol=1e-13)


@pytest.mark.parametrize(
    "name", ["sqrt", "log", "asin", "acos", "atan", "asinh", "acosh", "atanh", "sinh", "cosh", "tanh"]
)
def test_parts_that_are_not_finite_are_c99s(name, x64):
    z = np.array([complex(*each) for each in itertools.product([0, 2, np.inf, np.nan], repeat=2)][1:])
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(z)
    actual = np.asarray(getattr(rnp, name)(z))
    np.testing.assert_allclose(abs(actual.view(float)), abs(expected.view(float)), rtol=1e-13)


def test_a_real_operand_keeps_numpys_side_of_the_cut():
    x, one = np.float32([-4, 4]), np.complex64(1)
    for f in (lambda xp: xp.asarray(x) * one, lambda xp: -1 * xp.asarray(x * one), lambda xp: xp.asarray(one) / x):
        assert_close(rnp.sqrt(f(rnp)), np.sqrt(f(np)))
    assert (rnp.asarray(0.1j, "complex128") / 0.1).item() == 1j


def test_complex_division_and_size_do_not_overflow_early():
    for scale in (1e30, 1e-30):
        z = np.complex64(3 + 4j) * np.float32(scale)
        assert_close(rnp.abs(z) / scale, 5, 1e-6)
        assert_close(ramie.jit(rnp.divide)(z, z * 1j), -1j, 1e-6)


def test_complex_derivatives_follow_jax():
    agree(lambda fw: fw.top.grad(lambda z: fw.np.abs(z) ** 2 + z.imag)(1 + 2j))
    agree(lambda fw: fw.top.grad(fw.np.sin, holomorphic=True)(1 + 2j))
    agree(lambda fw: fw.top.hessian(lambda z: (z**3).sum(), holomorphic=True)(fw.np.array([1j, 2])))
    for f in (rnp.sign, rnp.acosh):
        check_grads(f, (-1 + 0.5j,), 2)
    with pytest.raises(Error, match="holomorphic"):
        ramie.grad(rnp.sin)(1j)


@pytest.mark.parametrize("length", [1, 2, 17, 360, 1009, 2**14])
def test_transforms_of_any_length(length, x64):
    x = RNG.normal(size=(3, length))
    assert_close(rnp.fft.fft(x + 1j * x[::-1]), np.fft.fft(x + 1j * x[::-1]))
    assert_close(ramie.jit(lambda x: rnp.fft.irfft(rnp.fft.rfft(x), length))(x), x)


@pytest.mark.parametrize(
    ("name", "forward", "count"),
    [
        *[(name, getattr(jax.numpy, name), 1) for name in ("real", "imag", "angle", "conj", "abs", "reciprocal")],
        ("add", jax.numpy.add, 2),
        ("sub", jax.numpy.subtract, 2),
        ("mul", jax.numpy.multiply, 2),
        ("div", jax.numpy.divide, 2),
        ("polar", lambda size, angle: size * jax.numpy.exp(1j * angle), 2),
    ],
)
def test_a_complex_backward_op_points_uphill(name, forward, count):
    inputs = [SQUARES["complex"][i].astype("c8") for i in range(count)]
    inputs = [each.real for each in inputs] if name == "polar" else inputs
    result, pullback = jax.vjp(forward, *inputs)
    grad = SQUARES["complex" if result.dtype.kind == "c" else "real"][4].astype(result.dtype)
    for got, want in zip(getattr(backward, name + "_bw")(grad, *inputs), pullback(grad.conj()), strict=True):
        assert got.dtype == want.dtype
        assert_close(got, want.conj(), 2e-5)


def test_keys_move_whole_and_refuse_arithmetic():
    def draws(fw):
        keys = fw.random.split(fw.random.key(3), 6)
        moved = [fw.np.roll(keys, 1)[0], keys.reshape(2, 3).T[2, 1], fw.np.stack([keys, keys[::-1]])[1, 2]]
        moved += [
            keys.at[1].set(keys[4])[1],
            fw.np.where(True, keys[5], keys[0]),
            fw.top.jit(lambda k: k[fw.np.array(2)])(keys),
        ]
        return keys.shape, keys == keys[1], [fw.random.uniform(key) for key in moved]

    agree(draws)
    for misuse in (
        lambda k: k + 1,
        lambda k: k.sum(),
        lambda k: k.astype("uint32"),
        lambda k: k.at[0].set(5),
        np.asarray,
    ):
        with pytest.raises((Error, TypeError), match="key"):
            misuse(random.split(random.key(0)))
    assert ramie.device_get({"key": random.key(0)})["key"] == random.key(0)
    assert random.key_impl(random.key(0)) == "threefry2x32"
    assert random.key_dtype() == random.key(0).dtype


@pytest.mark.parametrize("kind", SQUARES)
def test_factorisations_without_a_unique_answer(kind, x64):
    a = SQUARES[kind]
    values, vectors = rnp.linalg.eig(a)
    assert_close(a @ vectors, vectors * values)
    left = lax.linalg.eig(a)[1].conj().T
    assert_close(left @ a, values[:, None] * left)
    for form, z in (linalg.schur(a), linalg.schur(a, "complex"), linalg.hessenberg(a, calc_q=True)):
        assert_close(z @ form @ z.conj().T, a)
        assert not np.tril(form, -2).any()
    q, r, order = linalg.qr(a, pivoting=True)
    assert_close(q @ r, a[:, order])
    assert order.tolist() == scipy.linalg.qr(a, pivoting=True)[2].tolist()
    assert_close(linalg.qr_multiply(a, a, "left")[0], linalg.qr(a)[0] @ a)
    definite = a @ a.conj().T + np.eye(5)
    assert_close(
        linalg.eigh(a + a.conj().T, definite, eigvals_only=True), scipy.linalg.eigvalsh(a + a.conj().T, definite)
    )
    for f in (
        lambda a: abs(rnp.linalg.eig(a)[1]),
        lambda a: abs(rnp.linalg.qr(a)[0]),
        lambda a: abs(rnp.linalg.svd(a)[0]),
        lambda a: abs(rnp.linalg.eigh(a)[1]),
        lambda a: linalg.sqrtm(a + 5 * np.eye(5)),
        lambda a: linalg.solve_sylvester(a, definite + 9, a),
    ):
        check_grads(f, (a,), 1)


def test_names_newer_than_the_pinned_jax(x64):
    x, y = np.array([-0.9, 1e-9, 0.25]), np.array([2.0, -1, 0.5])
    for actual, expected in [
        (lax.sinpi(x), np.sin(np.pi * x)),
        (lax.cospi(x), np.cos(np.pi * x)),
        (lax.tanpi(x), np.tan(np.pi * x)),
        (lax.asinpi(x), np.arcsin(x) / np.pi),
        (lax.acospi(x), np.arccos(x) / np.pi),
        (lax.atanpi(x), np.arctan(x) / np.pi),
        (lax.atan2pi(x, y), np.arctan2(x, y) / np.pi),
        (lax.exp2m1(x), np.expm1(x * np.log(2))),
        (lax.log2(x + 1), np.log2(x + 1)),
        (lax.log2p1(x), np.log1p(x) / np.log(2)),
        (lax.one_minus_square(x), 1 - x * x),
        (lax.fma(x, y, x), x * y + x),
        (lax.fmuladd(x, y, x), x * y + x),
        (lax.mulhi(np.int8([100, -100]), np.int8(77)), [30, -31]),
        (lax.stack([x, y], 1), np.stack([x, y], 1)),
        (lax.unstack(x)[2], 0.25),
        (lax.broadcast_like(2.0, x), [2, 2, 2]),
        (lax.empty((2,), int), [0, 0]),
        (lax.composite(rnp.sin, "sine")(x), np.sin(x)),
        (rnp.minmax(y), (-1, 2)),
        (rnp.top_k(y, 2), ([2, 0.5], [0, 2])),
        (linalg.invhilbert(4), scipy.linalg.invhilbert(4)),
        (linalg.invpascal(4), scipy.linalg.invpascal(4)),
        (linalg.invpascal(4, "lower"), scipy.linalg.invpascal(4, "lower")),
    ]:
        np.testing.assert_allclose(np.asarray(actual), expected, rtol=1e-13)


def test_collectives_that_move_whole_values():
    def moved(fw):
        f = lambda x: (fw.lax.pshuffle(x, "i", [2, 0, 1]), fw.lax.pswapaxes(x, "i", 0), fw.lax.pmean(x * 1j, "i"))  # noqa: E731
        return fw.top.vmap(f, axis_name="i")(fw.np.arange(9.0).reshape(3, 3))

    agree(moved)
    assert ramie.vmap(lambda x: lax.pbroadcast(x, "i", 2), axis_name="i")(rnp.arange(3)).tolist() == [2, 2, 2]


def test_numpys_own_functions_take_arrays(tmp_path):
    z = rnp.array([1 + 2j, 3])
    rnp.save(tmp_path / "z.npy", z)
    rnp.savez(tmp_path / "both.npz", z=z)
    assert rnp.load(tmp_path / "z.npy").tolist() == rnp.load(tmp_path / "both.npz")["z"].tolist() == [1 + 2j, 3]
    before = rnp.get_printoptions()
    with rnp.printoptions(precision=2):
        assert rnp.array_str(rnp.array([1 / 3])) == "[0.33]" and "[0.33]" in rnp.array_repr(rnp.array([1 / 3]))
    rnp.set_printoptions(precision=before["precision"])
    assert rnp.einsum_path("ij,jk,kl", *map(rnp.ones, [(9, 2), (2, 9), (9, 2)]))[0][1] == (1, 2)


def test_an_ode_and_its_derivatives(x64):
    def slope(y, t, rate):
        return {"x": y["v"], "v": -rate * rnp.sin(y["x"]) + t / 9}

    times = np.linspace(0, 4, 5)
    solve = lambda x, rate, t: odeint(slope, {"x": x, "v": 0.0}, t, rate, rtol=1e-11, atol=1e-11)["x"]  # noqa: E731
    expected = scipy.integrate.odeint(
        lambda y, t: [y[1], -2 * np.sin(y[0]) + t / 9], [1, 0], times, rtol=1e-12, atol=1e-12
    )
    assert_close(solve(1.0, 2.0, times), expected[:, 0], 1e-8)
    assert_close(ramie.vmap(solve, (None, 0, None))(1.0, np.array([0.5, 2]), times)[1], expected[:, 0], 1e-8)
    check_grads(ramie.jit(solve), (1.0, 2.0, times), 1, ["rev"])
    check_grads(ramie.jit(ramie.grad(lambda rate: solve(1.0, rate, times)[-1])), (2.0,), 1, ["rev"])
    assert rnp.isnan(odeint(lambda y, t: y * y, 1.0, np.array([0, 0.5, 2]), mxstep=200)).tolist() == [
        False,
        False,
        True,
    ]


def test_minimize(x64):
    def rosenbrock(x, a):
        return rnp.sum(a * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    minimize = ramie.jit(lambda x, a: ramie.scipy.optimize.minimize(rosenbrock, x, (a,), method="BFGS"))
    found = ramie.vmap(minimize, (None, 0))(np.array([-1.2, 1, 0.3]), np.array([5.0, 100]))
    assert found.success.all()
    assert_close(found.x, np.ones((2, 3)), 1e-5)
    assert (
        ramie.scipy.optimize.minimize(rosenbrock, np.zeros(3), (100,), method="BFGS", options={"maxiter": 2}).status
        == 1
    )


def test_the_example_libraries_train_as_jaxs_do():
    def train(fw):
        stax, optimizers = (
            importlib.import_module(f"{fw.top.__name__}.example_libraries.{name}") for name in ("stax", "optimizers")
        )
        init, apply = stax.serial(
            stax.Conv(3, (2, 2)),
            stax.BatchNorm(),
            stax.Relu,
            stax.MaxPool((2, 2)),
            stax.FanOut(2),
            stax.parallel(stax.Identity, stax.Tanh),
            stax.FanInSum,
            stax.Flatten,
            stax.Dense(2),
            stax.LogSoftmax,
        )
        x = fw.random.normal(fw.random.key(1), (4, 4, 4, 2))
        gradient = fw.top.jit(fw.top.grad(lambda params: apply(params, x)[:, 0].mean()))
        outputs = []
        for start, update, params_of in (
            optimizers.momentum(optimizers.exponential_decay(0.1, 2, 0.5), 0.9),
            optimizers.sgd(0.1),
        ):
            state = start(init(fw.random.key(0), x.shape)[1])
            for step in range(3):
                state = update(step, gradient(params_of(state)), state)
            outputs.append(apply(params_of(state), x))
        return outputs

    agree(train)


@pytest.mark.parametrize("name", ["adam", "adagrad", "rmsprop", "rmsprop_momentum", "nesterov"])
def test_an_example_optimizer(name):
    def descend(fw):
        make = getattr(importlib.import_module(f"{fw.top.__name__}.example_libraries.optimizers"), name)
        start, update, params_of = make(0.1, 0.8) if name == "nesterov" else make(0.1)
        state = start({"w": fw.np.array([1.0, -2])})
        for step in range(3):
            state = update(step, {"w": fw.np.sin(params_of(state)["w"])}, state)
        return params_of(state)

    agree(descend)


def test_callbacks_run_once_and_in_order():
    seen = []

    @ramie.jit
    def f(x):
        ramie.debug.callback(lambda x: seen.append(x.item()), x)
        count = ramie.experimental.io_callback(lambda: np.int32(len(seen)), ramie.ShapeDtypeStruct((), "int32"))
        lax.fori_loop(0, 2, lambda i, _: ramie.debug.callback(lambda i: seen.append(i.item()), i), None)
        return count

    assert (f(7).item(), f(8).item(), seen) == (1, 4, [7, 0, 1, 8, 0, 1])


def test_without_jit_values_are_plain():
    f = ramie.jit(lambda x: lax.fori_loop(0, 3, lambda i, y: y + 1 if y > 1 else y * 3, x))
    with ramie.disable_jit():
        assert f(1) == 5
    with pytest.raises(Error, match="traced"):
        f(1)


def test_numbers_come_out_of_transforms_where_no_derivative_is_lost():
    constant = rnp.array(2.0)
    assert ramie.vmap(lambda x: x * float(constant + 1))(rnp.ones(2)).tolist() == [3, 3]
    assert ramie.grad(lambda x: x * float(lax.stop_gradient(x)))(4.0) == 4
    with pytest.raises(Error, match="cannot become a float"):
        ramie.grad(lambda x: x * float(x))(4.0)


def test_a_long_loop_outside_jit_is_compiled_and_a_short_one_is_not():
    for steps, compiles in ((2, 0), (10_000, 1)):
        with ramie.profile() as profile:
            assert lax.fori_loop(0, steps, lambda i, total: total + i, 0) == steps * (steps - 1) // 2
        assert profile.compiles == compiles


def test_custom_rules_take_jaxs_options():
    def gradients(fw):
        f = fw.top.custom_vjp(lambda x, n: x * n, nondiff_argnames=("n",))
        f.defvjp(lambda x, n: (x.value * n, x.value), lambda n, x, g: (g * x + n,), symbolic_zeros=True)
        g = fw.top.custom_gradient(lambda x: (x * x, lambda g: g * 7))
        return fw.top.grad(lambda x: f(x, 3) + g(x))(2.0), fw.top.linear_transpose(
            lambda x: x[::-1] * 2, fw.np.ones(2)
        )(fw.np.arange(2.0))

    agree(gradients)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: ramie.jit(lambda p: p)({"layer": [1.0, "text"]}), r"\['layer'\]\[1\]"),
        (lambda: ramie.jit(lambda x, n: x[:n])(rnp.ones(3), 2), "dynamic_slice"),
        (lambda: ramie.jit(rnp.nonzero)(rnp.ones(3)), "size"),
        (lambda: rnp.fft.fft(rnp.ones(3), -1), "positive"),
        (lambda: odeint(lambda y, t: 1j * y, 1.0, rnp.arange(2.0)), "y0"),
        (lambda: ramie.scipy.special.hyp2f1, "What is left out"),
        (lambda: ramie.linear_transpose(lambda x: 2 * x, 1), "floats"),
        (lambda: check_grads(lambda x: x * lax.stop_gradient(x), (2.0,), 1), "forward mode"),
    ],
)
def test_a_mistake_is_explained(mistake, words):
    with pytest.raises(Exception, match=words):
        mistake()
