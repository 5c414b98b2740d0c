"""The tables from Python. tests/embedding has every sharding and optimiser; these cover what the binding adds."""

import copy
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import assert_same
from ramie import P, nn, optim
from ramie import embedding as E
from ramie.errors import Error

SHARDINGS = [E.TableWise(1), E.RowWise(), E.ColumnWise(), E.TableRowWise(), E.Grid(), E.DataParallel()]
OPTIMIZERS = [
    None,
    E.SGD(0.1),
    E.Adagrad(0.1),
    E.RowWiseAdagrad(0.1, weight_decay=0.1, l2=True),
    E.Adam(0.1, b1=0.5),
    E.PartialRowWiseAdam(0.1),
]


@pytest.fixture
def mesh():
    before = ramie.config.cpu_devices
    ramie.config.update("cpu_devices", 3)
    yield ramie.make_mesh((3,), ("d",))
    ramie.config.update("cpu_devices", before)


def six_bags():
    return E.KeyedJagged(["a", "b"], [0, 1, 2, 3, 4, 1, 1, 2], lengths=[2, 0, 1, 1, 1, 3])


def counting_rows(pooling="sum", optimizer=None, kind=E.EmbeddingBagCollection, **options):
    bags = kind([E.Table("t", 5, 2, ["a", "b"], pooling, optimizer)], 0, **options)
    return bags.with_weights("t", np.arange(5.0)[:, None] * [1, 10])


@ramie.jit(donate_argnums=0)
def step(bags, batch):
    return bags.apply_gradients(ramie.grad(lambda own: rnp.sin(own(batch)).sum())(bags))


def contents(bags):
    return ramie.device_get([bags.weights("t"), bags.state("t")])


def test_pooling_and_the_gradients_of_weights():
    np.testing.assert_array_equal(counting_rows()(six_bags()), [[1, 10, 3, 30], [0, 0, 4, 40], [2, 20, 4, 40]])
    np.testing.assert_allclose(counting_rows("mean")(six_bags())[2], [2, 20, 4 / 3, 40 / 3], rtol=1e-6)
    np.testing.assert_array_equal(
        counting_rows(kind=E.EmbeddingCollection)(six_bags())[:8, 0], [0, 1, 2, 3, 4, 1, 1, 2]
    )
    bags = counting_rows()
    gradient = ramie.grad(lambda w: bags(E.KeyedJagged(["a", "b"], [1, 2], offsets=[0, 2, 2], weights=w)).sum())
    np.testing.assert_array_equal(ramie.jit(gradient)(rnp.array([0.5, 2])), [11, 22])


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_tour_of_the_shardings_trains_as_one_device_does(optimizer, mesh):
    alone, bags = counting_rows("mean", optimizer), counting_rows("mean", optimizer, mesh=mesh)
    for sharding in SHARDINGS:
        bags, moved = bags.reshard(E.plan_from_json(E.to_json({"t": sharding})))
        assert bags.plan["t"].kind == sharding.kind
        assert moved.state_bytes == 0 or bags.state("t")
        alone, bags = step(alone, six_bags()), step(bags, six_bags().shard(mesh))
    ramie.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), contents(bags), contents(alone))
    assert bags.tables == [E.Table("t", 5, 2, ["a", "b"], "mean", optimizer)]
    assert (bags.mesh, alone.mesh, bags.measured_load().batch_size) == (mesh, None, 3)
    assert "device 2:" in str(bags.rebalance())


def test_gradients_are_values_under_every_transform(mesh):
    bags, batch = counting_rows(mesh=mesh, plan={"t": E.RowWise()}), six_bags()
    uses = np.float32([[1, 1], [3, 3], [2, 2], [1, 1], [1, 1]])

    def loss(bags, batch):
        return bags(batch).sum()

    def summed(bags, batch):
        return ramie.lax.psum(loss(bags, batch), "d")

    for f, ids in [
        (ramie.remat(loss), batch),
        (nn.jit(loss), batch),
        (ramie.compute_on("host")(loss), batch),
        (ramie.shard_map(summed, mesh=mesh, in_specs=(P(), P("d")), out_specs=P()), batch.shard(mesh)),
        (lambda *args: ramie.pmap(loss)(*args).sum(), batch.shard(mesh)),
    ]:
        gradient = ramie.grad(f)(bags, ids)
        assert_same(gradient.to_dense("t"), uses)
    mixed = ramie.tree.map(lambda *g: sum(g) * rnp.float32(0.25), gradient, gradient)
    assert_same(optim.global_norm(mixed), np.linalg.norm(uses / 2))
    for dense in (rnp.sin, np.asarray, float, lambda g: g + 1):
        with pytest.raises(Error, match="to_dense"):
            dense(gradient.handle)
    assert "tables<t" in repr(bags)


def test_ids_keep_all_their_bits():
    rows = E.EmbeddingCollection([E.Table("t", 1000, 1, hashed=True)], 0).with_weights("t", np.arange(1000.0)[:, None])
    signed = np.array([1, 2**32 + 1, -1, -(2**63)])
    found = [
        rows(E.KeyedJagged("t", ids, lengths=[4]))[:4, 0].tolist()
        for ids in (signed, signed.view(np.uint64), [1, 2**32 + 1, -1, 2**63])
    ]
    assert found[0] == found[1] == found[2]
    assert len(set(found[0])) == 4
    with pytest.raises(IndexError, match="has the id 4294967297"):
        counting_rows()(E.KeyedJagged(["a", "b"], signed[:2], lengths=[1, 1]))


@pytest.mark.parametrize("kind", [E.DLRM, E.DCN])
def test_the_models_have_the_gradients_of_their_formulas(kind):
    tables = [E.Table(name, 5, 4, init_bound=1) for name in "ab"]
    model = kind(E.EmbeddingBagCollection(tables, 0), 2, nn.Rng(0), bottom=[6], top=[5])
    numbers, ids = np.float32([[1, 2], [0, -1], [3, 1]]), np.array([[0, 4, 4], [1, 2, 3]])
    batch = E.KeyedJagged(["a", "b"], ids.ravel(), lengths=[1] * 6)

    def mlp(layers, x):
        for layer in layers:
            y = x @ np.asarray(layer.weight) + np.asarray(layer.bias)
            x = jax.nn.relu(y)
        return y

    def formula(weights):
        fields = [jax.nn.relu(mlp(model.dense.bottom.layers, numbers)), weights[0][ids[0]], weights[1][ids[1]]]
        x = first = jnp.concatenate(fields, 1)
        if kind is E.DLRM:
            x = jnp.column_stack([fields[0], *((fields[i] * fields[j]).sum(1) for i in range(3) for j in range(i))])
        for layer in getattr(model.dense, "cross", []):
            x = first * mlp([layer.up], x @ np.asarray(layer.down.weight)) + x
        return (mlp(model.dense.top.layers, x) ** 2).sum()

    loss, grads = ramie.jit(ramie.value_and_grad(lambda own: (own(numbers, batch) ** 2).sum()))(model)
    expected = jax.value_and_grad(formula)([np.asarray(model.tables.weights(name)) for name in "ab"])
    assert_same((loss, [grads.tables.to_dense(name) for name in "ab"]), expected)


def test_a_checkpoint_loads_under_another_plan_or_mapped(mesh, tmp_path):
    bags = step(counting_rows("sum", E.Adam(0.1), mesh=mesh, plan={"t": E.ColumnWise()}), six_bags())
    E.save(tmp_path, {"tables": bags, "step": np.int64(2**40)}, {"by": "test"})
    like = {"tables": E.EmbeddingBagCollection(bags.tables, 1, initialize=False), "step": np.int64(0)}
    for mapped in (False, True):
        loaded = E.load(tmp_path, like, mapped=mapped)
        ramie.tree.map(np.testing.assert_array_equal, contents(loaded["tables"]), contents(bags))
    assert (loaded["step"].item(), E.load_metadata(tmp_path)) == (2**40, {"by": "test"})
    np.testing.assert_allclose(loaded["tables"].quantize()(six_bags()), bags(six_bags()), rtol=1e-5)


def test_the_planner_takes_keywords():
    tables = [E.Table("a", 100, 8), E.Table("b", 100, 8)]
    proposal = E.propose(
        tables, devices=2, allowed={"a": ["column_wise"]}, fixed={"b": E.TableWise(1)}, bag_lengths={"a": 3}
    )
    assert (proposal.plan["a"].columns, proposal.bytes) == (2, [1600, 4800])
    with pytest.raises(MemoryError, match="need at least 6400 bytes"):
        E.propose(tables, memory=100)


def test_mistakes_are_named():
    bags = counting_rows(optimizer=E.SGD(1))
    for call, text in [
        (lambda: E.Table("t", 1, 1, optimizer=optim.adam(0.1)), "needs a fused optimiser"),
        (lambda: E.Table("t", 1, 1, pooling="max"), "'max' is not a valid Pooling"),
        (lambda: E.EmbeddingBagCollection(["t"], 0), "a list of embedding.Table"),
        (lambda: E.KeyedJagged(["a"], [2**64], lengths=[1]), "at most 64 bits"),
        (lambda: E.KeyedJagged(["a"], [1.5], lengths=[1]), "must be integers"),
        (lambda: bags(np.arange(3)), "look up an embedding.KeyedJagged"),
        (lambda: bags.reshard({"t": E.RowWise}), "a plan is like"),
        (lambda: ramie.jit(step.__wrapped__)(bags, six_bags()), "donate_argnums"),
        (lambda: copy.deepcopy(bags), "cannot be copied"),
    ]:
        with pytest.raises(ValueError, match=text):
            call()
    assert_same(bags.weights("t")[4], np.float32([4, 40]))


def test_a_batch_and_its_rows_are_taken_apart_by_key():
    batch = six_bags()
    assert batch.lengths.tolist() == [2, 0, 1, 1, 1, 3]
    assert (batch["b"].values.tolist(), batch["b"].lengths.tolist()) == ([3, 4, 1, 1, 2], [1, 1, 3])
    padded = [[3, -1], [4, -1], [1, 1]]
    assert batch["b"].to_padded_dense(2, -1).tolist() == padded
    assert ramie.jit(lambda own: own["b"].to_padded_dense(2, -1))(batch).tolist() == padded
    assert counting_rows().by_key(batch)["b"].tolist() == [[3, 30], [4, 40], [4, 40]]
    rows = counting_rows(kind=E.EmbeddingCollection)
    expected = [[[0, 0], [1, 10]], [[0, 0], [0, 0]], [[2, 20], [0, 0]]]
    assert rows.by_key(batch)["a"].to_padded_dense().tolist() == expected
    gradient = ramie.jit(ramie.grad(lambda own, ids: own.by_key(ids)["b"].to_padded_dense(2).sum()))(rows, batch)
    assert gradient.to_dense(rows.tables[0].name)[:, 0].tolist() == [0, 2, 0, 1, 1]
    with pytest.raises(KeyError, match="no key 'c'"):
        batch["c"]


def test_a_shared_table_takes_a_batch_with_some_of_its_keys(mesh):
    batch = E.KeyedJagged(["b"], [3, 4, 1, 1, 2], lengths=[1, 1, 3])
    for bags, ids in (counting_rows("mean"), batch), (counting_rows("mean", mesh=mesh), batch.shard(mesh)):
        np.testing.assert_allclose(bags(ids), [[3, 30], [4, 40], [4 / 3, 40 / 3]], rtol=1e-6)
        assert list(bags.by_key(ids)) == ["b"]
    with pytest.raises(Error, match='needs the key "a" or "b"'):
        counting_rows()(E.KeyedJagged(["c"], [1], lengths=[1]))


@pytest.mark.parametrize("sharding", SHARDINGS)
@pytest.mark.parametrize("hashed", [False, True])
def test_a_softmax_is_tied_to_a_tables_weights(mesh, sharding, hashed):
    tables = [E.Table("other", 3, 2), E.Table("item", 7, 4, optimizer=E.SGD(0.5), hashed=hashed)]
    bags = E.EmbeddingBagCollection(tables, 0, mesh=mesh, plan={"item": sharding})
    batch = E.KeyedJagged(["other", "item"], [0, 1, 2, 6], lengths=[1, 1, 1, 1])
    before, rows = np.asarray(bags.weights("item")), np.asarray(bags.rows_of("item", [2, 6]))

    def loss(own):
        return -nn.log_softmax(own.by_key(batch)["item"] @ own.weights("item").T)[:, 3].sum()

    expected = jax.grad(lambda w: -jax.nn.log_softmax(w[rows] @ w.T)[:, 3].sum())(before)
    np.testing.assert_array_equal(ramie.jit(lambda own: own.weights("item"))(bags), before)
    bags = ramie.jit(lambda own: own.apply_gradients(ramie.grad(loss)(own)), donate_argnums=0)(bags)
    np.testing.assert_allclose(bags.weights("item"), before - 0.5 * expected, atol=1e-6)


@pytest.mark.parametrize("width", [1, 7, 130])
def test_four_bits_round_each_weight_to_a_fifteenth_of_its_rows_range(mesh, width, tmp_path):
    bags = E.EmbeddingBagCollection([E.Table("t", 9, width)], 0, mesh=mesh, plan={"t": E.ColumnWise()})
    exact, small = np.asarray(bags.weights("t")), bags.quantize(4)
    least, step = exact.min(1, keepdims=True), np.ptp(exact, axis=1, keepdims=True) / 15
    expected = least + step * np.round((exact - least) / np.where(step > 0, step, 1))
    E.save(tmp_path, small)
    like = E.EmbeddingBagCollection(small.tables, 0, initialize=False)
    for own in E.load(tmp_path, like), small.reshard({"t": E.RowWise()})[0]:
        np.testing.assert_allclose(own.weights("t"), expected, atol=1e-6)
        pooled = own(E.KeyedJagged(["t"], [8, 0, 3], lengths=[1, 2]))
        np.testing.assert_allclose(pooled, [expected[8], expected[0] + expected[3]], atol=1e-6)
    with pytest.raises(Error, match="cannot have 3 bits"):
        bags.quantize(3)


def test_tables_on_disk_train_reshard_and_load_as_those_in_memory(mesh, tmp_path):
    def step(own):
        return own.apply_gradients(ramie.grad(lambda each: (each(six_bags()) ** 2).sum())(own))

    def new(**options):
        return counting_rows(optimizer=E.Adam(0.1), mesh=mesh, **options)

    name = new().tables[0].name
    bags = step(new(on_disk=tmp_path)).reshard({name: E.ColumnWise()})[0]
    assert f"{tmp_path}/ramie-" in Path("/proc/self/maps").read_text()
    assert not list(tmp_path.iterdir())
    E.save(tmp_path / "saved", bags)
    bags = step(E.load(tmp_path / "saved", new(on_disk=tmp_path)))
    np.testing.assert_array_equal(bags.weights(name), step(step(new())).weights(name))
    with pytest.raises(OSError, match="absent: No such file"):
        new(on_disk=tmp_path / "absent")


def test_an_id_map_is_configured_from_python():
    table = E.Table("t", 100, 2, optimizer=E.SGD(1), id_map=E.IdMap(2, "age"))
    bags, batch = E.EmbeddingBagCollection([table], 0), E.KeyedJagged(["t"], [2**64 - 1, -1, 2**40], lengths=[3])
    assert bags.tables == [table]
    bags = bags.apply_gradients(ramie.grad(lambda own: own(batch).sum())(bags))
    assert (bags.rows_of("t", [-1, 2**40, 2**32 - 1]) >= 0).tolist() == [True, False, False]
