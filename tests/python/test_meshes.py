"""shard_map, pmap and the collectives give what JAX does on 4 host devices. The last tests run these in 2 processes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import JAX, RAMIE, agree, assert_same
from ramie import P, lax, nn
from ramie.errors import Error

ramie.distributed.initialize()

X = np.random.default_rng(0).normal(size=(16, 8)).astype(np.float32)
ONE_TO_FOUR = np.arange(1, 5, dtype=np.float32)
PAIRS = [[0, 1], [2, 3]]


@pytest.fixture(autouse=True)
def four_devices():
    before = ramie.config.cpu_devices
    ramie.config.update("cpu_devices", 4 // ramie.process_count())
    yield
    ramie.config.update("cpu_devices", before)


def mesh_of(fw, **sizes):
    return fw.top.make_mesh(tuple(sizes.values()), tuple(sizes), (fw.top.sharding.AxisType.Auto,) * len(sizes))


def on_line(fw, f, in_specs="i", out_specs="i", **options):
    in_specs, out_specs = fw.top.tree.map(lambda name: fw.top.P(*name), (in_specs, out_specs))
    return fw.top.shard_map(f, mesh=mesh_of(fw, i=4), in_specs=in_specs, out_specs=out_specs, **options)


COLLECTIVES = [
    "lax.psum(x, 'i') * x",
    "lax.pmean({'a': x}, 'i')['a'] * lax.psum(1, 'i') * x",
    "lax.all_gather(x, 'i')",
    "lax.all_gather(x, 'i', axis=1, tiled=True)",
    "lax.all_gather(x, 'i', axis=2, axis_index_groups=PAIRS)",
    "lax.psum_scatter(x, 'i')",
    "lax.psum_scatter(x, 'i', scatter_dimension=1, tiled=True, axis_index_groups=PAIRS)",
    "lax.all_to_all(x, 'i', 0, 0)",
    "lax.all_to_all(x, 'i', 1, 0, tiled=True)",
    "lax.ppermute(x, 'i', [(0, 1), (1, -1), (3, 0)])",
    "x * lax.axis_index('i') + lax.axis_size('i')",
    "x - lax.pmax(lax.stop_gradient(x), 'i') * lax.pmin(lax.stop_gradient(x), 'i')",
]


@pytest.mark.parametrize("check_vma", [True, False])
@pytest.mark.parametrize("code", COLLECTIVES)
def test_a_collective_has_jaxs_values_and_gradients_inside_and_outside(code, check_vma):
    def program(fw):
        def f(x):
            return eval(code, {"lax": fw.lax, "PAIRS": PAIRS, "x": x})

        def gradient(g):
            return fw.top.grad(lambda x: fw.np.sin(g(x)).sum())

        mapped = on_line(fw, f, check_vma=check_vma)
        inside = on_line(fw, gradient(f), check_vma=check_vma)
        return fw.top.jit(lambda x: (mapped(x), gradient(mapped)(x), inside(x), fw.top.vmap(mapped)(x[None])))(X)

    agree(program)


@pytest.mark.parametrize(
    "options", [{"concat_axis": 0}, {"concat_axis": 2}, {"concat_axis": 0, "tiled": True, "axis_index_groups": PAIRS}]
)
def test_the_exchanges_that_jax_cannot_transform_have_its_values(options):
    agree(lambda fw: on_line(fw, lambda x: fw.lax.all_to_all(x, "i", 1, **options))(X.reshape(8, 4, 4)))


def test_a_tensor_parallel_layer_on_two_axes():
    def program(fw):
        spec = fw.top.P

        def loss(weights, x):
            hidden = fw.np.tanh(x @ fw.lax.all_gather(weights["up"], "data", tiled=True) + weights["bias"])
            return fw.lax.pmean(fw.np.square(fw.lax.psum(hidden @ weights["down"], "model")).mean(), "data")

        specs = {"up": spec("data", "model"), "bias": spec("model"), "down": spec("model", None)}
        mapped = fw.top.shard_map(
            fw.top.checkpoint(loss), mesh=mesh_of(fw, data=2, model=2), in_specs=(specs, spec("data")), out_specs=spec()
        )
        return fw.top.jit(fw.top.value_and_grad(mapped))({"up": X[:8], "bias": X[0], "down": X[8:] / 4}, X)

    agree(program)


@pytest.mark.parametrize("axes", [("a", "b"), ("b", "a")])
def test_ppermute_over_two_axes_counts_as_jax_does(axes):
    def program(fw):
        spec = fw.top.P(("a", "b"))
        shift = lambda x: fw.lax.ppermute(x, axes, [(0, 1), (1, 2), (2, 3), (3, 0)])  # noqa: E731
        return fw.top.shard_map(shift, mesh=mesh_of(fw, a=2, b=2), in_specs=spec, out_specs=spec)(ONE_TO_FOUR)

    agree(program)


def test_a_named_vmap_has_the_collectives():
    def program(fw):
        def f(x):
            y = fw.lax.psum(x, "b") * fw.lax.all_gather(x, "b")[1] + fw.lax.ppermute(x, "b", [(0, 1), (1, 0)])
            return y * fw.lax.axis_index("b"), fw.top.grad(lambda a: fw.lax.pmean((a * a).sum(), "b"))(x)

        return fw.top.vmap(f, axis_name="b")(X[:2])

    agree(program)


def test_pmap_takes_jaxs_options():
    def program(fw):
        def f(x, w, power, *, shift):
            return {"each": x**power * w + shift, "all": fw.lax.psum(x, "i")}

        out_axes = {"each": 1, "all": None}
        mapped = fw.top.pmap(f, "i", in_axes=(1, None, None), out_axes=out_axes, static_broadcasted_argnums=2)
        return mapped(X[:3, :4], X[0, :3], 2, shift=ONE_TO_FOUR)

    agree(program)


def test_nested_pmaps_are_one_mesh():
    def f(x):
        return x / lax.psum(x, "rows") + lax.pmean(x, ("rows", "columns"))

    x = np.abs(X[:2, :2])
    assert_same(ramie.pmap(ramie.pmap(f, "columns"), "rows")(x), x / x.sum(0) + x.mean())


def test_pmap_traces_once_for_each_signature_and_keeps_each_structure():
    ranks = []

    @ramie.pmap
    def f(x):
        ranks.append(x.ndim)
        return x if x.ndim == 1 else (x, x)

    for shape, dtype in [((4, 1), "float32"), ((4, 1), "int32"), ((4, 2), "float32"), ((4, 1), "float32")]:
        f(np.ones(shape, dtype))
    assert len(ranks) == 3
    for rank in (1, 2, 1, 2):
        assert isinstance(f(np.ones((4,) * (rank + 1))), tuple) == (rank == 2)


def test_sums_shifts_and_gradients_have_the_values_that_they_must():
    def expect(actual, *values):
        assert_same(actual, np.array(values, np.float32))

    expect(ramie.pmap(lambda x: x / lax.psum(x, "i"), "i")(ONE_TO_FOUR - 1), 0, 1 / 6, 1 / 3, 1 / 2)
    expect(ramie.pmap(lambda x: lax.psum(x, "i", axis_index_groups=PAIRS), "i")(ONE_TO_FOUR), 3, 3, 7, 7)
    expect(on_line(RAMIE, lambda x: lax.psum(x, "i"), out_specs="")(rnp.arange(8.0)), 12, 16)
    shift = on_line(RAMIE, lambda x: lax.ppermute(x, "i", [(0, 1), (1, 2), (2, 3)]))
    expect(shift(ONE_TO_FOUR), 0, 1, 2, 3)
    expect(ramie.grad(lambda x: shift(x) @ (10 * ONE_TO_FOUR))(ONE_TO_FOUR), 20, 30, 40, 0)

    by_weight = ramie.grad(lambda w, x: (w * x).sum())
    expect(on_line(RAMIE, by_weight, ("", "i"))(np.ones(1, np.float32), ONE_TO_FOUR), 10, 10, 10, 10)
    expect(ramie.pmap(by_weight, in_axes=(None, 0))(1.0, ONE_TO_FOUR), 1, 2, 3, 4)
    of_total = ramie.grad(lambda x: lax.psum((x * x).sum(), "i"))
    expect(on_line(RAMIE, of_total)(ONE_TO_FOUR), 2, 4, 6, 8)
    expect(ramie.pmap(of_total, "i")(ONE_TO_FOUR), 8, 16, 24, 32)


def test_a_ragged_exchange_is_a_loop_over_the_devices():
    sizes = np.random.default_rng(1).integers(0, 2, (4, 4))
    offsets, targets = np.cumsum(sizes, 1) - sizes, np.cumsum(sizes, 0) - sizes
    expected = np.full((4, 5, 8), -1, np.float32)
    for source, target in zip(*np.nonzero(sizes), strict=True):
        expected[target, targets[source, target]] = X[4 * source + offsets[source, target]]
    exchange = ramie.pmap(lambda x, *runs: lax.ragged_all_to_all(x, -rnp.ones((5, 8)), *runs, axis_name="i"), "i")
    assert_same(exchange(X.reshape(4, 4, 8), offsets, sizes, targets, sizes.T), expected)


def test_a_sharded_array_has_jaxs_blocks():
    def blocks(fw):
        sharding = fw.top.NamedSharding(mesh_of(fw, x=2, y=2), fw.top.P(None, ("y", "x")))
        x = fw.top.jit(lambda a: 2 * a)(fw.top.device_put(X, sharding))
        assert x.sharding == sharding
        return {shard.device.id: (shard.index[1], np.asarray(shard.data).tolist()) for shard in x.addressable_shards}

    ours, theirs = blocks(RAMIE), blocks(JAX)
    assert ours == {device.id: theirs[device.id] for device in ramie.local_devices()}


def test_arrays_are_made_from_local_data_and_placed_by_a_prefix():
    mesh = mesh_of(RAMIE, i=4)
    rows, whole = ramie.NamedSharding(mesh, P("i")), ramie.NamedSharding(mesh, P())
    own = np.split(X, ramie.process_count())[ramie.process_index()]
    assert_same(ramie.make_array_from_process_local_data(rows, own), X)
    assert_same(ramie.make_array_from_callback(X.shape, rows, lambda index: X[index]), X)
    placed = ramie.device_put({"a": [X, X], "b": X}, {"a": rows, "b": whole})
    assert [leaf.sharding for leaf in ramie.tree.leaves(placed)] == [rows, rows, whole]
    assert ramie.jit(lambda x: lax.with_sharding_constraint(x + 1, rows))(X).sharding == rows


def test_a_lifted_module_is_split_by_filter_and_keeps_its_state():
    class Block(nn.Module):
        def __init__(self, axis_name):
            self.linear = nn.Linear(8, 6, nn.Rng(0))
            self.norm = nn.BatchNorm(6, axis_name=axis_name)

        def __call__(self, x):
            return self.norm(self.linear(x))

    variables = {nn.path("linear.weight"): P(None, "y"), nn.everything(): P("y")}
    lift = nn.shard_map(mesh=mesh_of(RAMIE, x=2, y=2), in_specs=P("x"), out_specs=P("x", "y"), variables=variables)
    plain, sharded = Block(None), lift(Block)("x")
    assert_same(sharded(X), np.asarray(plain(X)))
    assert_same(nn.arrays(sharded), ramie.device_get(nn.arrays(plain)))
    with pytest.raises(Error, match=r"0\.norm\.mean is given a value that may vary along x"):
        lift(Block(None))(X)


def test_without_the_check_a_custom_rule_and_an_unsplit_result_have_jaxs_gradients():
    def program(fw):
        scale = fw.top.custom_vjp(lambda w, x: w * x)
        scale.defvjp(lambda w, x: (w * x, (w, x)), lambda r, g: (g * r[1], g * r[0]))
        own = on_line(fw, lambda x: fw.top.grad(lambda w: scale(w, x).sum())(fw.np.ones(1)), check_vma=False)
        inner = on_line(fw, lambda x: fw.lax.psum(x, "i"), out_specs="", check_vma=False)
        return own(ONE_TO_FOUR), fw.top.grad(lambda x: inner(x).sum())(ONE_TO_FOUR)

    agree(program)


def test_scatters_convolutions_fills_and_jits_options_keep_a_sharding():
    with mesh_of(RAMIE, i=4) as mesh:
        rows, columns = ramie.NamedSharding(mesh, P("i")), ramie.NamedSharding(mesh, P(None, "i"))
    conv = nn.Conv(2, 3, (2,), nn.Rng(0))
    for f, sharding in [
        (lambda x: x.at[np.array([3, 1, 3])].add(x[:3]), columns),
        (lambda x: conv(x.reshape(16, 4, 2)), rows),
    ]:
        y = ramie.jit(f, in_shardings=sharding)(X)
        assert_same(y, np.asarray(f(rnp.asarray(X))))
        assert y.sharding == sharding
    weight_gradient = ramie.jit(ramie.grad(lambda conv, x: (conv(x.reshape(16, 4, 2)) ** 2).sum()))
    assert_same(
        nn.arrays(weight_gradient(conv, ramie.device_put(X, rows))),
        ramie.device_get(nn.arrays(weight_gradient(conv, X))),
    )
    assert rnp.zeros_like(rnp.ones((4, 8), device=columns)).sharding == columns
    assert (
        ramie.jit(lambda n, x: n * x, static_argnums=0, in_shardings=[rows], out_shardings=columns)(2, X).sharding
        == columns
    )


def test_errors_name_their_cause_and_the_next_call_works():
    add = ramie.pmap(lambda a, b: a + b)
    for call, text in [
        (lambda: on_line(RAMIE, lambda x: x, out_specs="")(X), "may vary along i"),
        (lambda: on_line(RAMIE, lambda x: x)({"w": X[:3]}), r"argument 0\.w is f32\[3,8\].* among the 4 devices"),
        (lambda: on_line(RAMIE, lambda x: x, ({"v": "i"},))({"w": X}), "in_specs is not a prefix"),
        (lambda: on_line(RAMIE, lambda x: x, out_specs=("i", "i"))(X), "out_specs is not a prefix"),
        (lambda: ramie.shard_map(abs, mesh=mesh_of(RAMIE, i=4), in_specs="i", out_specs=P()), "expected a spec"),
        (lambda: add(X[:4], X[:2]), "mapped sizes differ"),
        (lambda: add(X, X), "needs 16 devices, but there are 4"),
        (lambda: ramie.pmap(abs, in_axes=None)(X), "no argument is mapped"),
        (lambda: ramie.NamedSharding(mesh_of(RAMIE, i=4), P("j")), "does not have"),
        (lambda: lax.psum(X, "i"), 'no axis "i"'),
    ]:
        with pytest.raises(Error, match=text):
            call()
    assert_same(add(X[:4], X[:4]), 2 * X[:4])


def test_the_mesh_that_is_set_is_the_default():
    @ramie.jit
    def count_along_x(x):
        return ramie.shard_map(lambda block: lax.psum(block[0], "x"), in_specs=P("x"), out_specs=P())(x)

    for shape in ((2, 2), (4, 1)):
        with ramie.set_mesh(ramie.make_mesh(shape, ("x", "y"))):
            assert ramie.reshard(rnp.arange(8), P("x")).addressable_shards[0].data.size == 8 // shape[0]
            assert count_along_x(rnp.ones(8)) == shape[0]
    with pytest.raises(Error, match="set_mesh"):
        ramie.reshard(rnp.arange(8), P("x"))


@pytest.mark.skipif(ramie.process_count() > 1 or not shutil.which("mpirun"), reason="it starts a job of its own")
@pytest.mark.parametrize("transport", ["shared", "tcp"])
def test_the_same_in_two_processes(transport):
    launcher = [Path(__file__).parents[2] / "tools" / "run_locally.sh", transport, "-n", "2"]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    job = subprocess.run([*launcher, sys.executable, "-m", "pytest", __file__], env=environment, capture_output=True)
    assert job.returncode == 0, job.stdout.decode() + job.stderr.decode()
