"""Modules that the tests share."""

import numpy as np

import ramie
import ramie.numpy as rnp
from ramie import nn

calls = []  # Under a transform, an entry for each trace.
X = rnp.array(np.random.default_rng(0).normal(size=(6, 4)))


class Counter(nn.Module):
    count: nn.State = nn.State(0, "counters")

    def __call__(self, x):
        calls.append(self)
        self.count += 1
        return x + self.count


class Block(nn.Module):
    def __init__(self, rng):
        self.linear = nn.Linear(4, 4, rng, use_bias=False)
        self.norm = nn.BatchNorm(4)
        self.dropout = nn.Dropout(0.5, rng)
        self.hidden = nn.intermediate()

    def __call__(self, x):
        calls.append(self)
        h = self.norm(self.linear(x))
        nn.sow(self.hidden, h)
        return x + self.dropout(rnp.tanh(h))


def block(seed=0):
    return Block(nn.Rng(seed))


def loss(module, x):
    return (module(x) ** 2).sum()


def assert_alike(a, b, tolerance=1e-4):
    """The same paths, dtypes and shapes, and close elements."""
    ours, theirs = nn.arrays(a), nn.arrays(b)
    assert {k: (x.dtype, x.shape) for k, x in ours.items()} == {k: (x.dtype, x.shape) for k, x in theirs.items()}
    for path, x in ramie.device_get(ours).items():
        np.testing.assert_allclose(x, theirs[path], rtol=tolerance, atol=tolerance, err_msg=path)
