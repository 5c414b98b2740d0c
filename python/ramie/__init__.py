"""Composable function transforms, compiled to native code, under JAX's names."""

from ramie import _methods, config, debug, errors, lax, nn, numpy, random, scipy, tree, tree_util, typing
from ramie._autodiff import grad, hessian, jacfwd, jacobian, jacrev, jvp, linearize, value_and_grad, vjp
from ramie._core import Array, Device, profile
from ramie._custom import custom_jvp, custom_vjp
from ramie._devices import (
    block_until_ready,
    default_backend,
    device_count,
    device_get,
    device_put,
    devices,
    local_device_count,
    local_devices,
)
from ramie._jit import ShapeDtypeStruct, eval_shape, jit, make_jaxpr
from ramie._vmap import vmap

_methods.install()

__version__ = "0.1.0"
__all__ = [
    "Array", "Device", "ShapeDtypeStruct", "block_until_ready", "config", "custom_jvp", "custom_vjp", "debug",
    "default_backend", "device_count", "device_get", "device_put", "devices", "errors", "eval_shape", "grad", "hessian",
    "jacfwd", "jacobian", "jacrev", "jit", "jvp", "lax", "linearize", "local_device_count", "local_devices",
    "make_jaxpr", "nn", "numpy", "profile", "random", "scipy", "tree", "tree_util", "typing", "value_and_grad", "vjp",
    "vmap",
]  # fmt: skip
