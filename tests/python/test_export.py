"""Functions as libraries for C."""

import ctypes
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import workloads

import ramie
import ramie.numpy as jnp
from c_library import STRICT, CLibrary
from ramie import embedding

FIXTURES = Path(__file__).parents[1] / "fixtures"
rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def exported(f, *args, name="f", **options):
    return CLibrary(ramie.export(f, *args, name=name, **options).absolute())


def compile_and_run(source, *libraries, launcher=()):
    Path("main.c").write_text(source)
    subprocess.run(["cc", "-std=c99", *STRICT, "main.c", *libraries, "-lm"], check=True)
    return subprocess.run([*launcher, "./a.out"], capture_output=True, text=True, check=True).stdout


def test_fields_are_named_by_path_or_position():
    x = jnp.ones(2)
    library = exported(lambda s, m, xs, x: (s, x), {"state": {"w": x}, "b": x}, {"b": x}, [x, x], 1.0)
    assert [*library.fields("f", "inputs")] == ["arg0_b", "state_w", "arg1_b", "arg2_0", "arg2_1", "arg3"]
    assert [*library.fields("f", "outputs")] == ["b", "state_w", "out1"]
    assert [*exported(lambda: x, name="g").fields("g", "outputs")] == ["out0"]


@pytest.mark.parametrize("name", ["int", "a/../b", '*/ "x', "sin", "9", "main", "", "NULL"])
def test_any_names_give_a_header_that_compiles(name):
    keys = ['a"b', "a/b", "a.b", "a b", "*/ x", "int", "class", "", "é", "__x", "errno", "INT32_MAX", "int32_t", "0"]
    keys += ["a_b_2", "linux", "bool", "\n#error", "I", "EIO", "*/", "年龄", "weights_file", "??/", "x" * 5000]
    tree = {key: jnp.full(2, i) for i, key in enumerate(keys)}
    header = ramie.export(lambda x: x, tree, name=name, embed_weights=False)
    assert header.parent == Path()
    headers = "".join(f"#include <{each}.h>\n" for each in ("errno", "stdio", "stdlib", "math", "stdbool", "complex"))
    compile_and_run(
        f'{headers}#include "{header}"\nint main(void) {{ return !{header.stem}_error(0); }}', f"lib{header.stem}.a"
    )
    subprocess.run(["c++", "-std=gnu++20", *STRICT, "-fsyntax-only", "-xc++", header], check=True)


def test_an_output_may_be_where_any_input_is():
    library = exported(lambda a, b: (a + b, a[::-1] * b, a), jnp.ones(100), jnp.ones(100))
    for places in [(0, 1, None), (1, 0, None), (None, 0, 1), (None, None, 0)]:
        a, b = given = rng.normal(size=(2, 100)).astype(np.float32)
        expected = [a + b, a[::-1] * b, a.copy()]
        out = {f"out{i}": given[place] for i, place in enumerate(places) if place is not None}
        np.testing.assert_array_equal([*library({"arg0": a, "arg1": b}, out=out).values()], expected)


def test_a_failed_check_is_a_code_and_leaves_the_state_as_it_was():
    def step(x):
        ramie.debug.check(x[0] < 1, 'the "value" is {large}')
        return x + 1

    library, state = (
        exported(lambda x: ramie.lax.fori_loop(0, 2, lambda _, y: step(y), x), jnp.ones(1)),
        np.zeros(1, "f"),
    )
    with pytest.raises(RuntimeError, match=r'test_export.py:\d+: the "value" is {large}'):
        library({"arg0": state}, out={"out0": state})
    assert state == 0


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda x: jnp.linalg.eigvals(x), "needs LAPACK"),
        (lambda x: ramie.pure_callback(np.sin, x, x), "calls back"),
        (lambda x: ramie.debug.print("{}", x), "prints"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_its_line(f, words):
    with pytest.raises(ValueError, match=rf"test_export.py:{f.__code__.co_firstlineno}.*{words}"):
        ramie.export(f, jnp.eye(3))
    assert [*Path().iterdir()] == []


def test_work_that_a_library_usually_does_is_generated():
    def f(x, a, at):
        image = ramie.grad(lambda y: ramie.lax.conv(y, a[:3, :3].reshape(1, 1, 3, 3), (2, 2), "SAME").sum())(
            a[None, None]
        )
        sums = jnp.zeros(9000).at[at].add(1.5)
        return (
            abs(jnp.fft.rfft(x)),
            jnp.linalg.solve(a + 30 * jnp.eye(100), x[:100]),
            image,
            sums,
            ramie.lax.lgamma(abs(x).astype("float64")),
        )

    given = rng.normal(size=202).astype("f"), rng.normal(size=(100, 100)).astype("f"), rng.integers(0, 9000, 5000, "i")
    got = exported(f, *given)({f"arg{i}": x for i, x in enumerate(given)})
    for actual, expected in zip(got.values(), ramie.jit(f)(*given), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def test_a_training_step_shares_its_work_through_the_callers_threads():
    step, state, batch = workloads.mlp(ramie)
    library = exported(step, state, batch, threads=2)
    inputs = dict(zip(library.fields("f", "inputs"), ramie.tree.leaves((state, batch)), strict=True))
    task, counts = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int), []

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, task, ctypes.c_void_p)
    def parallel_for(_, count, run, context):
        counts.append(count)
        [*pool.map(lambda i: run(context, i), reversed(range(count)))]

    with ThreadPoolExecutor(2) as pool:
        shared = library(inputs, threads=(parallel_for, None))
    assert max(counts) > 1
    np.testing.assert_equal(shared, library(inputs))
    np.testing.assert_allclose(shared["out1"], ramie.jit(step)(state, batch)[1], rtol=1e-5)


@pytest.mark.parametrize("embeds", [True, False])
def test_several_sizes_share_their_weights(embeds):
    w, bias = jnp.array(rng.normal(size=(256, 300)), "float32"), jnp.array(1 + 2j)
    library = ramie.Library("layer", embed_weights=embeds)
    for rows in (1, 16):
        library.add(f"of{rows}", lambda x: x @ w.T + (bias * x[0, 0]).imag, ramie.ShapeDtypeStruct((rows, 300), "f"))
    own, x = CLibrary(library.save().absolute()), rng.normal(size=(16, 300)).astype("f")
    weights = None if embeds else np.fromfile("layer.safetensors", np.uint8)
    assert (Path("liblayer.a").stat().st_size > w.nbytes) == embeds
    for rows in (1, 16):
        expected = x[:rows] @ np.asarray(w).T + 2 * x[0, 0]
        np.testing.assert_allclose(own({"arg0": x, "weights_file": weights}, f"of{rows}")["out0"], expected, atol=1e-4)
        np.testing.assert_allclose(ramie.load_exported(f"of{rows}.ramie")(x[:rows]), expected, atol=1e-4)
    if not embeds:
        with pytest.raises(RuntimeError, match="not the file"):
            own({"arg0": x, "weights_file": weights[::-1]}, "of1")


@pytest.mark.parametrize("kind", ["float", "int8", "unpooled"])
def test_lookups_in_tables_export(kind):
    pooling = "sum" if kind == "unpooled" else "mean"
    tables = [embedding.Table("a", 50, 4, pooling=pooling), embedding.Table("b", 9, 4, hashed=True)]
    bags = (embedding.EmbeddingCollection if kind == "unpooled" else embedding.EmbeddingBagCollection)(tables, 0)
    bags = bags.quantize() if kind == "int8" else bags
    batch = embedding.KeyedJagged(["a", "b"], [3, 49, 3, 10**12, -5], lengths=[2, 0, 1, 0, 2, 0])
    library = exported(lambda x: bags(x), batch)
    inputs = dict(zip(library.fields("f", "inputs"), ramie.tree.leaves(batch), strict=True))
    np.testing.assert_allclose(library(inputs)["out0"], bags(batch), atol=1e-7)
    with pytest.raises(RuntimeError, match="outside its table"):
        library(inputs | {next(iter(inputs)): np.asarray(batch.values) + 1})


def test_two_libraries_go_in_one_program_and_show_only_their_own_names():
    for name, factor in [("first", 5), ("second", 6)]:
        ramie.export(lambda x, factor=factor: jnp.sin(x) * factor, 1.0, name=name)
    symbols = subprocess.run(["nm", "-g", "libfirst.a"], capture_output=True, text=True, check=True).stdout
    assert {*re.findall(r" [A-Z] (\w+)", symbols)} <= {"first", "first_error", "sinf", "memmove"}
    source = """#include <stdio.h>
        #include "first.h"
        #include "second.h"
        int main(void) {
          char room[FIRST_WORKSPACE_BYTES + SECOND_WORKSPACE_BYTES];
          float x = 1.5707964f, a = 0, b = 0;
          int code = first(&(first_inputs){&x}, &(first_outputs){&a}, room);
          second(&(second_inputs){&x}, &(second_outputs){&b}, room);
          printf("%g %g %s", a, b, first_error(code));
        }"""
    assert compile_and_run(source, "libfirst.a", "libsecond.a") == "5 6 no error"
    if shutil.which("qemu-x86_64"):
        old = compile_and_run(source, "libfirst.a", "libsecond.a", launcher=["qemu-x86_64", "-cpu", "Nehalem"])
        assert old.startswith("0 0 this library is for x86-64-v3")


def test_a_damaged_or_foreign_module_is_an_error():
    ramie.export(jnp.sin, 1.0, name="arm", target="aarch64")
    whole = Path("arm.ramie").read_bytes()
    flipped = whole[:99] + bytes([whole[99] ^ 1]) + whole[100:]
    for contents, words in [
        (whole, "compiled for aarch64"),
        (flipped, "damaged"),
        (whole[:-1], "damaged"),
        (b"", "is not a"),
    ]:
        Path("f.ramie").write_bytes(contents)
        with pytest.raises(ValueError, match=words):
            ramie.load_exported("f.ramie")


def test_version_1_of_a_module_loads():
    x = np.arange(3, dtype=np.float32)
    np.testing.assert_allclose(
        ramie.load_exported(FIXTURES / "function1.ramie")(x), np.cumsum(np.exp(x) * [1, 2, 3]), 1e-6
    )


def test_a_flax_model_with_an_optax_optimiser_trains_to_jaxs_losses():
    import flax.linen as nn
    import jax
    import optax

    model = nn.Sequential([nn.Conv(4, (3,), strides=2), nn.gelu, nn.Dropout(0.2, deterministic=False), nn.Dense(1)])
    optimizer, x, key = optax.adamw(0.01), rng.normal(size=(8, 10, 2)).astype("f"), jax.random.key(0)

    @jax.jit
    def step(state, x):
        weights, moments, key = state
        key, own = jax.random.split(key)
        loss, slope = jax.value_and_grad(lambda w: ((model.apply(w, x, rngs=own) - 1) ** 2).mean())(weights)
        updates, moments = optimizer.update(slope, moments, weights)
        return (optax.apply_updates(weights, updates), moments, key), loss

    weights = model.init(key, x)
    state = weights, optimizer.init(weights), key
    library = exported(step, state, x)
    memory = [np.array(jax.random.key_data(each) if each is key else each) for each in jax.tree.leaves(state)]
    inputs = dict(zip(library.fields("f", "inputs"), [*memory, x], strict=True))
    out = dict(zip(library.fields("f", "outputs"), memory, strict=False))
    for _ in range(20):
        state, loss = step(state, x)
        np.testing.assert_allclose(library(inputs, out=out)["out1"], loss, rtol=1e-4)


def test_workspaces_do_not_grow_with_squares():
    def step(carry, u):
        return (jnp.zeros_like(carry[0]), carry[1] / 2 + carry[0].sum() + jnp.sin(u)), None

    def loop(m, u):
        return ramie.lax.scan(step, (m, u[0]), u)[0][1]

    for f, *args in (jnp.linalg.qr, jnp.zeros((20000, 3))), (loop, jnp.zeros(100000, int), jnp.zeros(1000)):
        header = ramie.export(f, *args, name="f").read_text()
        assert int(header.split("F_WORKSPACE_BYTES")[1].split()[0]) < 2_000_000


def test_a_jax_functions_static_and_weak_arguments_stay_so():
    jax = pytest.importorskip("jax")
    f = jax.jit(lambda x, k, scale: x[:k] * scale, static_argnames="k")
    assert "out0; /* bf16[2] */" in ramie.export(f, jax.numpy.ones(4, "bfloat16"), 2, 0.5, name="f").read_text()
