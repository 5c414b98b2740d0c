"""Checks of derivatives, as in `jax.test_util`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ramie import _autodiff, tree
from ramie import numpy as rnp

__all__ = ["check_grads"]

_TOLERANCES = {2: 1e-1, 4: 2e-3, 8: 1e-5}


def _random_like(values: Any, rng: np.random.Generator) -> Any:
    def draw(x: Any) -> Any:
        x = rnp.asarray(x)
        parts = rng.standard_normal((2, *x.shape))
        return rnp.asarray(parts[0] + 1j * parts[1] if x.dtype.kind == "c" else parts[0], x.dtype)

    return tree.map(draw, values)


def _pairing(a: Any, b: Any) -> Any:
    return sum(rnp.sum(x * y).real for x, y in zip(tree.leaves(a), tree.leaves(b), strict=True))


def check_grads(
    f: Callable[..., Any],
    args: Sequence[Any],
    order: int,
    modes: Sequence[str] = ("fwd", "rev"),
    atol: float | None = None,
    rtol: float | None = None,
    eps: float | None = None,
) -> None:
    """Raises an `AssertionError` unless the derivatives up to an order agree with central differences."""
    if order == 0:
        return
    rng, point = np.random.default_rng(0), tuple(args)
    width = min(rnp.real(x).itemsize for x in tree.leaves((point, f(*point))))
    step, direction = eps or 2.0 ** (-2 * width - 1), _random_like(point, rng)
    ends = (f(*tree.map(lambda x, d, s=sign: x + s * step * d, point, direction)) for sign in (1, -1))
    expected = tree.map(lambda ahead, behind: (ahead - behind) / (2 * step), *ends)

    def compare(actual: Any, desired: Any, what: str) -> None:
        relative, absolute = (_TOLERANCES[width] if given is None else given for given in (rtol, atol))
        for x, y in zip(tree.leaves(actual), tree.leaves(desired), strict=True):
            np.testing.assert_allclose(np.asarray(x, complex), np.asarray(y, complex), relative, absolute, err_msg=what)

    def forward(*own: Any) -> Any:
        return _autodiff.jvp(f, own, direction)[1]

    weights = _random_like(expected, rng)

    def backward(*own: Any) -> Any:
        return _autodiff.vjp(f, *own)[1](weights)

    if "fwd" in modes:
        compare(forward(*point), expected, "forward mode")
        check_grads(forward, point, order - 1, modes, atol, rtol, eps)
    if "rev" in modes:
        compare(_pairing(backward(*point), direction), _pairing(weights, expected), "reverse mode")
        check_grads(backward, point, order - 1, modes, atol, rtol, eps)
