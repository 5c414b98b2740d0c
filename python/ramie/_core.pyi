"""The C++ library. Only its classes and its elementwise functions are public, through the modules that export them."""

import enum
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from ramie._methods import At
from ramie.typing import ArrayLike

class Error(TypeError, ValueError): ...
class TracerError(Error): ...
class OutOfRangeError(Error, IndexError): ...
class DoesNotFitError(Error, OverflowError): ...
class NanError(Error, FloatingPointError): ...
class OutOfMemoryError(Error, MemoryError): ...

class Device:
    process_index: int
    id: int
    platform: str
    device_kind: str

class Array:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    ndim: int
    size: int
    itemsize: int
    nbytes: int
    weak_type: bool
    memory_kind: str
    device: Device
    sharding: Any
    addressable_shards: list[Any]
    is_fully_replicated: bool
    is_fully_addressable: bool
    at: At
    T: Array
    mT: Array
    real: Array
    imag: Array
    _is_traced: bool
    def all(self, *args: Any, **kwargs: Any) -> Array: ...
    def any(self, *args: Any, **kwargs: Any) -> Array: ...
    def argmax(self, *args: Any, **kwargs: Any) -> Array: ...
    def argmin(self, *args: Any, **kwargs: Any) -> Array: ...
    def argsort(self, *args: Any, **kwargs: Any) -> Array: ...
    def astype(self, *args: Any, **kwargs: Any) -> Array: ...
    def clip(self, *args: Any, **kwargs: Any) -> Array: ...
    def conj(self, *args: Any, **kwargs: Any) -> Array: ...
    def copy(self, *args: Any, **kwargs: Any) -> Array: ...
    def cumprod(self, *args: Any, **kwargs: Any) -> Array: ...
    def cumsum(self, *args: Any, **kwargs: Any) -> Array: ...
    def diagonal(self, *args: Any, **kwargs: Any) -> Array: ...
    def dot(self, *args: Any, **kwargs: Any) -> Array: ...
    def flatten(self, *args: Any, **kwargs: Any) -> Array: ...
    def max(self, *args: Any, **kwargs: Any) -> Array: ...
    def mean(self, *args: Any, **kwargs: Any) -> Array: ...
    def min(self, *args: Any, **kwargs: Any) -> Array: ...
    def prod(self, *args: Any, **kwargs: Any) -> Array: ...
    def ptp(self, *args: Any, **kwargs: Any) -> Array: ...
    def ravel(self, *args: Any, **kwargs: Any) -> Array: ...
    def repeat(self, *args: Any, **kwargs: Any) -> Array: ...
    def reshape(self, *args: Any, **kwargs: Any) -> Array: ...
    def round(self, *args: Any, **kwargs: Any) -> Array: ...
    def searchsorted(self, *args: Any, **kwargs: Any) -> Array: ...
    def sort(self, *args: Any, **kwargs: Any) -> Array: ...
    def squeeze(self, *args: Any, **kwargs: Any) -> Array: ...
    def std(self, *args: Any, **kwargs: Any) -> Array: ...
    def sum(self, *args: Any, **kwargs: Any) -> Array: ...
    def swapaxes(self, *args: Any, **kwargs: Any) -> Array: ...
    def take(self, *args: Any, **kwargs: Any) -> Array: ...
    def to_device(self, *args: Any, **kwargs: Any) -> Array: ...
    def trace(self, *args: Any, **kwargs: Any) -> Array: ...
    def transpose(self, *args: Any, **kwargs: Any) -> Array: ...
    def var(self, *args: Any, **kwargs: Any) -> Array: ...
    def view(self, *args: Any, **kwargs: Any) -> Array: ...
    def block_until_ready(self) -> Array: ...
    def devices(self) -> set[Device]: ...
    def item(self, *index: int) -> Any: ...
    def tolist(self) -> Any: ...
    def tobytes(self) -> bytes: ...
    def __add__(self, other: ArrayLike) -> Array: ...
    def __radd__(self, other: ArrayLike) -> Array: ...
    def __sub__(self, other: ArrayLike) -> Array: ...
    def __rsub__(self, other: ArrayLike) -> Array: ...
    def __mul__(self, other: ArrayLike) -> Array: ...
    def __rmul__(self, other: ArrayLike) -> Array: ...
    def __truediv__(self, other: ArrayLike) -> Array: ...
    def __rtruediv__(self, other: ArrayLike) -> Array: ...
    def __floordiv__(self, other: ArrayLike) -> Array: ...
    def __rfloordiv__(self, other: ArrayLike) -> Array: ...
    def __mod__(self, other: ArrayLike) -> Array: ...
    def __rmod__(self, other: ArrayLike) -> Array: ...
    def __pow__(self, other: ArrayLike) -> Array: ...
    def __rpow__(self, other: ArrayLike) -> Array: ...
    def __matmul__(self, other: ArrayLike) -> Array: ...
    def __rmatmul__(self, other: ArrayLike) -> Array: ...
    def __and__(self, other: ArrayLike) -> Array: ...
    def __rand__(self, other: ArrayLike) -> Array: ...
    def __or__(self, other: ArrayLike) -> Array: ...
    def __ror__(self, other: ArrayLike) -> Array: ...
    def __xor__(self, other: ArrayLike) -> Array: ...
    def __rxor__(self, other: ArrayLike) -> Array: ...
    def __lshift__(self, other: ArrayLike) -> Array: ...
    def __rlshift__(self, other: ArrayLike) -> Array: ...
    def __rshift__(self, other: ArrayLike) -> Array: ...
    def __rrshift__(self, other: ArrayLike) -> Array: ...
    def __lt__(self, other: ArrayLike) -> Array: ...
    def __le__(self, other: ArrayLike) -> Array: ...
    def __gt__(self, other: ArrayLike) -> Array: ...
    def __ge__(self, other: ArrayLike) -> Array: ...
    def __eq__(self, other: ArrayLike) -> Array: ...  # type: ignore[override]
    def __ne__(self, other: ArrayLike) -> Array: ...  # type: ignore[override]
    def __neg__(self) -> Array: ...
    def __pos__(self) -> Array: ...
    def __abs__(self) -> Array: ...
    def __invert__(self) -> Array: ...
    def __getitem__(self, index: Any) -> Array: ...
    def __iter__(self) -> Iterator[Array]: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __index__(self) -> int: ...
    def __float__(self) -> float: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def _numpy(self) -> np.ndarray[Any, Any]: ...
    def _item(self) -> Any: ...
    def _shared(self, gpu: int | None) -> Any: ...
    def _given(self, gpu: int | None) -> Any: ...
    def _address(self) -> int: ...

class Buffer:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    device: Device
    def __init__(self, shape: int | Iterable[int], dtype: Any, device: Device | None = None) -> None: ...
    def write(self, data: Any) -> None: ...
    def block_until_ready(self) -> Buffer: ...
    def __getattr__(self, name: str) -> Any: ...
    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]: ...

class Event:
    def done(self) -> bool: ...
    def synchronize(self) -> None: ...

class Gate(Event):
    def open(self) -> None: ...

class TableOp:
    name: str
    slots: list[tuple[str, bool, list[float | None]]]
    def __call__(
        self, grad: Any, values: tuple[Any, ...], required: Any, out: Any, queue_id: Any
    ) -> tuple[Any, ...]: ...

class BackwardCache:
    def __call__(
        self, f: Any, grad: Any, values: tuple[Any, ...], required: Any, out: Any, queue_id: Any
    ) -> tuple[Any, ...]: ...

def backward_table() -> list[TableOp]: ...
def current_queue() -> int: ...
def exchange_queue(queue_id: int, /) -> int: ...
def record_event(queue_id: int, device: Device | None, /) -> Event: ...
def wait_event(event: Event, queue_id: int, device: Device | None, /) -> None: ...
def read_buffer(buffer: Buffer, /) -> Array: ...
def write_buffer(buffer: Buffer, value: ArrayLike, /) -> None: ...
def wait_for_buffer(buffer: Buffer, /) -> None: ...

class Verdict(enum.Enum):
    recompute = 0
    save = 1
    offload = 2

class Policy: ...

class Placer:
    def __init__(self, place: str, out_memory_kind: str, /) -> None: ...

class StoredValue:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    bytes: int
    place: str
    name: str
    source: str

class MemoryReport:
    argument_bytes: dict[str, int]
    result_bytes: dict[str, int]
    working_bytes: dict[str, int]
    peak_bytes: dict[str, int]
    largest: list[StoredValue]

nothing_saveable: Policy
everything_saveable: Policy
dots_saveable: Policy
dots_with_no_batch_dims_saveable: Policy

def policy_from_function(f: Callable[[str, str, list[Array]], Verdict], /) -> Policy: ...
def offload_dot_with_no_batch_dims() -> Policy: ...
def save_only_these_names(names: list[str], /) -> Policy: ...
def save_any_names_but_these(names: list[str], /) -> Policy: ...
def save_anything_except_these_names(names: list[str], /) -> Policy: ...
def save_and_offload_only_these_names(saved: list[str], offloaded: list[str], /) -> Policy: ...
def save_from_both_policies(first: Policy, second: Policy, /) -> Policy: ...
def budget(bytes: int, /) -> Policy: ...
def checkpoint(f: Callable[..., Any], args: Any, policy: Policy, /) -> Any: ...
def checkpoint_name(x: ArrayLike, name: str, /) -> Array: ...
def saved_residuals(f: Callable[..., Any], args: Any, /) -> list[StoredValue]: ...
def compute_on(f: Callable[..., Any], args: Any, placer: Placer, /) -> Any: ...
def put_in_memory(x: ArrayLike, memory_kind: str, /) -> Array: ...

class PyTreeDef:
    num_leaves: int
    num_nodes: int
    _description: tuple[type, Any, Any] | None
    def children(self) -> list[PyTreeDef]: ...
    def unflatten(self, leaves: Iterable[Any]) -> Any: ...
    _is_variable: bool
    def _paths(self) -> list[str]: ...
    def flatten_up_to(self, tree: Any, /) -> list[Any]: ...
    def _flatten_up_to(self, tree: Any, absent: Any, /) -> list[Any]: ...

class Jit:
    def __init__(self, statics: frozenset[int | str], donated: frozenset[int | str]) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _traced(self, *args: Any, **kwargs: Any) -> str: ...
    def _compiled(self, *args: Any, **kwargs: Any) -> str: ...
    def _handle(self, on_calling_thread: bool, /, *args: Any, **kwargs: Any) -> Compiled: ...
    def _memory(self, *args: Any, **kwargs: Any) -> MemoryReport: ...

class Launch:
    ops: list[str]
    place: str
    queue_id: int
    start: float
    seconds: float

class Transfer:
    source: str
    target: str
    bytes: int

class profile:
    traces: int
    compiles: int
    allocations: int
    peak_bytes: dict[str, int]
    launches: list[Launch]
    transfers: list[Transfer]
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...

class OutOfRange(enum.Enum):
    clamp = 0
    fill = 1
    error = 2

class PadMode(enum.Enum):
    edge = 0
    reflect = 1
    symmetric = 2
    wrap = 3

class _Unary(Protocol):
    def __call__(self, x: ArrayLike, /) -> Array: ...

class _Binary(Protocol):
    def __call__(self, x: ArrayLike, y: ArrayLike, /) -> Array: ...

registry: dict[type, Any]

def flatten(tree: Any, is_leaf: Callable[[Any], bool] | None) -> tuple[list[Any], PyTreeDef]: ...
def devices(kind: str) -> list[Device]: ...
def wait_for(x: Array) -> None: ...
def result_type(arrays: list[Array]) -> tuple[np.dtype[Any], bool]: ...
def print_with(printer: Callable[[list[np.ndarray[Any, Any]]], None], values: list[Any]) -> None: ...
def update_setting(name: str, value: bool | int | str) -> None: ...
def read_setting(name: str) -> bool | int | str: ...
def unstack(x: ArrayLike, axis: int) -> list[Array]: ...
def split(x: ArrayLike, parts: int, axis: int) -> list[Array]: ...
def top_k(x: ArrayLike, k: int) -> tuple[Array, Array]: ...

negative: _Unary
abs: _Unary
sign: _Unary
floor: _Unary
ceil: _Unary
trunc: _Unary
round: _Unary
square: _Unary
reciprocal: _Unary
sqrt: _Unary
rsqrt: _Unary
cbrt: _Unary
exp: _Unary
exp2: _Unary
expm1: _Unary
log: _Unary
log2: _Unary
log10: _Unary
log1p: _Unary
logistic: _Unary
logit: _Unary
sin: _Unary
cos: _Unary
tan: _Unary
asin: _Unary
acos: _Unary
atan: _Unary
sinh: _Unary
cosh: _Unary
tanh: _Unary
asinh: _Unary
acosh: _Unary
atanh: _Unary
erf: _Unary
erfc: _Unary
erfinv: _Unary
lgamma: _Unary
digamma: _Unary
isnan: _Unary
isinf: _Unary
isfinite: _Unary
signbit: _Unary
logical_not: _Unary
bitwise_not: _Unary
stop_gradient: _Unary
relu: _Unary
relu6: _Unary
selu: _Unary
log_sigmoid: _Unary
silu: _Unary
softplus: _Unary
soft_sign: _Unary
mish: _Unary
hard_tanh: _Unary
hard_sigmoid: _Unary
hard_silu: _Unary

add: _Binary
subtract: _Binary
multiply: _Binary
divide: _Binary
floor_divide: _Binary
remainder: _Binary
truncate_divide: _Binary
fmod: _Binary
pow: _Binary
maximum: _Binary
minimum: _Binary
atan2: _Binary
hypot: _Binary
logaddexp: _Binary
i0: _Unary
xlogy: _Binary
polygamma: _Binary
copysign: _Binary
nextafter: _Binary
equal: _Binary
not_equal: _Binary
less: _Binary
less_equal: _Binary
greater: _Binary
greater_equal: _Binary
logical_and: _Binary
logical_or: _Binary
logical_xor: _Binary
bitwise_and: _Binary
bitwise_or: _Binary
bitwise_xor: _Binary
left_shift: _Binary
right_shift: _Binary

where: Callable[..., Array]
astype: Callable[..., Array]
bitcast: Callable[..., Array]
leaky_relu: Callable[..., Array]
elu: Callable[..., Array]
celu: Callable[..., Array]
glu: Callable[..., Array]
softmax: Callable[..., Array]
log_softmax: Callable[..., Array]
one_hot: Callable[..., Array]
gelu: Callable[..., Array]
isclose: Callable[..., Array]
full: Callable[..., Array]
full_like: Callable[..., Array]
tril: Callable[..., Array]
triu: Callable[..., Array]
arange: Callable[..., Array]
linspace: Callable[..., Array]
eye: Callable[..., Array]
reshape: Callable[..., Array]
expand_dims: Callable[..., Array]
squeeze: Callable[..., Array]
broadcast_to: Callable[..., Array]
transpose: Callable[..., Array]
swapaxes: Callable[..., Array]
moveaxis: Callable[..., Array]
diagonal: Callable[..., Array]
slice: Callable[..., Array]
flip: Callable[..., Array]
roll: Callable[..., Array]
concatenate: Callable[..., Array]
stack: Callable[..., Array]
tile: Callable[..., Array]
repeat: Callable[..., Array]
diff: Callable[..., Array]
pad: Callable[..., Array]
extend: Callable[..., Array]
dynamic_slice: Callable[..., Array]
dynamic_update_slice: Callable[..., Array]
take: Callable[..., Array]
take_along_axis: Callable[..., Array]
sum: Callable[..., Array]
prod: Callable[..., Array]
mean: Callable[..., Array]
max: Callable[..., Array]
min: Callable[..., Array]
any: Callable[..., Array]
all: Callable[..., Array]
logsumexp: Callable[..., Array]
argmax: Callable[..., Array]
argmin: Callable[..., Array]
cumsum: Callable[..., Array]
cumprod: Callable[..., Array]
cummax: Callable[..., Array]
cummin: Callable[..., Array]
sort: Callable[..., Array]
argsort: Callable[..., Array]
var: Callable[..., Array]
vector_norm: Callable[..., Array]
stddev: Callable[..., Array]
quantile: Callable[..., Array]
searchsorted: Callable[..., Array]
matmul: Callable[..., Array]
dot: Callable[..., Array]
outer: Callable[..., Array]
dot_general: Callable[..., Array]
einsum: Callable[..., Array]
conv: Callable[..., Array]
max_pool: Callable[..., Array]
avg_pool: Callable[..., Array]
key: Callable[..., Array]
fold_in: Callable[..., Array]
bits: Callable[..., Array]
normal: Callable[..., Array]
truncated_normal: Callable[..., Array]
gumbel: Callable[..., Array]
bernoulli: Callable[..., Array]
randint: Callable[..., Array]
permutation: Callable[..., Array]
split_key: Callable[..., Array]
uniform: Callable[..., Array]
categorical: Callable[..., Array]
read: Callable[..., Array]
update: Callable[..., Array]
copy_in: Callable[..., Array]
open_capsule: Callable[..., Any]
share_with_gpu: Callable[..., Array]
to_array: Callable[..., Array]
placeholder: Callable[..., Array]
with_dtype: Callable[..., Array]
device_put: Callable[..., Array]

eval_shape: Callable[..., Any]
jvp: Callable[..., Any]
linearize: Callable[..., Any]
vjp: Callable[..., Any]
value_and_grad: Callable[..., Any]
jacobian: Callable[..., Any]
call_with_jvp: Callable[..., Any]
call_with_vjp: Callable[..., Any]
vmap: Callable[..., Any]
cond: Callable[..., Any]
switch: Callable[..., Any]
scan: Callable[..., Any]
while_loop: Callable[..., Any]
fori_loop: Callable[..., Any]
select: Callable[..., Any]

class FileError(Error, OSError): ...

class Role(enum.Enum):
    param = ...
    state = ...
    rng = ...

class Label:
    role: Role
    collection: str
    frozen: bool
    def __init__(self, role: Role, collection: str) -> None: ...
    def with_frozen(self, value: bool, path: str) -> Label: ...
    def with_collecting(self, value: bool, path: str) -> Label: ...

class Filter:
    def __init__(self, role: Role = ...) -> None: ...
    def _matches(self, role: Role, collection: str, path: str) -> bool: ...
    def _or(self, other: Filter) -> Filter: ...
    def _and(self, other: Filter) -> Filter: ...
    def __or__(self, other: Any) -> Filter: ...
    def __and__(self, other: Any) -> Filter: ...
    def __invert__(self) -> Filter: ...

def collection(name: str) -> Filter: ...
def path(pattern: str) -> Filter: ...

class Traces:
    def replay(self, method: Callable[..., Any], args: Any) -> Any: ...

class Schedule:
    def __call__(self, count: ArrayLike) -> Array: ...

class Optimizer:
    def __init__(self, init: Callable[..., Any], update: Callable[..., Any]) -> None: ...

class ParamMask:
    def __init__(self, chooses: Callable[[str, Array], bool]) -> None: ...

as_stored: Callable[..., Array]
stream_key: Callable[..., Array]
drawn_key: Callable[..., Array]
initialize: Callable[..., Array]
rotary: Callable[..., Array]
dot_product_attention: Callable[..., Array]
linear: Callable[..., Array]
embed: Callable[..., Array]
conv_layer: Callable[..., Array]
conv_transpose_layer: Callable[..., Array]
layer_norm: Callable[..., Array]
rms_norm: Callable[..., Array]
group_norm: Callable[..., Array]
dropout: Callable[..., Array]
global_norm: Callable[..., Array]
load_npy: Callable[..., Array]
huber_loss: Callable[..., Array]
squared_error: Callable[..., Array]
l2_loss: Callable[..., Array]
hinge_loss: Callable[..., Array]
cosine_distance: Callable[..., Array]
sigmoid_binary_cross_entropy: Callable[..., Array]
softmax_cross_entropy: Callable[..., Array]
softmax_cross_entropy_with_integer_labels: Callable[..., Array]
kl_divergence: Callable[..., Array]

note_write: Callable[..., Any]
require_same_type: Callable[..., Any]
with_sown: Callable[..., Any]
register_modules: Callable[..., Any]
variable_paths: Callable[..., Any]
choose_variables: Callable[..., Any]
chosen_arrays: Callable[..., Any]
chosen_part: Callable[..., Any]
merge: Callable[..., Any]
stack_modules: Callable[..., Any]
reseeded: Callable[..., Any]
summary: Callable[..., Any]
lifted_vmap: Callable[..., Any]
lifted_scan: Callable[..., Any]
lifted_precision: Callable[..., Any]
lifted_value_and_grad: Callable[..., Any]
lifted_cond: Callable[..., Any]
constant_initializer: Callable[..., Any]
uniform_initializer: Callable[..., Any]
normal_initializer: Callable[..., Any]
truncated_initializer: Callable[..., Any]
orthogonal_initializer: Callable[..., Any]
variance_scaling: Callable[..., Any]
attention_sizes: Callable[..., Any]
empty_cache: Callable[..., Any]
multi_head: Callable[..., Any]
conv_weight_shape: Callable[..., Any]
batch_norm: Callable[..., Any]
require_rate: Callable[..., Any]
lstm: Callable[..., Any]
gru: Callable[..., Any]
init_optimizer: Callable[..., Any]
update_optimizer: Callable[..., Any]
apply_updates: Callable[..., Any]
save: Callable[..., Any]
load: Callable[..., Any]
load_arrays: Callable[..., Any]
load_named: Callable[..., Any]
load_npz: Callable[..., Any]
load_metadata: Callable[..., Any]
save_npy: Callable[..., Any]
variables_in: Callable[..., Any]
current_call: Callable[..., Any]

schedule_from: Callable[..., Schedule]
constant_schedule: Callable[..., Schedule]
polynomial_schedule: Callable[..., Schedule]
cosine_decay_schedule: Callable[..., Schedule]
warmup_cosine_decay_schedule: Callable[..., Schedule]
exponential_decay: Callable[..., Schedule]
piecewise_constant_schedule: Callable[..., Schedule]
join_schedules: Callable[..., Schedule]

chain: Callable[..., Optimizer]
masked: Callable[..., Optimizer]
multi_steps: Callable[..., Optimizer]
apply_if_finite: Callable[..., Optimizer]
with_master_weights: Callable[..., Optimizer]
set_to_zero: Callable[..., Optimizer]
scale: Callable[..., Optimizer]
scale_by_learning_rate: Callable[..., Optimizer]
clip_updates: Callable[..., Optimizer]
clip_by_global_norm: Callable[..., Optimizer]
add_decayed_weights: Callable[..., Optimizer]
momentum: Callable[..., Optimizer]
scale_by_trust_ratio: Callable[..., Optimizer]
scale_by_adam: Callable[..., Optimizer]
scale_by_rss: Callable[..., Optimizer]
scale_by_rms: Callable[..., Optimizer]

class Mesh:
    shape: tuple[int, ...]
    axis_names: list[str]
    devices: list[Device]

class Combine(enum.Enum):
    sum = 0
    mean = 1
    max = 2
    min = 3

_Names: TypeAlias = Iterable[str]
_Groups: TypeAlias = Iterable[Iterable[int]]

def mesh_of(shape: Iterable[int], names: _Names, devices: Iterable[Device], /) -> Mesh: ...
def make_mesh(shape: Iterable[int], names: _Names, /) -> Mesh: ...
def process_index() -> int: ...
def process_count() -> int: ...
def join_processes() -> None: ...
def barrier() -> None: ...
def put_on_mesh(x: ArrayLike, sharding: Any, path: str, /) -> Array: ...
def make_array_from_process_local_data(sharding: Any, local: ArrayLike, /) -> Array: ...
def make_array_from_callback(shape: Iterable[int], sharding: Any, block_at: Callable[..., Any], /) -> Array: ...
def sharding_of(x: Array, /) -> tuple[Mesh, list[tuple[str, ...]]] | None: ...
def addressable_shards(x: Array, /) -> list[tuple[Device, Any, Array]]: ...
def reduce_over(how: Combine, x: ArrayLike, axes: _Names, groups: _Groups, /) -> Array: ...
def axis_index(axes: _Names, /) -> Array: ...
def axis_size(axes: _Names, /) -> int: ...
def pvary(x: ArrayLike, axes: _Names, /) -> Array: ...
def ppermute(x: ArrayLike, axes: _Names, pairs: list[tuple[int, int]], /) -> Array: ...
def all_gather(x: ArrayLike, axes: _Names, axis: int, tiled: bool, groups: _Groups, /) -> Array: ...
def psum_scatter(x: ArrayLike, axes: _Names, axis: int, tiled: bool, groups: _Groups, /) -> Array: ...
def all_to_all(x: ArrayLike, axes: _Names, split: int, concat: int, tiled: bool, groups: _Groups, /) -> Array: ...

ragged_all_to_all: Callable[..., Array]
shard_map: Callable[..., Any]
map_over_devices: Callable[..., Any]
lifted_shard_map: Callable[..., Any]

def keyed_jagged(keys: Iterable[str], /, *arrays_and_capacity: Any) -> tuple[Array, Array, Array | None]: ...
def shard_jagged(
    batch: Any, mesh: Mesh, is_local: bool, capacity: int | None, /
) -> tuple[Array, Array, Array | None]: ...
def plan_to_json(plan: Any, /) -> str: ...
def table_mesh(tables: Any, /) -> Mesh | None: ...
def table_state(tables: Any, table: str, /) -> dict[str, Array]: ...
def tables_behind(x: Array, /) -> str | None: ...
def dot_interaction_width(tables: Any, width: int, /) -> int: ...
def pooled_width(tables: Any, /) -> int: ...
def load_arrays_beside_tables(folder: str, /) -> dict[str, Array]: ...
def load_tables_metadata(folder: str, /) -> dict[str, str]: ...

plan_from_json: Callable[..., Any]
propose_plan: Callable[..., Any]
table_plan: Callable[..., Any]
describe_tables: Callable[..., Any]
rebalance_tables: Callable[..., Any]
measured_load: Callable[..., Any]
reshard_tables: Callable[..., Any]
table_memory_kind: Callable[..., str]
table_configs: Callable[..., Any]
save_with_tables: Callable[..., Any]
load_with_tables: Callable[..., Any]
make_tables: Callable[..., Array]
look_up_tables: Callable[..., Array]
apply_table_gradients: Callable[..., Array]
with_table_weights: Callable[..., Array]
quantize_tables: Callable[..., Array]
dot_interaction: Callable[..., Array]
table_weights: Callable[..., Array]
table_to_dense: Callable[..., Array]
count_out_of_range: Callable[..., Array]

class Predictor:
    columns: list[str]
    positive: str
    decimal_mark: str
    def __init__(self, folder: str) -> None: ...
    def predict(self, rows: list[dict[str, str]]) -> list[float]: ...

class Compiled:
    def run(self, inputs: list[Any], outputs: list[Any]) -> None: ...

class Triangle(enum.Enum):
    lower = ...
    upper = ...

class VmapMethod(enum.Enum):
    sequential = ...
    expand_dims = ...
    broadcast_all = ...

def ravel_leaves(leaves: list[Any], /) -> tuple[Array, list[Array]]: ...
def unravel_leaves(vector: ArrayLike, like: list[Array], /) -> list[Array]: ...
def lu(a: ArrayLike, /) -> list[Array]: ...
def svd(a: ArrayLike, complete: bool, /) -> list[Array]: ...
def qr(a: ArrayLike, complete: bool, /) -> tuple[Array, Array]: ...
def eigh(a: ArrayLike, only: Triangle | None, /) -> tuple[Array, Array]: ...
def slogdet(a: ArrayLike, /) -> tuple[Array, Array]: ...

pure_callback: Callable[..., Any]
associative_scan: Callable[..., Any]
lu_solve: Callable[..., Array]
cho_solve: Callable[..., Array]
solve: Callable[..., Array]
inv: Callable[..., Array]
det: Callable[..., Array]
svdvals: Callable[..., Array]
cholesky: Callable[..., Array]
eigvalsh: Callable[..., Array]
solve_triangular: Callable[..., Array]
interp: Callable[..., Array]
normal_logpdf: Callable[..., Array]
uniform_logpdf: Callable[..., Array]
exponential_logpdf: Callable[..., Array]
laplace_logpdf: Callable[..., Array]
cauchy_logpdf: Callable[..., Array]
t_logpdf: Callable[..., Array]
gamma_logpdf: Callable[..., Array]
beta_logpdf: Callable[..., Array]
multivariate_normal_logpdf: Callable[..., Array]
bernoulli_logpmf: Callable[..., Array]
poisson_logpmf: Callable[..., Array]
gamma: Callable[..., Array]
loggamma: Callable[..., Array]
poisson: Callable[..., Array]
beta: Callable[..., Array]
multivariate_normal: Callable[..., Array]
exponential: Callable[..., Array]
choice: Callable[..., Array]
