"""The lifted transforms and their caches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from modules import Block, Counter, X, assert_alike, block, calls, loss
from ramie import nn
from ramie.errors import Error


@pytest.fixture(autouse=True)
def no_calls_yet():
    calls.clear()


def foo_class(decorate=lambda method: method):
    class Foo(nn.Module):
        factor: float

        @decorate
        def __call__(self, x):
            calls.append(self)
            return x * self.factor

    return Foo


def own_transform(f):
    return lambda module, x: ramie.checkpoint(f)(module, x + 0)


def test_a_jitted_method_may_call_itself():
    class Recursive(nn.Module):
        @nn.jit(static_argnames="again")
        def __call__(self, x, again):
            calls.append(self)
            return (self(x, again=0) if again else x) + 1

    with ramie.profile() as p:
        assert [Recursive()(1, 1), Recursive()(1, 1)] == [3, 3]
    assert len(calls) == p.traces == 2


@pytest.mark.parametrize("form", ["instance", "class", "method"])
@pytest.mark.parametrize("lifted", [nn.jit, nn.remat, nn.lift(own_transform), nn.lift(ramie.jit)])
def test_equal_instances_share_a_trace(lifted, form):
    cls = foo_class(lifted) if form == "method" else foo_class()
    for factor in (1, 1, 2, 2):
        foo = lifted(cls(factor)) if form == "instance" else lifted(cls)(factor) if form == "class" else cls(factor)
        assert (foo(rnp.ones(())), len(calls)) == (factor, factor)


def test_a_parents_key_has_its_childrens_fields():
    foo = foo_class()
    for a, b, traces in [(1, 2, 1), (1, 2, 1), (3, 4, 2), (-1, 1, 3), (-2, 1, 4), (1.0, 2, 5)]:
        assert (nn.jit(nn.Sequential(foo(a), foo(b)))(1), len(calls)) == (a * b, 2 * traces)


def test_parents_of_lifted_children_are_equal_too():
    foo = foo_class()

    def parent():
        policy = ramie.checkpoint_policies.save_anything_except_these_names()
        return nn.jit(nn.Sequential(nn.remat(foo(2), policy), nn.compute_on("host")(foo)(3)))

    assert parent()(1.0) == 6
    with ramie.profile() as p:
        assert parent()(1.0) == 6
    assert p.traces == 0


def test_equal_siblings_share_a_trace_and_keep_their_own_state():
    siblings = [nn.jit(Counter()) for _ in range(3)]
    for i, sibling in enumerate(siblings):
        assert [sibling(rnp.zeros(7))[0] for _ in range(i + 1)] == list(range(1, i + 2))
    assert (len(calls), ramie.tree.leaves(siblings)) == (1, [1, 2, 3])


def test_dropout_draws_as_without_jit_also_in_a_scan():
    plain, jitted = block().dropout, nn.jit(block().dropout)
    _, scanned = ramie.lax.scan(lambda layer, x: (layer, layer(x)), jitted, rnp.ones((3, 64)))
    masks = [plain(rnp.ones(64)).tolist() for _ in range(3)]
    assert masks == [jitted(rnp.ones(64)).tolist() for _ in range(3)] == scanned.tolist()
    assert len(set(map(tuple, masks))) == 3


@pytest.mark.parametrize(
    "lifted", [nn.jit, nn.remat, nn.remat(policy=ramie.checkpoint_policies.dots_saveable), nn.compute_on("host")]
)
def test_lifting_changes_no_value_gradient_statistic_or_path(lifted):
    model, plain = lifted(Block)(nn.Rng(0)), block()
    for _ in range(2):
        assert_alike(nn.value_and_grad(loss)(model, X), nn.value_and_grad(loss)(plain, X))
        assert_alike(model(X), plain(X))
        assert_alike(model, plain)


def test_a_read_only_collection_is_part_of_the_key():
    counter = nn.jit(Counter())
    counter(1)
    with pytest.raises(Error, match="count is read-only"):
        nn.freeze(counter, "counters")(1)
    assert nn.unfreeze(counter)(1) == 3


def test_what_a_hit_could_not_repeat_is_refused():
    counter = Counter()
    with pytest.raises(Error, match="static fields"):
        nn.jit(lambda own: setattr(own, "factor", 2))(foo_class()(1))
    with pytest.raises(Error, match=r"bare array at argument 0\.factor"):
        nn.jit(lambda own: setattr(own, "factor", own.factor + 1))(foo_class()(rnp.ones(2)))
    with pytest.raises(Error, match="passed twice"):
        nn.jit(lambda a, b: a(b(0)))(counter, counter)
    with pytest.raises(ZeroDivisionError):
        nn.jit(lambda own: (own(0), 1 / 0))(counter)
    with pytest.raises(Error, match=r"\(result, changes\)"):
        nn.lift(lambda f: lambda *args: f(*args)[0])(counter)(1)
    assert counter.count == 0


def test_a_function_sees_the_array_that_a_name_is_bound_to_now():
    layer = nn.Linear(4, 1, nn.Rng(0))
    gradient = nn.grad(lambda own: own(x).sum())
    for x in (X, X[:2]):
        assert_alike(gradient(layer).weight[:, 0], x.sum(0))


def test_a_function_sees_what_its_helpers_and_containers_hold_now():
    layer, teacher, batch = nn.Linear(4, 1, nn.Rng(0)), nn.Linear(4, 1, nn.Rng(1)), {}

    def target():
        return scale * teacher(batch["x"])

    def error(own):
        return sum((own(x) * target()).sum() for x in batch.values())

    def assert_fresh():
        assert_alike(nn.grad(error)(layer), ramie.grad(error)(layer))

    scale, batch["x"] = 1.0, X
    assert_fresh()
    scale = 2.0
    assert_fresh()
    batch["x"] = X + 1
    assert_fresh()
    teacher.weight += 1
    assert_fresh()


def test_a_dict_of_layers_keeps_its_order():
    class Tower(nn.Module):
        layers: dict

        def __call__(self, x):
            for layer in self.layers.values():
                x = layer(x)
            return x

    rng = nn.Rng(0)
    tower = Tower({"up": nn.Linear(4, 4, rng), "down": nn.Linear(4, 4, rng)})
    assert_alike(nn.jit(tower)(X), tower(X))


def test_threads_share_the_traces():
    def count(_):
        counter = nn.remat(Counter())
        return [counter(rnp.zeros(i % 3 + 1))[0] for i in range(30)]

    assert list(ThreadPoolExecutor(4).map(count, range(4))) == [list(range(1, 31))] * 4


def test_cond_keeps_the_changes_of_the_branch_taken():
    counter = Counter()
    step = nn.jit(lambda own, flag: nn.cond(flag > 0, Counter.__call__, lambda _, x: -x, own, rnp.ones(())))
    assert [step(counter, flag) for flag in (1, 0, 1)] == [2, -1, 3]


def test_grad_takes_aux_and_other_arguments():
    model = block()
    (by_model, by_x), aux = nn.grad(lambda m, x: (loss(m, x), x[0]), (0, 1), has_aux=True)(model, X)
    assert_alike((by_model, by_x), ramie.grad(lambda m, x: (loss(m, x), m), (0, 1), has_aux=True)(block(), X)[0])
    assert (aux.shape, model.dropout.rng.count) == ((4,), 1)


def test_mixed_precision_keeps_float32_weights():
    mixed, plain = nn.mixed_precision(block()), block()
    assert_alike(nn.value_and_grad(loss)(mixed, X), nn.value_and_grad(loss)(plain, X), 0.2)
    assert_alike(mixed, plain, 1e-3)
    assert calls[0].linear.weight.dtype == rnp.bfloat16


def test_scan_stacks_distinct_layers_and_equals_the_loop():
    layers = nn.scan(nn.Linear, length=5)(8, 8, nn.Rng(0))
    assert layers.weight.shape == (5, 8, 8)
    assert len({w.tobytes() for w in layers.weight}) == 5
    x = rnp.arange(8.0)
    scanned = layers(x)
    for weight, bias in zip(layers.weight, layers.bias, strict=True):
        x = x @ weight + bias
    assert_alike(scanned, x)
    with pytest.raises(Error, match=r"5 for length, but 8 for axis 0 of argument 0\.weight"):
        nn.scan(nn.Linear(8, 8, nn.Rng(0)), 5)(x)


def test_scan_of_remat_is_the_loop_in_one_trace():
    loop = nn.Sequential(*map(block, range(3)))
    scanned = nn.scan(nn.remat(nn.stack(loop.layers)))
    grads = nn.grad(loss)(scanned, X[:5])
    assert len(calls) == 1
    assert_alike(grads, nn.stack(nn.grad(loss)(loop, X[:5]).layers))
    assert_alike(scanned, nn.stack(loop.layers))


def test_scans_nest():
    deep = nn.scan(nn.remat(nn.scan(nn.remat(Block), 2)), 3)(nn.Rng(0))
    flat = nn.Sequential(*(ramie.tree.map(lambda x, at=at: x[at], deep) for at in np.ndindex(3, 2)))
    x = X
    for layer in flat.layers:
        x = Block.__call__(layer, x)
    assert_alike(deep(X), x)


def test_scan_shares_and_carries():
    def step(own, carry, x):
        return own(carry + x), carry.sum(0)

    xs = rnp.stack([X, -X, 2 * X], 1)
    scanned, plain, carry = block(), block(), X
    last, ys = nn.scan(step, shared=nn.Param, split=nn.Rng, carried=nn.State, in_axes=1, out_axes=1, reverse=True)(
        scanned, X, xs
    )
    for i in (2, 1, 0):
        carry, y = step(plain, carry, xs[:, i])
        assert_alike(ys[:, i], y)
    assert_alike((last, scanned), (carry, plain))
    with pytest.raises(Error, match=r"norm\.mean is shared, but is given a value that differs for each step"):
        nn.scan(step, shared=nn.everything(), in_axes=1)(scanned, X, xs)


def test_vmap_stacks_an_ensemble():
    each = [block(0), block(1)]
    ensemble = nn.vmap(nn.stack(each), in_axes=None)
    assert_alike(ensemble(X), rnp.stack([one(X) for one in each]))
    assert_alike(ensemble, nn.stack(each))
    assert nn.vmap(nn.Linear, axis_size=3, shared=nn.path("bias"))(4, 2, nn.Rng(0)).bias.shape == (2,)


def test_a_stream_is_split_or_shared():
    split = nn.vmap(block().dropout, split=nn.Rng)
    assert len({row.tobytes() for _ in range(2) for row in split(rnp.ones((2, 64)))}) == 4
    assert len({row.tobytes() for row in nn.vmap(block().dropout, shared="dropout")(rnp.ones((2, 64)))}) == 1
    assert_alike(nn.scan(block().dropout, 3, shared=nn.Rng)(rnp.ones(64)), 4 * block().dropout(rnp.ones(64)))
    stacked = nn.vmap(nn.scan(nn.Dropout, 2)(0.5, nn.Rng(0)), split=nn.Rng)
    assert len({row.tobytes() for _ in range(2) for row in stacked(rnp.ones((3, 64)))}) == 6


def test_vmap_refuses_a_value_for_each_element_in_a_shared_collection():
    with pytest.raises(Error, match=r"norm\.mean is shared, but is given a value that differs for each element"):
        nn.vmap(block(), shared=nn.everything())(rnp.ones((2, 6, 4)))
    counter = nn.vmap(Counter(), shared=nn.State)
    assert (counter(rnp.arange(2)).tolist(), counter.count) == ([1, 2], 1)
