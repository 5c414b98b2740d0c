"""SciPy's functions on Ramie's arrays, as in `jax.scipy`."""

from ramie.scipy import special

__all__ = ["special"]
