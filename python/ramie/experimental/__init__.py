"""What JAX keeps under `jax.experimental`."""

from ramie._callback import io_callback
from ramie._omitted import explain_missing
from ramie._settings import enable_x64
from ramie.experimental import ode

__all__ = ["enable_x64", "io_callback", "ode"]
__getattr__ = explain_missing(__name__)
