"""A trace is reused while nothing that the function can read has changed, and no longer."""

import contextvars
import functools
import gc
import os
import types
import weakref

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from ramie import lax, nn

SCALE = 1
SETTINGS = types.ModuleType("settings")


class Slotted:
    __slots__ = ("scale",)


class Scaler(nn.Module):
    def __call__(self, x):
        return self.scaled(x)

    def scaled(self, x):
        return x * SCALE


def ways_to_read():
    """Pairs of a function that reads a 1, and one that makes it a 2."""
    arrays, numbers, data, slotted = [rnp.ones(())] * 257, {"a": [{"b": 1}]}, np.ones(3), Slotted()
    large, raw, options = np.ones(1 << 20), bytearray([1]), types.SimpleNamespace(scale=1)
    cls = type("Config", (), {"scale": 1})
    context = contextvars.ContextVar("scale", default=1)
    slotted.scale = SETTINGS.scale = 1
    return {
        "a long list": (lambda: arrays[256], lambda: arrays.__setitem__(256, rnp.full((), 2.0))),
        "nested containers": (lambda: numbers["a"][0]["b"], lambda: numbers["a"][0].update(b=2)),
        "a new key": (lambda: numbers.get("c", 1), lambda: numbers.update(c=2)),
        "NumPy's elements": (lambda: data[1], lambda: data.fill(2)),
        "a large array": (lambda: large[-1], lambda: large.fill(2)),
        "bytes": (lambda: raw[0], lambda: raw.__setitem__(0, 2)),
        "a slot": (lambda: slotted.scale, lambda: setattr(slotted, "scale", 2)),
        "a namespace": (functools.partial(getattr, options, "scale"), lambda: setattr(options, "scale", 2)),
        "a class": (lambda: cls().scale, lambda: setattr(cls, "scale", 2)),
        "a default that it fills in": (lambda: numbers.setdefault("d", 1), lambda: numbers.update(d=2)),
        "a context": (lambda: context.get(), lambda: context.set(2)),
        "a module": (lambda: SETTINGS.scale, lambda: setattr(SETTINGS, "scale", 2)),
    }


USES = {
    "nn.jit": lambda f: nn.jit(f)(rnp.ones(())),
    "jit": lambda f: ramie.jit(f)(rnp.ones(())),
    "checkpoint": lambda f: ramie.checkpoint(f)(rnp.ones(())),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("way", ways_to_read())
def test_a_change_is_seen(way, use):
    read, change = ways_to_read()[way]

    def f(x):
        return x * read()

    assert [USES[use](f) for _ in range(3)] == [1, 1, 1]
    change()
    assert USES[use](f) == 2


def test_a_global_that_a_submodules_other_method_reads(monkeypatch):
    model = nn.jit(nn.Sequential(Scaler()))
    assert model(1.0) == 1
    monkeypatch.setitem(globals(), "SCALE", 2)
    assert model(1.0) == 2


@pytest.mark.parametrize(
    "use", [*USES.values(), lambda f: lax.while_loop(f, f, False), lambda f: lax.fori_loop(0, 1, f, 1)]
)
def test_an_unchanged_function_is_not_traced_again_though_it_keeps_a_log(use):
    log, counts = [], {"calls": 0}

    def f(*args):
        log.append(None)
        counts["calls"] += 1
        return args[-1]

    for _ in range(2):
        use(f)
    log.clear()
    for _ in range(3):
        use(f)
    assert log == []


@pytest.mark.parametrize("use", USES)
def test_the_environment_and_generators_are_read_anew(use, monkeypatch):
    def scaled(x):
        return x * int(os.environ["SCALE"])

    def noisy(x):
        return x * np.random.rand()

    for scale in (1, 1, 1, 2):
        monkeypatch.setenv("SCALE", str(scale))
        assert USES[use](scaled) == scale
    assert len({USES[use](noisy).item() for _ in range(4)}) == 4


def test_a_second_use_of_a_body_keeps_a_weak_float_whole():
    def body(_, x):
        return x

    assert [(lax.fori_loop(0, 1, body, 0.1) * rnp.ones((), "float64")).item() for _ in range(3)] == [0.1] * 3


def test_the_traces_do_not_keep_a_function_alive():
    def f(x):
        return x

    for use in USES.values():
        use(f)
    weak = weakref.ref(f)
    del f
    gc.collect()
    assert weak() is None
