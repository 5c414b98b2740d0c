"""The two small libraries that JAX's examples use. `ramie.nn` and `ramie.optim` are the full ones."""

from ramie.example_libraries import optimizers, stax

__all__ = ["optimizers", "stax"]
