"""The C++ library. Only its classes and its elementwise functions are public, through the modules that export them."""

import enum
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, Self

import numpy as np

from ramie._methods import At
from ramie.typing import ArrayLike

class Error(TypeError, ValueError): ...
class TracerError(Error): ...
class OutOfMemoryError(MemoryError): ...

class Device:
    id: int
    platform: str

class Array:
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    ndim: int
    size: int
    itemsize: int
    nbytes: int
    weak_type: bool
    device: Device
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
    def _shared(self) -> Any: ...
    def _given(self) -> Any: ...

class PyTreeDef:
    num_leaves: int
    num_nodes: int
    _description: tuple[type, Any, Any] | None
    def children(self) -> list[PyTreeDef]: ...
    def unflatten(self, leaves: Iterable[Any]) -> Any: ...
    def flatten_up_to(self, tree: Any) -> list[Any]: ...

class Jit:
    def __init__(self, statics: frozenset[int | str], donated: frozenset[int | str]) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _traced(self, *args: Any, **kwargs: Any) -> str: ...
    def _compiled(self, *args: Any, **kwargs: Any) -> str: ...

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
