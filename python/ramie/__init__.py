"""Composable function transforms, compiled to native code, under JAX's names."""

from ramie import (
    _buffer,
    _methods,
    ad_checkpoint,
    backward,
    checkpoint_policies,
    config,
    debug,
    distributed,
    embedding,
    errors,
    flatten_util,
    io,
    lax,
    nn,
    numpy,
    optim,
    random,
    scipy,
    sharding,
    tabular,
    tree,
    tree_util,
    typing,
)
from ramie._autodiff import grad, hessian, jacfwd, jacobian, jacrev, jvp, linearize, value_and_grad, vjp
from ramie._callback import pure_callback
from ramie._core import Array, Buffer, Device, Event, Gate, current_queue, process_count, process_index, profile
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
from ramie._queues import queue, record_event, wait_event
from ramie._remat import checkpoint, checkpoint_name, compute_on, remat, saved_residuals
from ramie._shard_map import pmap, shard_map
from ramie._vmap import vmap
from ramie.sharding import NamedSharding, make_array_from_callback, make_array_from_process_local_data, make_mesh
from ramie.sharding import PartitionSpec as P

_methods.install()
_buffer.install()

__version__ = "0.1.0"
__all__ = [
    "Array", "Buffer", "Device", "Event", "Gate", "NamedSharding", "P", "ShapeDtypeStruct", "ad_checkpoint",
    "backward", "block_until_ready", "checkpoint", "checkpoint_name", "checkpoint_policies", "compute_on", "config",
    "current_queue", "custom_jvp", "custom_vjp", "debug", "default_backend", "device_count", "device_get",
    "device_put", "devices", "distributed", "embedding", "errors", "eval_shape", "flatten_util", "grad", "hessian",
    "io", "jacfwd", "jacobian", "jacrev", "jit", "jvp", "lax", "linearize", "local_device_count", "local_devices",
    "make_array_from_callback", "make_array_from_process_local_data", "make_jaxpr", "make_mesh", "nn", "numpy", "optim",
    "pmap", "process_count", "process_index", "profile", "pure_callback", "queue", "random", "record_event", "remat",
    "saved_residuals", "scipy", "shard_map", "sharding", "tabular", "tree", "tree_util", "typing", "value_and_grad",
    "vjp", "vmap", "wait_event",
]  # fmt: skip
