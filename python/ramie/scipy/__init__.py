"""SciPy's functions on Ramie's arrays, as in `jax.scipy`."""

from ramie.scipy import linalg, special, stats

__all__ = ["linalg", "special", "stats"]
