"""Variables, streams and filters, and modules under the plain transforms."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from modules import Counter, X, assert_alike, block, loss
from ramie import nn
from ramie.errors import Error


class Scale(nn.Module):
    weight: nn.Param
    axis: int

    def __call__(self, x):
        return (x * self.weight).sum(self.axis)


def test_fields_are_those_of_a_dataclass_and_numbers_are_static():
    scale = Scale(nn.Param(np.arange(4.0)), axis=-1)
    assert [ramie.tree_util.keystr(path) for path, _ in ramie.tree.leaves_with_path(scale)] == [".weight"]
    np.testing.assert_allclose(ramie.jit(lambda m, x: m(x))(scale, X), X @ np.arange(4.0), 1e-6)
    assert repr(scale) == "Scale(weight=Param(float32[4]), axis=-1)"
    assert Counter().count is not Counter().count


def test_a_variable_reads_as_its_array():
    w = nn.Param(rnp.arange(3.0))
    for x in (w + 0, 1 * w, np.zeros(3, np.float32) + w, rnp.asarray(w), rnp.stack([w])[0], w.T, w[:], np.asarray(w)):
        assert x.tolist() == [0, 1, 2]
    assert (len(w), rnp.shape(w), rnp.sum(w), rnp.result_type(w)) == (3, (3,), 3, np.float32)
    with pytest.raises(Error, match=r"assign to count\.value"):
        Counter().count = 1


def test_a_module_survives_copies_and_maps_to_other_leaves():
    model = nn.freeze(block(), nn.path("linear"))
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model)), ramie.device_get(model)):
        assert twin.linear.weight.frozen
        assert_alike(twin(X), block()(X))
    assert ramie.tree.map(lambda x: x.shape, model).norm.mean.value == (4,)


def test_a_gradient_has_only_the_parameters_that_are_not_frozen():
    model = nn.freeze(block(), nn.path("norm.bias"))
    grads = nn.grad(loss)(model, X)
    assert list(nn.arrays(grads)) == ["linear.weight", "norm.scale"]
    stepped = ramie.tree.map(lambda p, g: p - g, model, grads)
    assert_alike(stepped.norm.scale, nn.Param(model.norm.scale - grads.norm.scale))
    assert_alike(stepped.norm.mean, model.norm.mean)
    assert list(nn.arrays(ramie.tree.map(rnp.add, grads, model))) == ["linear.weight", "norm.scale"]


PLAIN = {
    "jit": ramie.jit,
    "grad": ramie.grad,
    "grad by x": lambda f: ramie.grad(f, 1),
    "checkpoint": ramie.checkpoint,
    "compute_on": ramie.compute_on("host"),
    "vmap": lambda f: lambda m, x: ramie.vmap(f, (None, 0))(m, x[None]),
    "cond": lambda f: lambda m, x: ramie.lax.cond(True, f, f, m, x),
}


@pytest.mark.parametrize("transform", PLAIN.values(), ids=PLAIN)
def test_a_change_that_would_be_lost_is_an_error(transform):
    model = block()
    with pytest.raises(Error, match=r"norm\.mean.*would be lost.*lifted transform"):
        transform(loss)(model, X)
    with pytest.raises(Error, match=r"dropout\.rng\.count belongs to a module that the function captures"):
        transform(lambda _, x: loss(model.dropout, x))(X, X)
    assert_alike(model, block())


def test_a_change_is_lost_through_copies_too():
    params, rest = nn.split(block(), nn.Param)
    with pytest.raises(Error, match=r"batch_stats.*does not return it"):
        ramie.grad(lambda own: loss(nn.merge(own, rest), X))(params)
    with pytest.raises(Error, match=r"argument 0\.norm\.mean"):
        ramie.jit(lambda own: ramie.tree.map(lambda x: x + 0, own)(X))(block())
    with pytest.raises(Error, match=r"argument 0\.count"):
        ramie.jit(lambda own: setattr(own, "count", nn.State(own.count + 1, "counters")))(Counter())


def test_a_change_may_be_returned_or_be_local():
    expected = block()
    y = expected(X)
    for transform in (ramie.jit, lambda f: ramie.grad(f, has_aux=True), lambda f: ramie.grad(f, 1, has_aux=True)):
        assert_alike(transform(lambda m, x: (loss(m, x), m))(block(), X)[1], expected)
    assert_alike(ramie.jit(lambda x: block()(x))(X), y)
    assert ramie.jit(lambda x: Counter()(x))(1) == 2
    assert ramie.jit(lambda key: nn.scan(type(expected), 2)(nn.Rng(key))(X))(ramie.random.key(0)).shape == X.shape
    assert ramie.eval_shape(loss, block(), X).shape == ()


def test_eval_mode_is_static_and_changes_nothing():
    model = nn.eval(block())
    assert_alike(ramie.jit(lambda x: model(x))(X), X + rnp.tanh(model.linear(X)))
    assert nn.train(model).dropout.mode is nn.Mode.train


def test_filters_split_and_merge():
    statistics, rest = nn.split(block(), ["batch_stats", nn.Rng])
    assert list(nn.arrays(statistics)) == ["dropout.rng.count", "dropout.rng.key", "norm.mean", "norm.variance"]
    assert_alike(nn.merge(statistics, rest), block())
    assert list(nn.arrays(block(), nn.path("norm") & ~nn.path("*.scale") & nn.Param)) == ["norm.bias"]
    with pytest.raises(Error, match="chooses no variable"):
        nn.freeze(block(), "batch_stat")


def test_sow_collects_only_when_asked():
    blocks = nn.scan(nn.remat(type(block())), 3)(nn.Rng(0))
    blocks(X)
    _, sown = nn.collect(blocks, lambda: blocks(blocks(X)))
    assert sown["hidden"].shape == (3, 2, 6, 4)
    assert_alike(sown["hidden"][0, 0], nn.BatchNorm(4)(X @ blocks.linear.weight[0]))
    assert blocks.hidden.value is None


def test_no_two_modules_or_calls_draw_the_same_keys():
    rng = nn.Rng(0)
    parts = {"ab": {"c": nn.Dropout(0.5, rng)}, "a": {"bc": nn.Dropout(0.5, rng)}}

    def draws():
        return {
            ramie.random.key_data(each.next()).tobytes()
            for each in nn.modules(parts)
            if isinstance(each, nn.Rng)
            for _ in range(2)
        }

    first = draws()
    nn.reseed(parts, 0)
    assert len(first | draws()) == 8
    with pytest.raises(Error, match="are one key"):
        nn.jit(nn.Sequential(block(), block()))(X)
    with pytest.raises(Error, match=r"nn\.Rng\(0\)"):
        nn.Dropout(0.5, ramie.random.key(0))


def test_a_module_held_twice_draws_anew_for_each():
    plain, jitted = (nn.Sequential(*[nn.Dropout(0.5, nn.Rng(0))] * 2) for _ in range(2))
    assert_alike(nn.jit(jitted)(X), plain(X))
    assert jitted.layers[1].rng.count == 2


def test_a_weight_used_twice_has_one_owner_and_one_summed_gradient():
    rng = nn.Rng(0)
    tied = nn.Sequential(nn.Linear(4, 4, rng, use_bias=False), nn.remat(nn.Linear(4, 4, rng, use_bias=False)))
    w = tied.layers[1].weight = tied.layers[0].weight
    grads = ramie.jit(ramie.grad(loss))(tied, X)
    assert list(nn.arrays(grads)) == ["layers.0.weight"]
    assert_alike(grads.layers[0].weight.value, ramie.grad(lambda w: ((X @ w @ w) ** 2).sum())(w.value))
    stepped = ramie.optim.apply_updates(tied, grads)
    assert stepped.layers[1].weight is stepped.layers[0].weight


def test_the_shapes_of_an_initialiser_allocate_nothing():
    with ramie.profile() as p:
        model = ramie.eval_shape(lambda: nn.MLP([2**20, 2**20], nn.Rng(0)))
    assert p.peak_bytes["device"] == 0
    assert nn.summary(model).splitlines()[-1].split() == ["total", "params", "1,099,512,676,352", "4,398,050,705,408"]


def test_a_field_that_could_change_unseen_is_compared_in_full_or_refused():
    @dataclasses.dataclass
    class Config:
        factor: float

    class Foo(nn.Module):
        config: object

        @nn.jit
        def __call__(self, x):
            return x * self.config.factor

    foo = Foo(Config(2))
    assert foo(1) == 2
    foo.config.factor = 3
    assert foo(1) == 3

    class Plain:
        def __init__(self):
            self.factor = 2

    for config, cause in ((Plain(), "may change unseen"), ({1}, "may change unseen"), (foo.__call__, "cannot see")):
        with pytest.raises(Error, match=cause):
            Foo(config)(1)


def test_weights_cannot_hide_from_transforms():
    layer = nn.Linear(4, 4, nn.Rng(0))

    class Caller:
        def __init__(self):
            self.layer = layer

        def __call__(self, x):
            return self.layer(x)

    for hidden in (ramie.jit(layer), Caller(), lambda x, own=layer: own(x)):
        with pytest.raises(Error, match="holds a module that transforms cannot see"):
            ramie.tree.leaves(nn.Sequential(hidden))
    with pytest.raises(Error, match="would belong to the class"):
        type("Shared", (nn.Module,), {"weight": nn.Param(1.0)})


def test_a_stream_may_have_more_fields():
    class Labelled(nn.Rng):
        def __init__(self, seed):
            super().__init__(seed)
            self.label = "noise"

    ours, plain = nn.Dropout(0.5, nn.Rng(0)), nn.Dropout(0.5, nn.Rng(0))
    ours.rng, plain.rng = Labelled(1), nn.Rng(1)
    assert_alike(*(nn.vmap(layer, split=nn.Rng)(X) for layer in (ours, plain)), 0)
    assert_alike(nn.reseed(ours, 2), nn.reseed(plain, 2), 0)


def test_a_written_param_keeps_its_type_also_if_it_is_only_a_shape():
    for layer in nn.Linear(2, 3, nn.Rng(0)), ramie.eval_shape(lambda: nn.Linear(2, 3, nn.Rng(0))):
        with pytest.raises(Error, match=r"weight is f32\[2,3\], but the value is f32\[3,2\]"):
            layer.weight.value = rnp.ones((3, 2))
        layer.weight.value = rnp.ones((2, 3))
        assert layer.weight.value.tolist() == [[1] * 3] * 2


@pytest.mark.parametrize("save", [ramie.io.save, ramie.embedding.save])
def test_a_part_without_arrays_is_not_saved(save, tmp_path):
    with pytest.raises(Error, match="nothing to save"):
        save(tmp_path / "part", nn.split(block(), nn.path("misspelt"))[0])


def test_scan_slices_its_arguments_unless_told_not_to():
    def step(counter, total, x):
        return total + x.sum()

    assert nn.scan(step, carried=nn.State)(Counter(), 0.0, rnp.ones((3, 2))) == 6
    with pytest.raises(Error, match="out_axes is one axis"):
        nn.scan(step, out_axes=(0, 1))
    assert nn.scan(step, 3, carried=nn.State, in_axes=None)(Counter(), 0.0, rnp.ones((3, 2))) == 18
