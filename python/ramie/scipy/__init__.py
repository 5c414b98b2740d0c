"""SciPy's functions on Ramie's arrays, as in `jax.scipy`."""

from ramie._omitted import explain_missing
from ramie.scipy import fft, integrate, linalg, ndimage, optimize, signal, sparse, special, stats

__all__ = ["fft", "integrate", "linalg", "ndimage", "optimize", "signal", "sparse", "special", "stats"]
__getattr__ = explain_missing(__name__)
