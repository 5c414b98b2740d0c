"""A small program that `enable` runs on a version of JAX that it does not know."""

from typing import Any

import jax
import numpy as np

from ramie.jax._report import report
from ramie.jax._switch import install


def _program() -> Any:
    def loss(w: Any, key: Any) -> Any:
        xs = jax.random.uniform(jax.random.split(key)[1], (5, 3))
        return jax.lax.scan(lambda h, x: (jax.numpy.tanh(w @ h + x), h[0]), xs[0], xs)[1].sum()

    return jax.jit(jax.grad(loss))(np.eye(3, dtype=np.float32), jax.random.key(1, impl="threefry2x32"))


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    expected = _program()
    install(strict=True, check=False)
    np.testing.assert_allclose(_program(), expected, rtol=1e-4, atol=1e-5)
    if not report().compiled:
        raise SystemExit("JAX did not offer its computations to Ramie")
