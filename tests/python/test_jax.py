"""JAX's own programs, compiled by Ramie. This file also runs against the newest JAX."""

import gc
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.experimental
import jax.extend
import jax.numpy as jnp
import numpy as np
import pytest
from corpus import libraries
from jax import lax

import ramie
import ramie.jax
from ramie.jax import _importer, _private

ROOT = Path(__file__).parents[2]
X = np.random.default_rng(0).uniform(-2, 2, (6, 5)).astype(np.float32)


@pytest.fixture(autouse=True)
def afterwards_xla_compiles():
    yield
    ramie.jax.disable()


@pytest.fixture
def strict():
    ramie.jax.enable(strict=True)


def plain(tree):
    leaves = jax.tree.leaves(tree)
    return [np.asarray(jax.random.key_data(x) if _importer.is_key(x.dtype) else x) for x in leaves]


def assert_as_on_xla(f, *args, tolerance=2e-5):
    expected = plain(jax.jit(f)(*args))
    ramie.jax.enable(strict=True)
    actual = plain(jax.jit(f)(*args))
    assert ramie.jax.report().compiled
    for got, want in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        if jnp.issubdtype(want.dtype, jnp.inexact):
            np.testing.assert_allclose(got.astype(complex), want.astype(complex), rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(got, want)


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=200)


def pooled(x, start, function):
    return lax.reduce_window(x, start, function, (3, 2), (2, 1), "SAME")


def convolved(x, **options):
    image, kernel = jnp.tile(x, (2, 2)).reshape(2, 6, 5, 2), x[:3, :4].reshape(3, 2, -1, 2)[:, :, :1]
    kernel = jnp.repeat(kernel, 2 // options.get("feature_group_count", 1), 2)
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.grad(
        lambda *both: jnp.sin(lax.conv_general_dilated(*both, dimension_numbers=layout, **options) / 9).sum(), (0, 1)
    )(image, kernel)


def draws(key):
    keys = jax.random.split(key, (2, 3))
    return (
        jax.vmap(jax.vmap(lambda k: jax.random.normal(k, (3,))))(keys),
        jax.vmap(jax.random.fold_in, (None, 0))(key, jnp.arange(3)),
        [jax.random.bits(key, (5,), dtype) for dtype in ("uint8", "uint16", "uint32")],
        jnp.where(jnp.arange(3) > 0, keys[0], keys[1])[jnp.array([2, 0])],
        keys[0] == keys[0, 1],
        jax.random.permutation(key, 9),
        jax.random.gamma(key, jnp.array([0.3, 4.0])),
        jax.random.poisson(key, jnp.array([2.0, 40.0])),
        jax.random.randint(key, (4,), -3, 900),
        jax.random.split(jax.random.PRNGKey(-7)),
    )


def with_refs(x):
    total = jax.new_ref(jnp.zeros(5))

    def add(i, _):
        total[...] += jnp.asarray(x)[i]

    lax.fori_loop(0, 6, add, None)
    return total[...]


OUTSIDE = np.array([-9, -1, 0, 4, 6, 40])
PROGRAMS = {
    "scans": lambda x: jax.grad(
        lambda x: lax.scan(lambda c, r: (jnp.tanh(c * r), (c, r)), x[0], x, reverse=True)[0][1]
    )(x),
    "scan of nothing": lambda x: lax.scan(lambda c, r: (c + r, c), x[0], x[:0]),
    "batched while": jax.vmap(lambda r: lax.while_loop(lambda v: v.sum() < 40, lambda v: v * v + 1, r)),
    "switch": lambda x: [lax.switch(i, [jnp.sin, jnp.cos], x) for i in jnp.array([-3, 1, 7])],
    "platforms": lambda x: lax.platform_dependent(x, tpu=jnp.sin, default=jnp.cos),
    "checkpoint": jax.grad(lambda x: jax.checkpoint(lambda y: jnp.sin(jnp.sin(y)))(x).sum()),
    "gathers outside": lambda x: [x.at[OUTSIDE].get(mode=mode) for mode in ("clip", "fill", "promise_in_bounds")],
    "blocks": lambda x: [
        getattr(x.at[1:, 1:-1], how)(x[:-1, 2:]).at[0, 1:].set(2) for how in ("add", "subtract", "min")
    ],
    "scatters outside": lambda x: [x.at[OUTSIDE].add(x, mode=mode) for mode in ("clip", "drop", "promise_in_bounds")],
    "scatters": lambda x: [getattr(x.at[1:3, ::2], how)(0.5) for how in ("set", "multiply", "min", "max", "subtract")],
    "apply": lambda x: x.at[jnp.array([1, 1, 4])].apply(jnp.sin),
    "slices outside": lambda x: [
        lax.dynamic_slice(x, (i, i), (2, 3), allow_negative_indices=False) for i in jnp.array(OUTSIDE)
    ],
    "pooling": lambda x: jax.value_and_grad(lambda y: (pooled(y, -np.inf, lax.max) ** 2).sum())(x.round()),
    "pooling forward": lambda x: jax.jvp(
        lambda y: pooled(y, np.inf, lax.min) + pooled(y, 0.0, lax.add), (x,), (x * x,)
    ),
    "any window": lambda x: pooled(x, 1.0, lambda a, b: a * b),
    "strided convolution": lambda x: convolved(x, window_strides=(2, 3), padding="SAME"),
    "dilated convolution": lambda x: convolved(x, window_strides=(2, 1), padding="VALID", rhs_dilation=(1, 2)),
    "transposed convolution": lambda x: convolved(
        x, window_strides=(1, 1), padding=[(2, 0), (-1, 3)], lhs_dilation=(2, 3)
    ),
    "depthwise convolution": lambda x: convolved(x, window_strides=(2, 1), padding="SAME", feature_group_count=2),
    "orders": lambda x: (jnp.argsort(x.round().at[0, 0].set(np.nan), 0), lax.top_k(x, 2), jnp.searchsorted(x[0], x[1])),
    "reductions": lambda x: (x[:0].max(0, initial=3), (x > 0).any(1), x.argmin(0), x.astype("int8").sum(dtype="int8")),
    "conversions": lambda x: [
        (x * 1e10).at[0, 0].set(np.nan).astype(to) for to in ("int32", "uint8", "bool", "float16")
    ],
    "integers": lambda x: [f(x.astype(int), x[::-1].astype(int)) for f in (lax.div, lax.rem, lax.shift_right_logical)],
    "narrow products": lambda x: jnp.dot(x.astype("int8") * 90, x.T.astype("int8"), preferred_element_type="int32"),
    "complex": lambda x: jax.grad(lambda y: jnp.abs(jnp.fft.ifft(jnp.fft.rfft2(y) ** 2).imag).sum() / 99)(x),
    "solves": jax.grad(lambda x: jnp.linalg.solve(x.T @ x, x[0]).sum() + jnp.linalg.cholesky(x.T @ x).sum()),
    "spectra": lambda x: (jnp.linalg.eigvalsh(x.T @ x), jnp.linalg.pinv(x), abs(jnp.linalg.qr(x)[1])),
    "float0": lambda x: jax.grad(lambda y, i: y[i].sum(), (0, 1), allow_int=True)(x, 2)[0],
    "draws": lambda x: draws(jax.random.key(x[0, 0].astype(int))),
    "refs": with_refs,
    "callback": jax.vmap(lambda r: jax.pure_callback(np.cumsum, r, r, vmap_method="sequential")),
    "constants": lambda x: (x @ X.T, jnp.uint32(2**32 - 1) + x.astype("uint32"), x, 2.0, np.arange(3)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_gives_xlas_values(name):
    assert_as_on_xla(PROGRAMS[name], X, tolerance=1e-4)


@pytest.mark.parametrize("name", ["threefry_partitionable", "enable_x64"])
def test_a_setting_changes_its_draws_as_it_does_xlas(name):
    with getattr(jax, name)(not getattr(jax.config, f"jax_{name}")):
        assert_as_on_xla(draws, jax.random.key(3))


def test_constants_may_be_passed_as_arguments():
    code = "import jax, numpy as np; w = np.arange(900.0); print(jax.jit(lambda x: jax.jit(lambda: w * x)() @ w)(2.0))"
    done = python(
        "-c", f"import ramie.jax; ramie.jax.enable(strict=True); {code}", JAX_USE_SIMPLIFIED_JAXPR_CONSTANTS="1"
    )
    assert float(done.stdout) == pytest.approx(2 * sum(i * i for i in range(900))), done.stderr


@pytest.mark.parametrize(
    "name", ["linen_cnn", "nnx_mlp", "optax_lbfgs", "diffrax_stiff", "numpyro_nuts", "blackjax_hmc"]
)
def test_a_program_on_a_library_needs_no_fallback(name):
    pytest.importorskip({"linen": "flax", "nnx": "flax"}.get(library := name.partition("_")[0], library))
    f, arguments = getattr(libraries, name)(jax, jnp)
    assert_as_on_xla(f, *arguments, tolerance=1e-3)


# Those of several devices or of one kind of hardware, and a few that are rare.
WITHOUT_A_RULE = """
    after_all all_gather all_to_all call_exported check core_map create_linear create_token custom_lin
    custom_partitioning dim_as_value dimension_size dot_general_ext ffi_call from_edtype geqp3 geqrf hessenberg
    householder_product inspect_sharding ormqr pbroadcast pmax_scatter pmin_scatter ppermute precv preduced psend psum
    pxor ragged_all_to_all ragged_dot_general raw_bits reduce_scatter reduced_vary_cast rng_bit_generator rng_uniform
    select_and_scatter shape_assertion to_edtype tridiagonal unreachable unreduced vary_unreduced_cast
"""


def test_the_primitives_without_a_rule_are_known():
    listing = (
        "import jax.scipy.linalg, jax.scipy.special, ramie.jax._private as p, ramie.jax._importer as i\n"
        "every = p.mlir._lowerings | p.mlir._platform_specific_lowerings['cpu']\n"
        "print(*{e.name for e, own in every.items() if not p.is_lowered_by_function(own.rule)} - {*i.RULES})"
    )
    names = python("-c", listing).stdout.split()
    assert "ffi_call" in names
    # The samplers' lowerings choose a function as they run.
    known = (*WITHOUT_A_RULE.split(), "ramie", "random_gamma", "random_poisson")
    assert [name for name in names if not name.startswith(known)] == []


def with_rbg_key(x):
    return jax.random.normal(jax.random.key(0, impl="rbg"), x.shape) + x


@pytest.mark.parametrize(
    ("f", "reason"),
    [
        (with_rbg_key, "key<rbg>"),
        (lambda x: x.astype(jnp.float8_e4m3fn).astype(float), "float8_e4m3fn"),
        (lambda x: jnp.linalg.qr(x, "raw")[0], "geqrf"),
        (lambda x: jnp.dot(x, x.T, precision="F32_F32_F32"), "algorithm"),
        (lambda x: jax.pmap(jnp.sin)(x[:4]), "several devices"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*jit-of-pmap")
def test_what_is_not_imported_stays_xlas_and_is_reported(f, reason):
    expected = jax.jit(f)(X)
    ramie.jax.enable()
    np.testing.assert_array_equal(jax.jit(f)(X), expected)
    assert reason in str(ramie.jax.report())
    assert ramie.jax.report().fell_back == 1
    ramie.jax.enable(strict=True)
    with pytest.raises(ramie.jax.Unsupported, match=reason):
        jax.jit(f)(X)


def test_an_unknown_parameter_or_a_namesake_is_not_taken_for_known(strict):
    closed = jax.make_jaxpr(jnp.sin)(X)
    closed.eqns[0].params["degrees"] = True
    with pytest.raises(ramie.jax.Unsupported, match="sin with degrees=True"):
        _importer.Importer(_private.expansion)(closed, ramie.numpy.asarray(X))
    namesake = jax.extend.core.Primitive("sin")
    namesake.def_abstract_eval(lambda x: x)
    jax.interpreters.mlir.register_lowering(namesake, jax.interpreters.mlir.lower_fun(jnp.negative, False))
    np.testing.assert_array_equal(jax.jit(namesake.bind)(X), -X)


def test_disable_gives_everything_back(strict):
    f = jax.jit(jnp.sin)
    assert "@ramie" in f.lower(X).as_text()
    ramie.jax.disable()
    assert "@ramie" not in f.lower(X).as_text()


def test_effects_run_once_and_in_order(strict, capsys):
    seen = []

    @jax.jit
    def f(x):
        def step(i, _):
            jax.debug.print("step {} of {x:.1f}", i, x=x, ordered=True)
            jax.experimental.io_callback(lambda v: seen.append(int(v)), None, i, ordered=True)

        lax.fori_loop(0, 2, step, None)

    f(1.0), f(2.0), jax.effects_barrier()
    assert capsys.readouterr().out == "step 0 of 1.0\nstep 1 of 1.0\nstep 0 of 2.0\nstep 1 of 2.0\n"
    assert seen == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("callback", "message"), [(lambda x: 1 / 0, "division by zero"), (lambda x: x[1:], "Incorrect")]
)
def test_a_failed_callback_reaches_the_caller(strict, callback, message):
    with pytest.raises((jax.errors.JaxRuntimeError, ValueError), match=message):
        jax.block_until_ready(jax.jit(lambda x: jax.pure_callback(callback, x, x) + 1)(X))


def test_a_callback_may_use_jax_while_calls_are_queued():
    code = """
import jax, jax.numpy as jnp, ramie.jax
ramie.jax.enable()
slow = jax.jit(lambda x: (x @ x).astype(jnp.float8_e4m3fn).astype(float))
f = jax.jit(lambda x: jax.pure_callback(lambda y: slow(y) + 1, x, x))
print(f(f(slow(jnp.zeros((256, 256)))))[0, 0])
"""
    assert python("-c", code).stdout == "257.0\n"


def test_a_donated_array_is_updated_where_it_is(strict):
    f = jax.jit(lambda x, y: (x.at[3].add(y[0]), y[::-1]), donate_argnums=(0, 1))
    x = jnp.zeros(1000) + 1
    address = x.unsafe_buffer_pointer()
    updated, flipped = f(x, jnp.arange(1.0, 1001))
    assert x.is_deleted()
    assert updated.unsafe_buffer_pointer() == address
    np.testing.assert_array_equal(updated, 1 + (np.arange(1000) == 3))
    np.testing.assert_array_equal(flipped, np.arange(1000, 0, -1))


def test_threads_compile_and_call_at_once(strict):
    shared = jax.jit(lambda x: jnp.cumsum(x[::-1]) * 2)

    def work(n):
        return jax.jit(lambda x: x + n)(shared(np.full(4000, n, np.float32)))[-1]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(16))) == [8001 * n for n in range(16)]


def test_subnormal_numbers_are_kept_on_every_thread(strict):
    result = jax.jit(lambda x: x * 0.5)(np.full(1 << 20, 2e-38, np.float32))
    assert set(np.asarray(result).view(np.uint32)) == {(np.float32(2e-38) * np.float32(0.5)).view(np.uint32)}


def test_code_lasts_as_long_as_jaxs_executable(strict):
    lowered = jax.jit(lambda x: x * 3).lower(X)
    call = weakref.ref(lowered._lowering.compile_args["keepalive"][0])
    executable = lowered.compile().runtime_executable()
    del lowered
    jax.clear_caches(), gc.collect()
    assert call() is None
    result = executable.execute_sharded([jnp.asarray(X)]).disassemble_into_single_device_arrays()
    np.testing.assert_array_equal(result[0][0], X * 3)


def test_its_calls_reach_neither_an_export_nor_the_persistent_cache(strict, tmp_path):
    assert "@ramie" not in jax.export.export(jax.jit(jnp.sin))(X).mlir_module()
    code = "import jax, ramie.jax; ramie.jax.enable(); print(jax.jit(lambda x: x * 3)(2.0))"
    done = python("-c", code, JAX_COMPILATION_CACHE_DIR=str(tmp_path), JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0")
    assert (done.stdout, list(tmp_path.glob("jit*"))) == ("6.0\n", [])


def test_check_compares_each_first_call():
    ramie.jax.enable(check=True)
    np.testing.assert_allclose(
        jax.jit(lambda x, unused: jnp.sin(x), donate_argnums=0)(jnp.array(X), 1), np.sin(X), 1e-6
    )
    with pytest.warns(UserWarning, match="differ by inf"):
        jax.jit(jnp.log)(np.float32(1e-40))  # XLA takes it for zero.
    *_, sine, _ = ramie.jax.report().records
    assert sine.difference < 1e-6
    assert min(sine.call_seconds) > 0


def test_the_command_runs_a_script_with_its_own_flags(tmp_path):
    (tmp_path / "beside.py").write_text("import jax\ndouble = jax.jit(lambda x: 2 * x)")
    (tmp_path / "main.py").write_text(
        "import sys, beside\nprint(__name__, sys.argv[1:], beside.double(4))\nsys.exit(3)"
    )
    done = python("-m", "ramie.jax", "--strict", "--report", tmp_path / "main.py", "--check", "-m")
    assert (done.returncode, done.stdout) == (3, "__main__ ['--check', '-m'] 8\n")
    assert "Ramie compiled 1 computations, and left 0 to XLA." in done.stderr


def test_an_unknown_version_is_tried_first(tmp_path):
    enable = "import jax, ramie.jax; jax.__version__ = '9.9'; ramie.jax.enable()"
    assert python("-c", enable).returncode == 0
    (tmp_path / "sitecustomize.py").write_text("from jax._src import compiler\ndel compiler._get_cache_key")
    broken = python("-c", enable, PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]))
    assert "ramie.jax does not work with JAX 9.9" in broken.stderr


def test_a_converted_function_takes_ramies_transforms():
    @jax.custom_vjp
    def clipped(x):
        return x

    clipped.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))

    def f(p, key):
        return {"y": (clipped(p["x"]) ** 3 * lax.stop_gradient(p["x"]) + jax.random.gamma(key, 2.0)).sum()}

    own, key = ramie.jax.convert(f), ramie.random.key(1)
    for transform in (lambda fw, g: fw.vmap(g, (0, None)), lambda fw, g: fw.grad(lambda *a: g(*a)["y"])):
        expected = transform(jax, f)({"x": X}, jax.random.key(1))
        actual = ramie.jit(transform(ramie, own))({"x": X}, key)
        np.testing.assert_allclose(*(next(iter(each.values())) for each in (actual, expected)), rtol=1e-5)
    np.testing.assert_allclose(ramie.jit(ramie.jax.convert(jnp.sin)).compile(X)(X), np.sin(X), rtol=1e-6)
    assert ramie.grad(ramie.grad(ramie.jax.convert(lambda x: x**3)))(2.0) == 12


def test_the_declarations_of_xlas_interface_are_jaxlibs():
    source = Path(__file__).with_name("xla_declarations.cc")
    includes = [f"-I{ROOT / 'python' / 'bindings'}", "-isystem", jax.ffi.include_dir()]
    subprocess.run([os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", *includes, source], check=True)


def test_top_k_orders_zeros_and_nans_as_xla_does():
    assert_as_on_xla(lambda x: lax.top_k(x, 5), np.float32([-0.0, 0, -np.nan, np.nan, -1, 2]))


def test_a_batched_loop_that_fills_a_buffer():
    def fill(start, xs):
        return lax.while_loop(lambda c: c[0] < 40, lambda c: (c[0] + 1, c[1].at[c[0]].set(c[0] * 1.0)), (start, xs))

    assert_as_on_xla(jax.vmap(fill), np.int32([0, 15, 50]), np.ones((3, 64), np.float32))
