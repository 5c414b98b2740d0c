"""Each optimiser follows Optax's for 20 steps, and each schedule has its values."""

from typing import NamedTuple

import jax
import numpy as np
import optax
import pytest

import ramie
from modules import X, assert_alike, block, loss
from oracle import assert_same
from ramie import nn, optim
from ramie.errors import Error

SCHEDULES = [
    "constant_schedule(0.1)",
    "linear_schedule(0.1, 0.01, 10, 3)",
    "linear_schedule(0.1, 0.01, 0)",
    "linear_schedule(0.1, 0.01, 10, -3)",
    "polynomial_schedule(0.1, 0.0, 2, 12)",
    "cosine_decay_schedule(0.1, 15, 0.1)",
    "warmup_cosine_decay_schedule(0.0, 0.1, 4, 16, 0.01)",
    "exponential_decay(0.1, 3, 0.5, 2)",
    "exponential_decay(0.1, 3, 0.5, staircase=True, end_value=0.02)",
    "piecewise_constant_schedule(0.1, {3: 0.5, 10: 0.1})",
    "join_schedules([linear_schedule(0.0, 0.1, 5), lambda count: 0.1 * 0.9**count], [5])",
]
OPTIMIZERS = [
    "sgd(0.1)",
    "sgd(0.1, 0.9)",
    "sgd(linear_schedule(0.1, 0.01, 10), 0.9, nesterov=True)",
    "adam(0.1)",
    "adam(lambda count: 0.1 / (count + 1), 0.0, 0.9, 1e-3, 1e-4)",
    "adamw(0.1)",
    "adamw(0.1, weight_decay=0.3, mask={'layer': {'w': True, 'b': False}, 'rest': False})",
    "adagrad(0.1)",
    "adagrad(0.1, 0.0)",
    "rmsprop(0.01)",
    "rmsprop(0.01, 0.8, 1e-3, 1.0, False, momentum=0.5, nesterov=True)",
    "rmsprop(0.01, centered=True)",
    "adamw(0.1, weight_decay=0.3, mask=lambda params: {name: name == 'layer' for name in params})",
    "lamb(0.1, weight_decay=0.1, mask=lambda params: tree.map(lambda x: x.ndim > 1, params))",
    "chain(clip_by_global_norm(4.0), clip(1.0), identity(), scale(-0.1))",
    "chain(masked(set_to_zero(), {'layer': True, 'rest': False}), trace(0.5), scale(-0.1))",
    "scale_by_schedule(lambda n: -0.1 / (n + 1))",
    "MultiSteps(adam(cosine_decay_schedule(0.1, 5)), 3)",
    "apply_if_finite(adam(0.1), 2)",
    "chain(GradientTransformation(*delayed), sgd(0.1))",
]


class Last(NamedTuple):
    updates: object


def evaluate(text, fw, library):
    delayed = (lambda params: Last(fw.tree.map(lambda x: 0 * x, params)), lambda g, state, _: (state.updates, Last(g)))
    return eval(text, vars(library) | {"tree": fw.tree, "delayed": delayed})


@pytest.mark.parametrize("text", SCHEDULES)
def test_a_schedule_is_optax_s(text):
    ours, theirs = evaluate(text, ramie, optim), evaluate(text, jax, optax)
    np.testing.assert_allclose([ours(i) for i in range(20)], [theirs(i) for i in range(20)], rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("text", OPTIMIZERS)
def test_an_optimiser_follows_optax_s_for_20_steps(text, compiled):
    def trajectory(fw, library):
        random = np.random.default_rng(0)
        optimizer = evaluate(text, fw, library)

        def draw():
            return fw.device_put(
                {"layer": {"w": random.normal(size=(3, 4)), "b": random.normal(size=4)}, "rest": [np.zeros(2)]}
            )

        def step(params, state, grads):
            updates, state = optimizer.update(fw.tree.map(fw.numpy.add, grads, params), state, params)
            return library.apply_updates(params, updates), state

        step = fw.jit(step) if compiled or fw is jax else step
        params = draw()
        state = optimizer.init(params)
        for i in range(20):
            grads = draw()
            grads["rest"][0] += np.nan if "finite" in text and i in (3, 4, 9) else 0
            params, state = step(params, state, grads)
            yield params

    assert_same(list(trajectory(ramie, optim)), list(trajectory(jax, optax)))


def test_a_module_trains_in_one_compiled_step_whatever_the_rate():
    @ramie.jit(donate_argnums=(0, 1))
    def step(model, state, rate):
        value, grads = nn.value_and_grad(loss)(model, X)
        updates, state = optim.adamw(rate, mask=nn.path("*.weight")).update(grads, state, model)
        return optim.apply_updates(model, updates), state, value

    model = nn.freeze(block(), nn.path("norm.bias"))
    model, state, first = step(model, optim.adamw(0.1).init(model), 0.1)
    with ramie.profile() as p:
        for i in range(30):
            model, state, last = step(model, state, 0.1 / (1 + i / 10))
    assert (p.traces, model.dropout.rng.count, state["0.count"]) == (0, 31, 31)
    assert last < first
    assert_alike(model.norm.bias, block().norm.bias)


def test_master_weights_keep_steps_that_a_half_type_would_lose():
    optimizer = optim.with_master_weights(optim.sgd(1e-3))
    w = g = ramie.numpy.ones(2, "bfloat16")
    state = optimizer.init(w)
    for _ in range(250):
        updates, state = optimizer.update(g, state, w)
        w = optim.apply_updates(w, updates)
    assert (w.dtype, w.tolist()) == (g.dtype, [0.75, 0.75])


def test_mistakes_are_named():
    params = {"w": X}
    adamw = optim.adamw(0.1)
    for call, cause in [
        (lambda: adamw.update(params, adamw.init(params)), "needs the parameters"),
        (lambda: adamw.update(params, optim.sgd(0.1).init(params), params), "the state has no count"),
        (lambda: adamw.update({"w": X[0]}, adamw.init(params)), r"mu.w is f32\[6,4\], but the gradient is f32\[4\]"),
        (lambda: optim.apply_updates(params, {"w": X[0]}), "the update at w"),
        (lambda: optim.adamw(0.1, mask=nn.path("v")).init(params), "chooses none"),
        (lambda: optim.adam(0.1, b2=1), "below 1"),
        (lambda: optim.cosine_decay_schedule(0.1, 0), "must be positive"),
    ]:
        with pytest.raises(Error, match=cause):
            call()
