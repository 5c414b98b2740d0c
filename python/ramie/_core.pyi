# mypy: ignore-errors
import numpy
from typing import Any
import collections
from collections.abc import Callable, Mapping, Sequence
import enum
import os
import pathlib
from typing import Annotated, Any, overload

from numpy.typing import NDArray
from typing_extensions import CapsuleType

import ramie._autodiff
import ramie._sparse
import ramie.embedding._jagged
import ramie.inference
import ramie.scipy.stats._kernel_density
import ramie.tree_util


class Error(TypeError, ValueError):
    pass

class TracerError(Error):
    pass

class OutOfRangeError(Error, IndexError):
    pass

class DoesNotFitError(Error, OverflowError):
    pass

class NanError(Error, FloatingPointError):
    pass

class OutOfMemoryError(Error, MemoryError):
    pass

class Device:
    """A place where arrays live and work runs."""

    @property
    def id(self) -> int: ...

    @property
    def process_index(self) -> int: ...

    @property
    def platform(self) -> str: ...

    @property
    def device_kind(self) -> str: ...

    def __eq__(self, arg: Device, /) -> bool: ...

    def __hash__(self) -> int: ...

    def __repr__(self) -> str: ...

def devices(*args, **kwargs) -> list[Device]: ...

class Array:
    """An immutable array, or a tracer that stands for one."""

    @property
    def dtype(self) -> numpy.dtype[Any]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def ndim(self) -> int: ...

    @property
    def size(self) -> int: ...

    @property
    def weak_type(self) -> bool: ...

    @property
    def device(self) -> Device: ...

    @property
    def memory_kind(self) -> str: ...

    @property
    def _is_traced(self) -> bool: ...

    @property
    def _has_derivative(self) -> bool: ...

    def _numpy(self) -> Any: ...

    def _item(self) -> Any: ...

    def _truth(self) -> bool: ...

    def _shared(self, arg: int | None, /) -> Annotated[Any, dict(writable=False)]: ...

    def _given(self, arg: int | None, /) -> Any: ...

    def _address(self) -> int: ...

    def __getitem__(self, arg: Any | None, /) -> Array: ...

    def __add__(self, arg: Any, /) -> Array: ...

    def __radd__(self, arg: Any, /) -> Array: ...

    def __sub__(self, arg: Any, /) -> Array: ...

    def __rsub__(self, arg: Any, /) -> Array: ...

    def __mul__(self, arg: Any, /) -> Array: ...

    def __rmul__(self, arg: Any, /) -> Array: ...

    def __truediv__(self, arg: Any, /) -> Array: ...

    def __rtruediv__(self, arg: Any, /) -> Array: ...

    def __floordiv__(self, arg: Any, /) -> Array: ...

    def __rfloordiv__(self, arg: Any, /) -> Array: ...

    def __mod__(self, arg: Any, /) -> Array: ...

    def __rmod__(self, arg: Any, /) -> Array: ...

    def __pow__(self, arg: Any, /) -> Array: ...

    def __rpow__(self, arg: Any, /) -> Array: ...

    def __matmul__(self, arg: Any, /) -> Array: ...

    def __rmatmul__(self, arg: Any, /) -> Array: ...

    def __and__(self, arg: Any, /) -> Array: ...

    def __rand__(self, arg: Any, /) -> Array: ...

    def __or__(self, arg: Any, /) -> Array: ...

    def __ror__(self, arg: Any, /) -> Array: ...

    def __xor__(self, arg: Any, /) -> Array: ...

    def __rxor__(self, arg: Any, /) -> Array: ...

    def __lshift__(self, arg: Any, /) -> Array: ...

    def __rlshift__(self, arg: Any, /) -> Array: ...

    def __rshift__(self, arg: Any, /) -> Array: ...

    def __rrshift__(self, arg: Any, /) -> Array: ...

    def __eq__(self, arg: Any, /) -> Array: ...

    def __ne__(self, arg: Any, /) -> Array: ...

    def __lt__(self, arg: Any, /) -> Array: ...

    def __le__(self, arg: Any, /) -> Array: ...

    def __gt__(self, arg: Any, /) -> Array: ...

    def __ge__(self, arg: Any, /) -> Array: ...

    all: Callable[..., Array]
    any: Callable[..., Array]
    argmax: Callable[..., Array]
    argmin: Callable[..., Array]
    argpartition: Callable[..., Array]
    argsort: Callable[..., Array]
    astype: Callable[..., Array]
    choose: Callable[..., Array]
    clip: Callable[..., Array]
    conj: Callable[..., Array]
    conjugate: Callable[..., Array]
    copy: Callable[..., Array]
    cumprod: Callable[..., Array]
    cumsum: Callable[..., Array]
    diagonal: Callable[..., Array]
    dot: Callable[..., Array]
    max: Callable[..., Array]
    mean: Callable[..., Array]
    min: Callable[..., Array]
    nonzero: Callable[..., Array]
    prod: Callable[..., Array]
    ptp: Callable[..., Array]
    ravel: Callable[..., Array]
    repeat: Callable[..., Array]
    round: Callable[..., Array]
    searchsorted: Callable[..., Array]
    sort: Callable[..., Array]
    squeeze: Callable[..., Array]
    std: Callable[..., Array]
    sum: Callable[..., Array]
    swapaxes: Callable[..., Array]
    take: Callable[..., Array]
    trace: Callable[..., Array]
    var: Callable[..., Array]
    __abs__: Callable[..., Array]
    __neg__: Callable[..., Array]
    __pos__: Callable[..., Array]
    __invert__: Callable[..., Array]
    __divmod__: Any
    __rdivmod__: Any
    __round__: Any
    __bool__: Any
    __float__: Any
    __complex__: Any
    __int__: Any
    __index__: Any
    __len__: Any
    __iter__: Any
    __setitem__: Any
    __hash__: None = None

    __repr__: Any
    __str__: Any
    __format__: Any
    __array__: Any
    __array_priority__: int = 100

    __array_namespace__: Any
    __dlpack__: Any
    __dlpack_device__: Any
    __cuda_array_interface__: Any
    __reduce__: Any
    __copy__: Callable[..., Array]
    __deepcopy__: Any
    at: Any
    T: Any
    mT: Any
    real: Array
    imag: Array
    itemsize: Any
    nbytes: Any
    item: Any
    tolist: Any
    tobytes: Any
    flatten: Callable[..., Array]
    compress: Any
    byteswap: Any
    aval: Any
    copy_to_host_async: Any
    reshape: Callable[..., Array]
    transpose: Any
    view: Callable[..., Array]
    devices: Any
    sharding: Any
    addressable_shards: Any
    is_fully_replicated: Any
    is_fully_addressable: Any
    to_device: Any
    block_until_ready: Callable[..., Array]
class OutOfRange(enum.Enum):
    clamp = 0

    fill = 1

    error = 2

class Selection:
    pass

def select(arg0: Array, arg1: Any | None, /) -> Selection: ...

def read(*args, **kwargs) -> Array: ...

def update(*args, **kwargs) -> Array: ...

def copy_in(arg: Annotated[NDArray, dict(device='cpu', writable=False)], /) -> Array: ...

def open_capsule(arg: Annotated[NDArray, dict(device='cuda', writable=False)], /) -> tuple: ...

def share_with_gpu(arg0: int, arg1: Any, arg2: Any, arg3: Any, arg4: int, /) -> Array: ...

def to_array(*args, **kwargs) -> Array: ...

def placeholder(*args, **kwargs) -> Array: ...

def with_dtype(*args, **kwargs) -> Array: ...

def wait_for(*args, **kwargs) -> None: ...

def device_put(*args, **kwargs) -> Array: ...

def result_type(arg: Sequence[Array], /) -> tuple: ...

class Event:
    """A moment that queues and the host can wait for."""

    def done(self) -> bool:
        """Whether it has completed."""

    def synchronize(self) -> None:
        """
        Blocks until it completes. Failed work raises where its results are read, and here only if it has none.
        """

class Gate(Event):
    """
    An event that the host completes. It opens by itself when it is dropped.
    """

    def __init__(self) -> None: ...

    def open(self) -> None:
        """Completes it."""

def record_event(arg0: Any, arg1: Device | None, /) -> Event: ...

def wait_event(arg0: Event, arg1: Any, arg2: Device | None, /) -> None: ...

def current_queue() -> int:
    """The queue that this thread's work goes to."""

def exchange_queue(arg: Any, /) -> int: ...

class Buffer:
    """
    Mutable memory at a fixed address, which starts as zeros and serves wherever an array does.
    """

    def __init__(self, shape: Any, dtype: Any, device: Device | None = None) -> None: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> numpy.dtype[Any]: ...

    @property
    def device(self) -> Device: ...

    __add__: Any
    __sub__: Any
    __mul__: Any
    __truediv__: Any
    __floordiv__: Any
    __mod__: Any
    __pow__: Any
    __matmul__: Any
    __and__: Any
    __or__: Any
    __xor__: Any
    __lshift__: Any
    __rshift__: Any
    __radd__: Any
    __rsub__: Any
    __rmul__: Any
    __rtruediv__: Any
    __rfloordiv__: Any
    __rmod__: Any
    __rpow__: Any
    __rmatmul__: Any
    __rand__: Any
    __ror__: Any
    __rxor__: Any
    __rlshift__: Any
    __rrshift__: Any
    __eq__: Any
    __ne__: Any
    __lt__: Any
    __le__: Any
    __gt__: Any
    __ge__: Any
    __neg__: Any
    __pos__: Any
    __abs__: Any
    __invert__: Any
    __divmod__: Any
    __rdivmod__: Any
    __round__: Any
    __getitem__: Any
    __iter__: Any
    __iadd__: Any
    __isub__: Any
    __imul__: Any
    __itruediv__: Any
    __ifloordiv__: Any
    __imod__: Any
    __ipow__: Any
    __imatmul__: Any
    __iand__: Any
    __ior__: Any
    __ixor__: Any
    __ilshift__: Any
    __irshift__: Any
    __array_priority__: int = 100

    __getattr__: Any
    __hash__: None = None

    __setitem__: Any
    __bool__: Any
    __float__: Any
    __complex__: Any
    __int__: Any
    __index__: Any
    item: Any
    tolist: Any
    tobytes: Any
    write: Any
    block_until_ready: Any
    ndim: Any
    size: Any
    nbytes: Any
    __array__: Any
    __len__: Any
    __repr__: Any
def read_buffer(*args, **kwargs) -> Array: ...

def wait_for_buffer(*args, **kwargs) -> None: ...

def write_buffer(*args, **kwargs) -> None: ...

def negative(*args, **kwargs) -> Array:
    """
    negative(x, /)

    For each element, -x.
    """

def abs(*args, **kwargs) -> Array:
    """
    abs(x, /)

    For each element, the absolute value.
    """

def sign(*args, **kwargs) -> Array:
    """
    sign(x, /)

    For each element, x / abs(x), or 0.
    """

def floor(*args, **kwargs) -> Array:
    """
    floor(x, /)

    For each element, x rounded down.
    """

def ceil(*args, **kwargs) -> Array:
    """
    ceil(x, /)

    For each element, x rounded up.
    """

def round(*args, **kwargs) -> Array:
    """
    round(x, /)

    For each element, the nearest whole number, with ties to even.
    """

def sqrt(*args, **kwargs) -> Array:
    """
    sqrt(x, /)

    For each element, the square root.
    """

def rsqrt(*args, **kwargs) -> Array:
    """
    rsqrt(x, /)

    For each element, 1 / sqrt(x).
    """

def cbrt(*args, **kwargs) -> Array:
    """
    cbrt(x, /)

    For each element, the cube root.
    """

def exp(*args, **kwargs) -> Array:
    """
    exp(x, /)

    For each element, e ** x.
    """

def expm1(*args, **kwargs) -> Array:
    """
    expm1(x, /)

    For each element, exp(x) - 1, accurate near 0.
    """

def log(*args, **kwargs) -> Array:
    """
    log(x, /)

    For each element, the natural logarithm.
    """

def log1p(*args, **kwargs) -> Array:
    """
    log1p(x, /)

    For each element, log(1 + x), accurate near 0.
    """

def logistic(*args, **kwargs) -> Array:
    """
    logistic(x, /)

    For each element, 1 / (1 + exp(-x)).
    """

def sin(*args, **kwargs) -> Array:
    """
    sin(x, /)

    For each element, the sine.
    """

def cos(*args, **kwargs) -> Array:
    """
    cos(x, /)

    For each element, the cosine.
    """

def tan(*args, **kwargs) -> Array:
    """
    tan(x, /)

    For each element, the tangent.
    """

def asin(*args, **kwargs) -> Array:
    """
    asin(x, /)

    For each element, the inverse sine.
    """

def acos(*args, **kwargs) -> Array:
    """
    acos(x, /)

    For each element, the inverse cosine.
    """

def atan(*args, **kwargs) -> Array:
    """
    atan(x, /)

    For each element, the inverse tangent.
    """

def sinh(*args, **kwargs) -> Array:
    """
    sinh(x, /)

    For each element, the hyperbolic sine.
    """

def cosh(*args, **kwargs) -> Array:
    """
    cosh(x, /)

    For each element, the hyperbolic cosine.
    """

def tanh(*args, **kwargs) -> Array:
    """
    tanh(x, /)

    For each element, the hyperbolic tangent.
    """

def asinh(*args, **kwargs) -> Array:
    """
    asinh(x, /)

    For each element, the inverse hyperbolic sine.
    """

def acosh(*args, **kwargs) -> Array:
    """
    acosh(x, /)

    For each element, the inverse hyperbolic cosine.
    """

def atanh(*args, **kwargs) -> Array:
    """
    atanh(x, /)

    For each element, the inverse hyperbolic tangent.
    """

def erf(*args, **kwargs) -> Array:
    """
    erf(x, /)

    For each element, the error function.
    """

def erfc(*args, **kwargs) -> Array:
    """
    erfc(x, /)

    For each element, 1 - erf(x), accurate for large x.
    """

def erfinv(*args, **kwargs) -> Array:
    """
    erfinv(x, /)

    For each element, the inverse of erf.
    """

def lgamma(*args, **kwargs) -> Array:
    """
    lgamma(x, /)

    For each element, log |gamma(x)|.
    """

def bitwise_not(*args, **kwargs) -> Array:
    """
    bitwise_not(x, /)

    For each element, ~x.
    """

def add(*args, **kwargs) -> Array:
    """
    add(x, y, /)

    For each pair of elements, x + y.
    """

def subtract(*args, **kwargs) -> Array:
    """
    subtract(x, y, /)

    For each pair of elements, x - y.
    """

def multiply(*args, **kwargs) -> Array:
    """
    multiply(x, y, /)

    For each pair of elements, x * y.
    """

def divide(*args, **kwargs) -> Array:
    """
    divide(x, y, /)

    For each pair of elements, x / y, as a float.
    """

def truncate_divide(*args, **kwargs) -> Array:
    """
    truncate_divide(x, y, /)

    For each pair of elements, the quotient of integers, rounded toward zero.
    """

def fmod(*args, **kwargs) -> Array:
    """
    fmod(x, y, /)

    For each pair of elements, the remainder, with the sign of x.
    """

def maximum(*args, **kwargs) -> Array:
    """
    maximum(x, y, /)

    For each pair of elements, the greater, or NaN if either is. At a tie each gets half the gradient.
    """

def minimum(*args, **kwargs) -> Array:
    """
    minimum(x, y, /)

    For each pair of elements, the lesser, or NaN if either is.
    """

def atan2(*args, **kwargs) -> Array:
    """
    atan2(x, y, /)

    For each pair of elements, the angle of the point (y, x).
    """

def polygamma(*args, **kwargs) -> Array:
    """
    polygamma(x, y, /)

    For each pair of elements, the x-th derivative of digamma at y.
    """

def zeta(*args, **kwargs) -> Array:
    """
    zeta(x, y, /)

    For each pair of elements, Hurwitz's zeta: the sum of (y + k) ** -x over all k from 0.
    """

def nextafter(*args, **kwargs) -> Array:
    """
    nextafter(x, y, /)

    For each pair of elements, the neighbour of x toward y.
    """

def bitwise_and(*args, **kwargs) -> Array:
    """
    bitwise_and(x, y, /)

    For each pair of elements, x & y.
    """

def bitwise_or(*args, **kwargs) -> Array:
    """
    bitwise_or(x, y, /)

    For each pair of elements, x | y.
    """

def bitwise_xor(*args, **kwargs) -> Array:
    """
    bitwise_xor(x, y, /)

    For each pair of elements, x ^ y.
    """

def left_shift(*args, **kwargs) -> Array:
    """
    left_shift(x, y, /)

    For each pair of elements, x << y.
    """

def right_shift(*args, **kwargs) -> Array:
    """
    right_shift(x, y, /)

    For each pair of elements, x >> y.
    """

def equal(*args, **kwargs) -> Array:
    """
    equal(x, y, /)

    For each pair of elements, x == y.
    """

def not_equal(*args, **kwargs) -> Array:
    """
    not_equal(x, y, /)

    For each pair of elements, x != y.
    """

def less(*args, **kwargs) -> Array:
    """
    less(x, y, /)

    For each pair of elements, x < y.
    """

def less_equal(*args, **kwargs) -> Array:
    """
    less_equal(x, y, /)

    For each pair of elements, x <= y.
    """

PRIMITIVES: tuple = ...

DTYPES: tuple = ...

def trunc(*args, **kwargs) -> Array:
    """
    trunc(x, /)

    For each element, x rounded toward zero.
    """

def square(*args, **kwargs) -> Array:
    """
    square(x, /)

    For each element, x * x.
    """

def reciprocal(*args, **kwargs) -> Array:
    """
    reciprocal(x, /)

    For each element, 1 / x.
    """

def exp2(*args, **kwargs) -> Array:
    """
    exp2(x, /)

    For each element, 2 ** x.
    """

def log2(*args, **kwargs) -> Array:
    """
    log2(x, /)

    For each element, the logarithm to base 2.
    """

def log10(*args, **kwargs) -> Array:
    """
    log10(x, /)

    For each element, the logarithm to base 10.
    """

def logit(*args, **kwargs) -> Array:
    """
    logit(x, /)

    For each element, log(x / (1 - x)).
    """

def digamma(*args, **kwargs) -> Array:
    """
    digamma(x, /)

    For each element, the derivative of lgamma.
    """

def i0(*args, **kwargs) -> Array:
    """
    i0(x, /)

    For each element, the modified Bessel function of the first kind and order 0.
    """

def isnan(*args, **kwargs) -> Array:
    """
    isnan(x, /)

    For each element, whether it is NaN.
    """

def isinf(*args, **kwargs) -> Array:
    """
    isinf(x, /)

    For each element, whether it is infinite.
    """

def isfinite(*args, **kwargs) -> Array:
    """
    isfinite(x, /)

    For each element, whether it is neither NaN nor infinite.
    """

def signbit(*args, **kwargs) -> Array:
    """
    signbit(x, /)

    For each element, whether its sign is negative, for zeros too.
    """

def logical_not(*args, **kwargs) -> Array:
    """
    logical_not(x, /)

    For each element, whether it is zero.
    """

def real(*args, **kwargs) -> Array:
    """
    real(x, /)

    For each element, the real part.
    """

def imag(*args, **kwargs) -> Array:
    """
    imag(x, /)

    For each element, the imaginary part.
    """

def conj(*args, **kwargs) -> Array:
    """
    conj(x, /)

    For each element, the complex conjugate.
    """

def angle(*args, **kwargs) -> Array:
    """
    angle(x, /)

    For each element, the angle in the complex plane.
    """

def sinpi(*args, **kwargs) -> Array:
    """
    sinpi(x, /)

    For each element, sin(pi x).
    """

def cospi(*args, **kwargs) -> Array:
    """
    cospi(x, /)

    For each element, cos(pi x).
    """

def sinc(*args, **kwargs) -> Array:
    """
    sinc(x, /)

    For each element, sin(pi x) / (pi x).
    """

def population_count(*args, **kwargs) -> Array:
    """
    population_count(x, /)

    For each element, how many bits are set.
    """

def leading_zeros(*args, **kwargs) -> Array:
    """
    leading_zeros(x, /)

    For each element, how many zero bits lead.
    """

def frexp(*args, **kwargs) -> tuple[Array, Array]:
    """
    frexp(x, /)

    For each element, its fraction and its power of two.
    """

def sparse_plus(*args, **kwargs) -> Array:
    """
    sparse_plus(x, /)

    For each element, 0 below -1, x above 1, and a parabola between.
    """

def stop_gradient(*args, **kwargs) -> Array:
    """
    stop_gradient(x, /)

    For each element, x, as a constant to every derivative.
    """

def relu(*args, **kwargs) -> Array:
    """
    relu(x, /)

    For each element, max(x, 0).
    """

def relu6(*args, **kwargs) -> Array:
    """
    relu6(x, /)

    For each element, x held between 0 and 6.
    """

def selu(*args, **kwargs) -> Array:
    """
    selu(x, /)

    For each element, the scaled exponential linear unit.
    """

def log_sigmoid(*args, **kwargs) -> Array:
    """
    log_sigmoid(x, /)

    For each element, log(sigmoid(x)).
    """

def silu(*args, **kwargs) -> Array:
    """
    silu(x, /)

    For each element, x * sigmoid(x).
    """

def softplus(*args, **kwargs) -> Array:
    """
    softplus(x, /)

    For each element, log(1 + exp(x)).
    """

def soft_sign(*args, **kwargs) -> Array:
    """
    soft_sign(x, /)

    For each element, x / (|x| + 1).
    """

def mish(*args, **kwargs) -> Array:
    """
    mish(x, /)

    For each element, x * tanh(softplus(x)).
    """

def hard_tanh(*args, **kwargs) -> Array:
    """
    hard_tanh(x, /)

    For each element, x held between -1 and 1.
    """

def hard_sigmoid(*args, **kwargs) -> Array:
    """
    hard_sigmoid(x, /)

    For each element, relu6(x + 3) / 6.
    """

def hard_silu(*args, **kwargs) -> Array:
    """
    hard_silu(x, /)

    For each element, x * hard_sigmoid(x).
    """

def floor_divide(*args, **kwargs) -> Array:
    """
    floor_divide(x, y, /)

    For each pair of elements, x // y.
    """

def remainder(*args, **kwargs) -> Array:
    """
    remainder(x, y, /)

    For each pair of elements, x % y, with the sign of y.
    """

def pow(*args, **kwargs) -> Array:
    """
    pow(x, y, /)

    For each pair of elements, x ** y.
    """

def hypot(*args, **kwargs) -> Array:
    """
    hypot(x, y, /)

    For each pair of elements, sqrt(x * x + y * y), without overflow.
    """

def logaddexp(*args, **kwargs) -> Array:
    """
    logaddexp(x, y, /)

    For each pair of elements, log(exp(x) + exp(y)), without overflow.
    """

def xlogy(*args, **kwargs) -> Array:
    """
    xlogy(x, y, /)

    For each pair of elements, x * log(y), but 0 where x is 0.
    """

def make_complex(*args, **kwargs) -> Array:
    """
    make_complex(x, y, /)

    For each pair of elements, x + i y.
    """

def gcd(*args, **kwargs) -> Array:
    """
    gcd(x, y, /)

    For each pair of elements, the greatest common divisor.
    """

def lcm(*args, **kwargs) -> Array:
    """
    lcm(x, y, /)

    For each pair of elements, the least common multiple.
    """

def ldexp(*args, **kwargs) -> Array:
    """
    ldexp(x, y, /)

    For each pair of elements, x * 2 ** y.
    """

def multiply_high(*args, **kwargs) -> Array:
    """
    multiply_high(x, y, /)

    For each pair of elements, the high half of the product.
    """

def copysign(*args, **kwargs) -> Array:
    """
    copysign(x, y, /)

    For each pair of elements, x with the sign of y.
    """

def greater(*args, **kwargs) -> Array:
    """
    greater(x, y, /)

    For each pair of elements, x > y.
    """

def greater_equal(*args, **kwargs) -> Array:
    """
    greater_equal(x, y, /)

    For each pair of elements, x >= y.
    """

def logical_and(*args, **kwargs) -> Array:
    """
    logical_and(x, y, /)

    For each pair of elements, whether both are nonzero.
    """

def logical_or(*args, **kwargs) -> Array:
    """
    logical_or(x, y, /)

    For each pair of elements, whether either is nonzero.
    """

def logical_xor(*args, **kwargs) -> Array:
    """
    logical_xor(x, y, /)

    For each pair of elements, whether just one is nonzero.
    """

def where(*args, **kwargs) -> Array: ...

def astype(*args, **kwargs) -> Array: ...

def bitcast(*args, **kwargs) -> Array: ...

def leaky_relu(*args, **kwargs) -> Array: ...

def elu(*args, **kwargs) -> Array: ...

def squareplus(*args, **kwargs) -> Array: ...

def reduce_precision(*args, **kwargs) -> Array: ...

def celu(*args, **kwargs) -> Array: ...

def glu(*args, **kwargs) -> Array: ...

def softmax(*args, **kwargs) -> Array: ...

def log_softmax(*args, **kwargs) -> Array: ...

def one_hot(*args, **kwargs) -> Array: ...

def standardize(*args, **kwargs) -> Array: ...

def gelu(*args, **kwargs) -> Array: ...

def isclose(*args, **kwargs) -> Array: ...

def full(*args, **kwargs) -> Array: ...

def full_like(*args, **kwargs) -> Array: ...

def tril(*args, **kwargs) -> Array: ...

def triu(*args, **kwargs) -> Array: ...

def arange(*args, **kwargs) -> Array: ...

def linspace(*args, **kwargs) -> Array: ...

def eye(*args, **kwargs) -> Array: ...

def reshape(*args, **kwargs) -> Array: ...

def expand_dims(*args, **kwargs) -> Array: ...

def squeeze(*args, **kwargs) -> Array: ...

def broadcast_to(*args, **kwargs) -> Array: ...

def transpose(*args, **kwargs) -> Array: ...

def swapaxes(*args, **kwargs) -> Array: ...

def moveaxis(*args, **kwargs) -> Array: ...

def diagonal(*args, **kwargs) -> Array: ...

def slice(*args, **kwargs) -> Array: ...

def flip(*args, **kwargs) -> Array: ...

def roll(*args, **kwargs) -> Array: ...

def concatenate(*args, **kwargs) -> Array: ...

def stack(*args, **kwargs) -> Array: ...

def unstack(*args, **kwargs) -> list[Array]: ...

def split(*args, **kwargs) -> list[Array]: ...

def tile(*args, **kwargs) -> Array: ...

def repeat(*args, **kwargs) -> Array: ...

def diff(*args, **kwargs) -> Array: ...

def ravel_leaves(*args, **kwargs) -> tuple[Array, list[Array]]: ...

def unravel_leaves(*args, **kwargs) -> list[Array]: ...

class PadMode(enum.Enum):
    edge = 0

    reflect = 1

    symmetric = 2

    wrap = 3

def pad(*args, **kwargs) -> Array: ...

def extend(*args, **kwargs) -> Array: ...

def dynamic_slice(*args, **kwargs) -> Array: ...

def dynamic_update_slice(*args, **kwargs) -> Array: ...

def take(*args, **kwargs) -> Array: ...

def take_along_axis(*args, **kwargs) -> Array: ...

def sum(*args, **kwargs) -> Array: ...

def prod(*args, **kwargs) -> Array: ...

def mean(*args, **kwargs) -> Array: ...

def max(*args, **kwargs) -> Array: ...

def min(*args, **kwargs) -> Array: ...

def any(*args, **kwargs) -> Array: ...

def all(*args, **kwargs) -> Array: ...

def logsumexp(*args, **kwargs) -> Array: ...

def nansum(*args, **kwargs) -> Array: ...

def nanmean(*args, **kwargs) -> Array: ...

def nanmax(*args, **kwargs) -> Array: ...

def nanmin(*args, **kwargs) -> Array: ...

def argmax(*args, **kwargs) -> Array: ...

def argmin(*args, **kwargs) -> Array: ...

def cumsum(*args, **kwargs) -> Array: ...

def cumprod(*args, **kwargs) -> Array: ...

def cummax(*args, **kwargs) -> Array: ...

def cummin(*args, **kwargs) -> Array: ...

def sort(*args, **kwargs) -> Array: ...

def argsort(*args, **kwargs) -> Array: ...

def top_k(*args, **kwargs) -> tuple[Array, Array]: ...

def lexsort(*args, **kwargs) -> Array: ...

def average(*args, **kwargs) -> Array: ...

def bincount(*args, **kwargs) -> Array: ...

def var(*args, **kwargs) -> Array: ...

def stddev(*args, **kwargs) -> Array: ...

def vector_norm(*args, **kwargs) -> Array: ...

def interp(*args, **kwargs) -> Array: ...

def searchsorted(*args, **kwargs) -> Array: ...

def matmul(*args, **kwargs) -> Array: ...

def dot(*args, **kwargs) -> Array: ...

def outer(*args, **kwargs) -> Array: ...

def kron(*args, **kwargs) -> Array: ...

def cross(*args, **kwargs) -> Array: ...

def dot_general(*args, **kwargs) -> Array: ...

def einsum(*args, **kwargs) -> Array: ...

def conv(*args, **kwargs) -> Array: ...

def max_pool(*args, **kwargs) -> Array: ...

def avg_pool(*args, **kwargs) -> Array: ...

class Triangle(enum.Enum):
    lower = 0

    upper = 1

def cho_solve(*args, **kwargs) -> Array: ...

def solve(*args, **kwargs) -> Array: ...

def inv(*args, **kwargs) -> Array: ...

def det(*args, **kwargs) -> Array: ...

def slogdet(*args, **kwargs) -> tuple[Array, Array]: ...

def svdvals(*args, **kwargs) -> Array: ...

def eig(*args, **kwargs) -> tuple[Array, Array]: ...

def eigvals(*args, **kwargs) -> Array: ...

def left_eigenvectors(*args, **kwargs) -> Array: ...

def schur(*args, **kwargs) -> tuple[Array, Array]: ...

def hessenberg(*args, **kwargs) -> tuple[Array, Array]: ...

def column_pivots(*args, **kwargs) -> Array: ...

def tridiagonal_solve(*args, **kwargs) -> Array: ...

def pinv(*args, **kwargs) -> Array: ...

def matrix_rank(*args, **kwargs) -> Array: ...

def matrix_power(*args, **kwargs) -> Array: ...

def expm(*args, **kwargs) -> Array: ...

def sqrtm(*args, **kwargs) -> Array: ...

def solve_sylvester(*args, **kwargs) -> Array: ...

def toeplitz(*args, **kwargs) -> Array: ...

def block_diag(*args, **kwargs) -> Array: ...

def lstsq(*args, **kwargs) -> list[Array]: ...

def cholesky(*args, **kwargs) -> Array: ...

def eigh(*args, **kwargs) -> tuple[Array, Array]: ...

def eigvalsh(*args, **kwargs) -> Array: ...

def lu(*args, **kwargs) -> list[Array]: ...

def lu_solve(*args, **kwargs) -> Array: ...

def qr(*args, **kwargs) -> tuple[Array, Array]: ...

def svd(*args, **kwargs) -> list[Array]: ...

def solve_triangular(*args, **kwargs) -> Array: ...

class QuantileMethod(enum.Enum):
    linear = 0

    lower = 1

    higher = 2

    midpoint = 3

    nearest = 4

    inverted_cdf = 5

def quantile(*args, **kwargs) -> Array: ...

def cov(*args, **kwargs) -> Array: ...

def histogram(*args, **kwargs) -> Array: ...

def gradient(*args, **kwargs) -> Array: ...

def trapezoid(*args, **kwargs) -> Array: ...

def unwrap(*args, **kwargs) -> Array: ...

def cumlogsumexp(*args, **kwargs) -> Array: ...

def nonzero(*args, **kwargs) -> list[Array]: ...

def compress(*args, **kwargs) -> Array: ...

def unique(*args, **kwargs) -> list[Array]: ...

def isin(*args, **kwargs) -> Array: ...

def polyval(*args, **kwargs) -> Array: ...

def polymul(*args, **kwargs) -> Array: ...

def polydiv(*args, **kwargs) -> tuple[Array, Array]: ...

def poly(*args, **kwargs) -> Array: ...

def roots(*args, **kwargs) -> Array: ...

def vander(*args, **kwargs) -> Array: ...

class Combiner(enum.Enum):
    set = 0

    add = 1

    multiply = 2

    min = 3

    max = 4

def gather(*args, **kwargs) -> Array: ...

def scatter(*args, **kwargs) -> Array: ...

def segment_reduce(*args, **kwargs) -> Array: ...

def sliding_windows(*args, **kwargs) -> Array: ...

def reduce(*args, **kwargs) -> list[Array]: ...

class Norm(enum.Enum):
    backward = 0

    ortho = 1

    forward = 2

def fft(*args, **kwargs) -> Array: ...

def ifft(*args, **kwargs) -> Array: ...

def rfft(*args, **kwargs) -> Array: ...

def irfft(*args, **kwargs) -> Array: ...

def dct(*args, **kwargs) -> Array: ...

def idct(*args, **kwargs) -> Array: ...

def fftfreq(*args, **kwargs) -> Array: ...

def rfftfreq(*args, **kwargs) -> Array: ...

def fftshift(*args, **kwargs) -> Array: ...

def ifftshift(*args, **kwargs) -> Array: ...

class Extent(enum.Enum):
    full = 0

    same = 1

    valid = 2

def convolve(*args, **kwargs) -> Array: ...

def fftconvolve(*args, **kwargs) -> Array: ...

def detrend(*args, **kwargs) -> Array: ...

def frames(*args, **kwargs) -> Array: ...

def overlap_add(*args, **kwargs) -> Array: ...

class Kernel(enum.Enum):
    nearest = 0

    linear = 1

    cubic = 2

    lanczos3 = 3

    lanczos5 = 4

def resize(*args, **kwargs) -> Array: ...

def scale_and_translate(*args, **kwargs) -> Array: ...

def map_coordinates(*args, **kwargs) -> Array: ...

def gamma(*args, **kwargs) -> Array:
    """
    gamma(x)

    The gamma function.
    """

def loggamma(*args, **kwargs) -> Array:
    """
    loggamma(x)

    The logarithm of the gamma function, on its principal branch.
    """

def gammasgn(*args, **kwargs) -> Array:
    """
    gammasgn(x)

    The sign of the gamma function.
    """

def beta(*args, **kwargs) -> Array:
    """
    beta(a, b)

    The beta function.
    """

def betaln(*args, **kwargs) -> Array:
    """
    betaln(a, b)

    The logarithm of the size of the beta function.
    """

def poch(*args, **kwargs) -> Array:
    """
    poch(z, m)

    gamma(z + m) / gamma(z).
    """

def comb(*args, **kwargs) -> Array:
    """
    comb(N, k)

    The binomial coefficient.
    """

def multigammaln(*args, **kwargs) -> Array:
    """
    multigammaln(a, d)

    The logarithm of the multivariate gamma function.
    """

def gammainc(*args, **kwargs) -> Array:
    """
    gammainc(a, x)

    The regularised lower incomplete gamma function.
    """

def gammaincc(*args, **kwargs) -> Array:
    """
    gammaincc(a, x)

    1 - gammainc.
    """

def betainc(*args, **kwargs) -> Array:
    """
    betainc(a, b, x)

    The regularised incomplete beta function.
    """

def gammaincinv(*args, **kwargs) -> Array:
    """
    gammaincinv(a, y)

    The inverse of gammainc.
    """

def gammainccinv(*args, **kwargs) -> Array:
    """
    gammainccinv(a, y)

    The inverse of gammaincc.
    """

def betaincinv(*args, **kwargs) -> Array:
    """
    betaincinv(a, b, y)

    The inverse of betainc.
    """

def ndtr(*args, **kwargs) -> Array:
    """
    ndtr(x)

    The standard normal distribution function.
    """

def log_ndtr(*args, **kwargs) -> Array:
    """
    log_ndtr(x)

    The logarithm of ndtr.
    """

def ndtri(*args, **kwargs) -> Array:
    """
    ndtri(p)

    The inverse of ndtr.
    """

def ndtri_exp(*args, **kwargs) -> Array:
    """
    ndtri_exp(y)

    The inverse of log_ndtr.
    """

def erfcinv(*args, **kwargs) -> Array:
    """
    erfcinv(y)

    The inverse of erfc.
    """

def erfcx(*args, **kwargs) -> Array:
    """
    erfcx(x)

    exp(x * x) * erfc(x).
    """

def wofz(*args, **kwargs) -> Array:
    """
    wofz(z)

    Faddeeva's function.
    """

def dawsn(*args, **kwargs) -> Array:
    """
    dawsn(x)

    Dawson's integral.
    """

def fresnel(*args, **kwargs) -> tuple[Array, Array]:
    """
    fresnel(x)

    Fresnel's integrals S and C.
    """

def owens_t(*args, **kwargs) -> Array:
    """
    owens_t(h, a)

    Owen's T function.
    """

def i0e(*args, **kwargs) -> Array:
    """
    i0e(x)

    i0(x) * exp(-abs(x)).
    """

def i1(*args, **kwargs) -> Array:
    """
    i1(x)

    The modified Bessel function of the first kind and order 1.
    """

def i1e(*args, **kwargs) -> Array:
    """
    i1e(x)

    i1(x) * exp(-abs(x)).
    """

def kn(*args, **kwargs) -> Array:
    """
    kn(n, z)

    The modified Bessel function of the second kind.
    """

def exp1(*args, **kwargs) -> Array:
    """
    exp1(x)

    The exponential integral E1.
    """

def expn(*args, **kwargs) -> Array:
    """
    expn(n, x)

    The exponential integral En.
    """

def expi(*args, **kwargs) -> Array:
    """
    expi(x)

    The exponential integral Ei.
    """

def sici(*args, **kwargs) -> tuple[Array, Array]:
    """
    sici(x)

    The sine and cosine integrals.
    """

def spence(*args, **kwargs) -> Array:
    """
    spence(x)

    The dilogarithm of 1 - x.
    """

def sph_harm_y(*args, **kwargs) -> Array:
    """
    sph_harm_y(n, m, theta, phi)

    A spherical harmonic.
    """

def xlog1py(*args, **kwargs) -> Array:
    """
    xlog1py(x, y)

    x * log1p(y), but 0 where x is 0.
    """

def entr(*args, **kwargs) -> Array:
    """
    entr(x)

    -x * log(x).
    """

def rel_entr(*args, **kwargs) -> Array:
    """
    rel_entr(p, q)

    p * log(p / q).
    """

def kl_div(*args, **kwargs) -> Array:
    """
    kl_div(p, q)

    rel_entr(p, q) - p + q.
    """

def boxcox(*args, **kwargs) -> Array:
    """
    boxcox(x, lmbda)

    Box and Cox's transform.
    """

def boxcox1p(*args, **kwargs) -> Array:
    """
    boxcox1p(x, lmbda)

    boxcox of 1 + x.
    """

def cosm1(*args, **kwargs) -> Array:
    """
    cosm1(x)

    cos(x) - 1.
    """

def log1mexp(*args, **kwargs) -> Array:
    """
    log1mexp(x)

    log(1 - exp(-x)).
    """

def custom_linear_solve(*args, **kwargs) -> list[Array]: ...

def custom_root(*args, **kwargs) -> list[Array]: ...

def cg(*args, **kwargs) -> Array: ...

def bicgstab(*args, **kwargs) -> Array: ...

def gmres(*args, **kwargs) -> Array: ...

def minimize(*args, **kwargs) -> list[Array]: ...

def odeint(*args, **kwargs) -> Array: ...

class Iteration:
    """One iteration of `least_squares`. Number 0 is the start."""

    @property
    def number(self) -> int: ...

    @property
    def cost(self) -> float: ...

    @property
    def gradient(self) -> float: ...

    @property
    def step(self) -> float: ...

    @property
    def damping(self) -> float: ...

    @property
    def accepted(self) -> bool: ...

    def __repr__(self) -> str: ...

def least_squares(arg0: Any, arg1: Any, arg2: int, arg3: float, arg4: float, arg5: float, arg6: bool, arg7: Any | None, /) -> list[Array]: ...

def covariances(arg0: Any, arg1: Any, arg2: Any, arg3: Any, /) -> Array: ...

def robust_huber(*args, **kwargs) -> Array: ...

def robust_soft_l1(*args, **kwargs) -> Array: ...

def robust_cauchy(*args, **kwargs) -> Array: ...

def robust_tukey(*args, **kwargs) -> Array: ...

def so3_exp(*args, **kwargs) -> Array: ...

def so3_log(*args, **kwargs) -> Array: ...

def so3_compose(*args, **kwargs) -> Array: ...

def so3_inverse(*args, **kwargs) -> Array: ...

def so3_act(*args, **kwargs) -> Array: ...

def so3_plus(*args, **kwargs) -> Array: ...

def se3_exp(*args, **kwargs) -> Array: ...

def se3_log(*args, **kwargs) -> Array: ...

def se3_compose(*args, **kwargs) -> Array: ...

def se3_inverse(*args, **kwargs) -> Array: ...

def se3_act(*args, **kwargs) -> Array: ...

def se3_plus(*args, **kwargs) -> Array: ...

def so3_to_matrix(*args, **kwargs) -> Array: ...

def so3_from_matrix(*args, **kwargs) -> Array: ...

def sparse_derivative(*args) -> Any: ...

def to_dense(*args, **kwargs) -> Array: ...

def trace_branches(*args) -> Any: ...

def random_key(*args, **kwargs) -> Array: ...

def random_key_data(*args, **kwargs) -> Array: ...

def random_wrap_key_data(*args, **kwargs) -> Array: ...

def random_fold_in(*args, **kwargs) -> Array: ...

def random_bits(*args, **kwargs) -> Array: ...

def random_normal(*args, **kwargs) -> Array: ...

def random_truncated_normal(*args, **kwargs) -> Array: ...

def random_gumbel(*args, **kwargs) -> Array: ...

def random_exponential(*args, **kwargs) -> Array: ...

def random_bernoulli(*args, **kwargs) -> Array: ...

def random_randint(*args, **kwargs) -> Array: ...

def random_permutation(*args, **kwargs) -> Array: ...

def random_shuffle_lines(*args, **kwargs) -> Array: ...

def random_split(*args, **kwargs) -> Array: ...

def random_uniform(*args, **kwargs) -> Array: ...

def random_categorical(*args, **kwargs) -> Array: ...

def random_choice(*args, **kwargs) -> Array: ...

def random_gamma(*args, **kwargs) -> Array: ...

def random_loggamma(*args, **kwargs) -> Array: ...

def random_beta(*args, **kwargs) -> Array: ...

def random_poisson(*args, **kwargs) -> Array: ...

def random_multivariate_normal(*args, **kwargs) -> Array: ...

def random_cauchy(*args, **kwargs) -> Array: ...

def random_laplace(*args, **kwargs) -> Array: ...

def random_logistic(*args, **kwargs) -> Array: ...

def random_maxwell(*args, **kwargs) -> Array: ...

def random_rayleigh(*args, **kwargs) -> Array: ...

def random_lognormal(*args, **kwargs) -> Array: ...

def random_pareto(*args, **kwargs) -> Array: ...

def random_weibull_min(*args, **kwargs) -> Array: ...

def random_wald(*args, **kwargs) -> Array: ...

def random_triangular(*args, **kwargs) -> Array: ...

def random_chisquare(*args, **kwargs) -> Array: ...

def random_t(*args, **kwargs) -> Array: ...

def random_f(*args, **kwargs) -> Array: ...

def random_generalized_normal(*args, **kwargs) -> Array: ...

def random_rademacher(*args, **kwargs) -> Array: ...

def random_geometric(*args, **kwargs) -> Array: ...

def random_binomial(*args, **kwargs) -> Array: ...

def random_multinomial(*args, **kwargs) -> Array: ...

def random_dirichlet(*args, **kwargs) -> Array: ...

def random_ball(*args, **kwargs) -> Array: ...

def random_orthogonal(*args, **kwargs) -> Array: ...

def normal_logpdf(*args, **kwargs) -> Array: ...

def uniform_logpdf(*args, **kwargs) -> Array: ...

def exponential_logpdf(*args, **kwargs) -> Array: ...

def laplace_logpdf(*args, **kwargs) -> Array: ...

def cauchy_logpdf(*args, **kwargs) -> Array: ...

def t_logpdf(*args, **kwargs) -> Array: ...

def gamma_logpdf(*args, **kwargs) -> Array: ...

def beta_logpdf(*args, **kwargs) -> Array: ...

def logistic_logpdf(*args, **kwargs) -> Array: ...

def gumbel_logpdf(*args, **kwargs) -> Array: ...

def pareto_logpdf(*args, **kwargs) -> Array: ...

def gennorm_logpdf(*args, **kwargs) -> Array: ...

def truncnorm_logpdf(*args, **kwargs) -> Array: ...

def vonmises_logpdf(*args, **kwargs) -> Array: ...

def wrapcauchy_logpdf(*args, **kwargs) -> Array: ...

def dirichlet_logpdf(*args, **kwargs) -> Array: ...

def multivariate_normal_logpdf(*args, **kwargs) -> Array: ...

def kernel_density_logpdf(*args, **kwargs) -> Array: ...

def bernoulli_logpmf(*args, **kwargs) -> Array: ...

def poisson_logpmf(*args, **kwargs) -> Array: ...

def binomial_logpmf(*args, **kwargs) -> Array: ...

def betabinomial_logpmf(*args, **kwargs) -> Array: ...

def negative_binomial_logpmf(*args, **kwargs) -> Array: ...

def geometric_logpmf(*args, **kwargs) -> Array: ...

def multinomial_logpmf(*args, **kwargs) -> Array: ...

def normal_cdf(*args, **kwargs) -> Array: ...

def uniform_cdf(*args, **kwargs) -> Array: ...

def exponential_cdf(*args, **kwargs) -> Array: ...

def laplace_cdf(*args, **kwargs) -> Array: ...

def cauchy_cdf(*args, **kwargs) -> Array: ...

def logistic_cdf(*args, **kwargs) -> Array: ...

def gumbel_cdf(*args, **kwargs) -> Array: ...

def t_cdf(*args, **kwargs) -> Array: ...

def gamma_cdf(*args, **kwargs) -> Array: ...

def pareto_cdf(*args, **kwargs) -> Array: ...

def gennorm_cdf(*args, **kwargs) -> Array: ...

def beta_cdf(*args, **kwargs) -> Array: ...

def truncnorm_cdf(*args, **kwargs) -> Array: ...

def poisson_cdf(*args, **kwargs) -> Array: ...

def normal_quantile(*args, **kwargs) -> Array: ...

def uniform_quantile(*args, **kwargs) -> Array: ...

def exponential_quantile(*args, **kwargs) -> Array: ...

def laplace_quantile(*args, **kwargs) -> Array: ...

def cauchy_quantile(*args, **kwargs) -> Array: ...

def logistic_quantile(*args, **kwargs) -> Array: ...

def gumbel_quantile(*args, **kwargs) -> Array: ...

def gamma_quantile(*args, **kwargs) -> Array: ...

def pareto_quantile(*args, **kwargs) -> Array: ...

def beta_quantile(*args, **kwargs) -> Array: ...

class VmapMethod(enum.Enum):
    sequential = 0

    expand_dims = 1

    broadcast_all = 2

def call_back(arg0: Callable, arg1: Any, arg2: Any, arg3: VmapMethod, arg4: bool, /) -> Any: ...

class Library:
    def __init__(self, arg0: str, arg1: str, arg2: str, arg3: int, arg4: bool, /) -> None: ...

    def save(self) -> str: ...

def load_exported(arg: str, /) -> Compiled: ...

class Compiled:
    def types(self) -> tuple[list[Array], list[Array]]: ...

    def __copy__(self) -> Compiled: ...

    def save(self, arg: str, /) -> None: ...

    def run_if_exact(self, arg0: list, arg1: list, /) -> bool: ...

    def run(self, arg0: Sequence[tuple[Annotated[NDArray, dict(order='C', device='cpu', writable=False)], Any]], arg1: Sequence[tuple[Annotated[NDArray, dict(order='C', device='cpu')], Any]], /) -> None: ...

class TableOp:
    @property
    def name(self) -> str: ...

    @property
    def slots(self) -> list: ...

    def __call__(self, arg0: Any | None, arg1: tuple | None, arg2: Any | None, arg3: Any | None, arg4: Any | None, /) -> tuple: ...

def backward_table() -> list[TableOp]: ...

class BackwardCache:
    def __init__(self) -> None: ...

    def __call__(self, arg0: Any | None, arg1: Any | None, arg2: tuple | None, arg3: Any | None, arg4: Any | None, arg5: Any | None, /) -> tuple: ...

class PyTreeDef:
    """The structure of a tree, without its leaves."""

    @property
    def num_leaves(self) -> int: ...

    @property
    def num_nodes(self) -> int: ...

    @property
    def _description(self) -> Any: ...

    @property
    def _is_variable(self) -> bool: ...

    def _paths(self) -> list[str]: ...

    def children(self) -> list[PyTreeDef]: ...

    def unflatten(self, arg: Any, /) -> Any: ...

    def flatten_up_to(self, arg: Any | None, /) -> list: ...

    def _flatten_up_to(self, arg0: Any | None, arg1: Any | None, /) -> list: ...

    def __eq__(self, arg: PyTreeDef, /) -> bool: ...

    def __hash__(self) -> int: ...

    def __repr__(self) -> str: ...

registry: dict = ...

def variables_in(arg: Any | None, /) -> list: ...

def register_modules(arg0: Any, arg1: Any, arg2: Any, arg3: Any, /) -> None: ...

def flatten(arg0: Any | None, arg1: Any | None, /) -> tuple[list, PyTreeDef]: ...

class Verdict(enum.Enum):
    """What a policy allows for a value that the backward pass needs."""

    recompute = 0

    save = 1

    offload = 2

class Policy:
    """Says what a checkpoint may keep."""

    def __eq__(self, arg: Policy, /) -> bool: ...

    def __hash__(self) -> int: ...

nothing_saveable: Policy = ...

everything_saveable: Policy = ...

dots_saveable: Policy = ...

dots_with_no_batch_dims_saveable: Policy = ...

def policy_from_function(arg: Callable, /) -> Policy: ...

def offload_dot_with_no_batch_dims() -> Policy: ...

def save_only_these_names(arg: Sequence[str], /) -> Policy: ...

def save_any_names_but_these(arg: Sequence[str], /) -> Policy: ...

def save_anything_except_these_names(arg: Sequence[str], /) -> Policy: ...

def save_and_offload_only_these_names(arg0: Sequence[str], arg1: Sequence[str], /) -> Policy: ...

def save_from_both_policies(arg0: Policy, arg1: Policy, /) -> Policy: ...

def budget(arg: int, /) -> Policy: ...

class StoredValue:
    """A value that takes memory."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> numpy.dtype[Any]: ...

    @property
    def bytes(self) -> int: ...

    @property
    def place(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def source(self) -> str: ...

    def __repr__(self) -> str: ...

class MemoryReport:
    """What a call of a compiled function will take, by place."""

    @property
    def argument_bytes(self) -> dict[str, int]: ...

    @property
    def result_bytes(self) -> dict[str, int]: ...

    @property
    def working_bytes(self) -> dict[str, int]: ...

    @property
    def peak_bytes(self) -> dict[str, int]: ...

    @property
    def largest(self) -> list[StoredValue]: ...

    def __repr__(self) -> str: ...

def checkpoint_name(*args, **kwargs) -> Array: ...

def put_in_memory(*args, **kwargs) -> Array: ...

class Placer:
    def __init__(self, arg0: str, arg1: str, /) -> None: ...

class Jit:
    def __init__(self, arg0: frozenset, arg1: frozenset, /) -> None: ...

    def __call__(self, *args, **kwargs) -> Any: ...

    def _traced(self, *args, **kwargs) -> str: ...

    def _compiled(self, *args, **kwargs) -> str: ...

    def _handle(self, arg0: bool, /, *args, **kwargs) -> Compiled: ...

    def _export(self, arg0: Library, arg1: str, /, *args, **kwargs) -> None: ...

    def _memory(self, *args, **kwargs) -> MemoryReport: ...

def eval_shape(arg0: Any, arg1: Any, /) -> Any: ...

def jvp(*args) -> Any: ...

def linearize(*args) -> Any: ...

def vjp(*args) -> Any: ...

def value_and_grad(*args) -> Any: ...

def jacobian(*args) -> Any: ...

def call_with_jvp(*args) -> Any: ...

def call_with_vjp(*args) -> Any: ...

def checkpoint(*args) -> Any: ...

def saved_residuals(*args) -> Any: ...

def compute_on(*args) -> Any: ...

def vmap(*args) -> Any: ...

def cond(*args) -> Any: ...

def switch(*args) -> Any: ...

def scan(*args) -> Any: ...

def map(*args) -> Any: ...

def associative_scan(*args) -> Any: ...

def while_loop(*args) -> Any: ...

def fori_loop(*args) -> Any: ...

class Mesh:
    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def axis_names(self) -> list[str]: ...

    @property
    def devices(self) -> list[Device]: ...

    def __eq__(self, arg: Mesh, /) -> bool: ...

    def __hash__(self) -> int: ...

def mesh_of(*args, **kwargs) -> Mesh: ...

def make_mesh(*args, **kwargs) -> Mesh: ...

def process_index(*args, **kwargs) -> int: ...

def process_count(*args, **kwargs) -> int: ...

def join_processes(*args, **kwargs) -> None: ...

def barrier(*args, **kwargs) -> None: ...

def put_on_mesh(*args, **kwargs) -> Array: ...

def make_array_from_process_local_data(*args, **kwargs) -> Array: ...

def make_array_from_callback(arg0: Any, arg1: Any, arg2: Any, /) -> Array: ...

def sharding_of(arg: Array, /) -> Any: ...

def addressable_shards(arg: Array, /) -> list: ...

class Combine(enum.Enum):
    sum = 0

    mean = 1

    max = 2

    min = 3

def reduce_over(*args, **kwargs) -> Array: ...

def axis_index(*args, **kwargs) -> Array: ...

def axis_size(*args, **kwargs) -> int: ...

def pvary(*args, **kwargs) -> Array: ...

def ppermute(*args, **kwargs) -> Array: ...

def all_gather(*args, **kwargs) -> Array: ...

def psum_scatter(*args, **kwargs) -> Array: ...

def all_to_all(*args, **kwargs) -> Array: ...

def ragged_all_to_all(*args, **kwargs) -> Array: ...

def shard_map(*args) -> Any: ...

def map_over_devices(*args) -> Any: ...

class Launch:
    """One kernel that ran."""

    @property
    def ops(self) -> list[str]: ...

    @property
    def place(self) -> str: ...

    @property
    def queue_id(self) -> int: ...

    @property
    def start(self) -> float: ...

    @property
    def seconds(self) -> float: ...

    @property
    def shapes(self) -> list[str]: ...

    @property
    def source(self) -> str: ...

    @property
    def operations(self) -> float: ...

    @property
    def bytes(self) -> float: ...

    @property
    def threads(self) -> int: ...

class MachineLimits:
    @property
    def operations_per_second(self) -> float: ...

    @property
    def bytes_per_second(self) -> float: ...

def machine_limits() -> MachineLimits:
    """What all the threads achieve on a large product, and on a large sum."""

class Transfer:
    """One copy between two places."""

    @property
    def source(self) -> str: ...

    @property
    def target(self) -> str: ...

    @property
    def bytes(self) -> int: ...

    @property
    def queue_id(self) -> int: ...

    @property
    def start(self) -> float: ...

    @property
    def seconds(self) -> float: ...

class profile:
    """Records what all threads do, as in `with ramie.profile() as p:`."""

    def __init__(self) -> None: ...

    def __enter__(self) -> Any: ...

    def __exit__(self, *args) -> None: ...

    @property
    def traces(self) -> int: ...

    @property
    def compiles(self) -> int: ...

    @property
    def allocations(self) -> int: ...

    @property
    def peak_bytes(self) -> dict[str, int]: ...

    @property
    def launches(self) -> list[Launch]: ...

    def summary(self) -> str:
        """A table of the kernels, the slowest first."""

    @property
    def transfers(self) -> list[Transfer]: ...

    def save(self, arg: Any, /) -> None:
        """Writes the launches and transfers as a trace that Perfetto opens."""

class FileError(Error, OSError):
    pass

def save(*args) -> Any: ...

def load(*args) -> Any: ...

def load_arrays(*args, **kwargs) -> dict[str, Array]: ...

def load_named(*args, **kwargs) -> dict[str, Array]: ...

def load_npz(*args, **kwargs) -> dict[str, Array]: ...

def load_metadata(*args, **kwargs) -> dict[str, str]: ...

def save_npy(*args, **kwargs) -> None: ...

def load_npy(*args, **kwargs) -> Array: ...

class Role(enum.Enum):
    param = 0

    state = 1

    rng = 2

class Label:
    def __init__(self, arg0: Role, arg1: str, /) -> None: ...

    @property
    def role(self) -> Role: ...

    @property
    def collection(self) -> str: ...

    @property
    def frozen(self) -> bool: ...

    def with_frozen(self, arg0: bool, arg1: str, /) -> Label: ...

    def with_collecting(self, arg0: bool, arg1: str, /) -> Label: ...

def current_call() -> int: ...

def as_stored(*args, **kwargs) -> Array: ...

def note_write(arg0: Label, arg1: int, arg2: int, arg3: Array | None, arg4: Array, arg5: Callable, /) -> None: ...

def require_same_type(arg0: Label, arg1: Array, arg2: Array, arg3: Callable, /) -> None: ...

def stream_key(*args, **kwargs) -> Array: ...

def drawn_key(*args, **kwargs) -> Array: ...

def with_sown(*args, **kwargs) -> Array | None: ...

class Filter:
    """
    Chooses variables by role, collection or path. Filters combine with |, & and ~.
    """

    @overload
    def __init__(self) -> None: ...

    @overload
    def __init__(self, arg: Role, /) -> None: ...

    def _matches(self, arg0: Role, arg1: str, arg2: str, /) -> bool: ...

    def _or(self, arg: Filter, /) -> Filter: ...

    def _and(self, arg: Filter, /) -> Filter: ...

    def __invert__(self) -> Filter: ...

    def __eq__(self, arg: Filter, /) -> bool: ...

    def __hash__(self) -> int: ...

    def __repr__(self) -> str: ...

    __or__: Any
    __ror__: Any
    __and__: Any
    __rand__: Any
def collection(name: str) -> Filter:
    """The states of a collection, or the streams of that name."""

def path(pattern: str) -> Filter:
    """
    What is at or under the paths that match a shell pattern, such as `*.bias`.
    """

def variable_paths(arg: PyTreeDef, /) -> list[str]: ...

def choose_variables(arg0: PyTreeDef, arg1: Filter, arg2: bool, /) -> list[bool]: ...

def chosen_arrays(*args) -> Any: ...

def chosen_part(*args) -> Any: ...

def merge(*args) -> Any: ...

def stack_modules(*args) -> Any: ...

def reseeded(*args) -> Any: ...

def summary(*args) -> Any: ...

class Traces:
    def __init__(self) -> None: ...

    def replay(self, arg0: Any, arg1: Any, /) -> Any: ...

def write_back(arg0: Any, arg1: list, arg2: Any, /) -> None: ...

def lifted_vmap(*args) -> Any: ...

def lifted_shard_map(*args) -> Any: ...

def lifted_scan(*args) -> Any: ...

def lifted_precision(*args) -> Any: ...

def lifted_value_and_grad(*args) -> Any: ...

def lifted_cond(*args) -> Any: ...

class Initializer:
    pass

def initialize(*args, **kwargs) -> Array: ...

def constant_initializer(*args, **kwargs) -> Initializer: ...

def uniform_initializer(*args, **kwargs) -> Initializer: ...

def normal_initializer(*args, **kwargs) -> Initializer: ...

def truncated_initializer(*args, **kwargs) -> Initializer: ...

def orthogonal_initializer(*args, **kwargs) -> Initializer: ...

def variance_scaling(*args, **kwargs) -> Initializer: ...

def rotary(*args, **kwargs) -> Array: ...

def dot_product_attention(*args, **kwargs) -> Array: ...

def attention_sizes(*args, **kwargs) -> tuple[int, int]: ...

def empty_cache(*args, **kwargs) -> list[Array]: ...

def multi_head(*args, **kwargs) -> tuple[Array, list[Array]]: ...

def quantize(*args, **kwargs) -> tuple[Array, Array]: ...

def dequantize(*args, **kwargs) -> Array: ...

def quantized_matmul(*args, **kwargs) -> Array: ...

def bucket_length(*args, **kwargs) -> int: ...

def pad_to_bucket(*args, **kwargs) -> Array: ...

def squared_error(*args, **kwargs) -> Array: ...

def l2_loss(*args, **kwargs) -> Array: ...

def huber_loss(*args, **kwargs) -> Array: ...

def hinge_loss(*args, **kwargs) -> Array: ...

def cosine_distance(*args, **kwargs) -> Array: ...

def sigmoid_binary_cross_entropy(*args, **kwargs) -> Array: ...

def softmax_cross_entropy(*args, **kwargs) -> Array: ...

def softmax_cross_entropy_with_integer_labels(*args, **kwargs) -> Array: ...

def kl_divergence(*args, **kwargs) -> Array: ...

def linear(*args, **kwargs) -> Array: ...

def embed(*args, **kwargs) -> Array: ...

def initial_weights(arg0: int, arg1: int, arg2: Any, arg3: int, arg4: Any, arg5: Any, arg6: Any, /) -> tuple[Array, Array | None]: ...

def initial_recurrent_weight(arg0: int, arg1: int, arg2: Any, /) -> Array: ...

def initial_affine(*args, **kwargs) -> tuple[Array | None, Array | None]: ...

def initial_moments(*args, **kwargs) -> tuple[Array, Array]: ...

def conv_layer(*args, **kwargs) -> Array: ...

def conv_transpose_layer(*args, **kwargs) -> Array: ...

def layer_norm(*args, **kwargs) -> Array: ...

def rms_norm(*args, **kwargs) -> Array: ...

def group_norm(*args, **kwargs) -> Array: ...

def batch_norm(*args, **kwargs) -> tuple[Array, Array, Array]: ...

def require_rate(*args, **kwargs) -> None: ...

def dropout(*args, **kwargs) -> Array: ...

def lstm(*args, **kwargs) -> tuple[list[Array], Array]: ...

def gru(*args, **kwargs) -> tuple[list[Array], Array]: ...

def sgd(*args, **kwargs) -> Optimizer: ...

def adam(*args, **kwargs) -> Optimizer: ...

def adagrad(*args, **kwargs) -> Optimizer: ...

def adamw(*args, **kwargs) -> Optimizer: ...

def lamb(*args, **kwargs) -> Optimizer: ...

def rmsprop(*args, **kwargs) -> Optimizer: ...

class Schedule:
    """A function from the count of steps to a value."""

    def __call__(self, arg: Any, /) -> Array: ...

def schedule_from(arg: Callable, /) -> Schedule: ...

def constant_schedule(*args, **kwargs) -> Schedule: ...

def polynomial_schedule(*args, **kwargs) -> Schedule: ...

def cosine_decay_schedule(*args, **kwargs) -> Schedule: ...

def warmup_cosine_decay_schedule(*args, **kwargs) -> Schedule: ...

def exponential_decay(*args, **kwargs) -> Schedule: ...

def piecewise_constant_schedule(*args, **kwargs) -> Schedule: ...

def join_schedules(*args, **kwargs) -> Schedule: ...

class Optimizer:
    def __init__(self, arg0: Callable, arg1: Callable, /) -> None: ...

def init_optimizer(*args) -> Any: ...

def update_optimizer(arg0: Optimizer, arg1: Any | None, arg2: dict, arg3: Any | None, /) -> tuple: ...

def apply_updates(*args) -> Any: ...

def global_norm(*args) -> Any: ...

class ParamMask:
    def __init__(self, arg: Callable, /) -> None: ...

def chain(*args, **kwargs) -> Optimizer: ...

def masked(*args, **kwargs) -> Optimizer: ...

def multi_steps(*args, **kwargs) -> Optimizer: ...

def apply_if_finite(*args, **kwargs) -> Optimizer: ...

def with_master_weights(*args, **kwargs) -> Optimizer: ...

def set_to_zero(*args, **kwargs) -> Optimizer: ...

def scale(*args, **kwargs) -> Optimizer: ...

def scale_by_learning_rate(*args, **kwargs) -> Optimizer: ...

def clip_updates(*args, **kwargs) -> Optimizer: ...

def clip_by_global_norm(*args, **kwargs) -> Optimizer: ...

def add_decayed_weights(*args, **kwargs) -> Optimizer: ...

def momentum(*args, **kwargs) -> Optimizer: ...

def scale_by_trust_ratio(*args, **kwargs) -> Optimizer: ...

def scale_by_adam(*args, **kwargs) -> Optimizer: ...

def scale_by_rss(*args, **kwargs) -> Optimizer: ...

def scale_by_rms(*args, **kwargs) -> Optimizer: ...

def keyed_jagged(*args, **kwargs) -> tuple[Array, Array, Array | None]: ...

def jagged_of_key(*args, **kwargs) -> tuple[Array, Array, Array | None]: ...

def to_padded_dense(*args, **kwargs) -> Array: ...

def shard_jagged(*args, **kwargs) -> tuple[Array, Array, Array | None]: ...

def plan_to_json(*args, **kwargs) -> str: ...

def plan_from_json(*args, **kwargs) -> dict[str, tuple[int, list[int], int, int]]: ...

def propose_plan(*args, **kwargs) -> tuple[dict[str, tuple[int, list[int], int, int]], list[int], list[float], str]: ...

def table_plan(*args, **kwargs) -> dict[str, tuple[int, list[int], int, int]]: ...

def describe_tables(*args, **kwargs) -> tuple[dict[str, tuple[int, list[int], int, int]], list[int], list[float], str]: ...

def rebalance_tables(*args, **kwargs) -> tuple[dict[str, tuple[int, list[int], int, int]], list[int], list[float], str]: ...

def measured_load(*args, **kwargs) -> tuple[int, int, dict[str, float], int | None]: ...

def reshard_tables(*args, **kwargs) -> tuple[Array, int, int]: ...

def make_tables(*args, **kwargs) -> Array: ...

def table_memory_kind(*args, **kwargs) -> str: ...

def table_configs(arg: Any, /) -> list: ...

def look_up_tables(*args, **kwargs) -> Array: ...

def pooled_by_key(*args, **kwargs) -> dict[str, Array]: ...

def rows_by_key(*args, **kwargs) -> dict[str, tuple[Array, Array]]: ...

def table_rows_of(*args, **kwargs) -> Array: ...

def apply_table_gradients(*args, **kwargs) -> Array: ...

def with_table_weights(*args, **kwargs) -> Array: ...

def quantize_tables(*args, **kwargs) -> Array: ...

def dot_interaction(*args, **kwargs) -> Array: ...

def dot_interaction_width(*args, **kwargs) -> int: ...

def pooled_width(*args, **kwargs) -> int: ...

def table_mesh(*args, **kwargs) -> Mesh | None: ...

def table_weights(*args, **kwargs) -> Array: ...

def table_state(*args, **kwargs) -> dict[str, Array]: ...

def table_to_dense(*args, **kwargs) -> Array: ...

def count_out_of_range(*args, **kwargs) -> Array: ...

def tables_behind(*args, **kwargs) -> str | None: ...

def save_with_tables(*args) -> Any: ...

def load_with_tables(*args) -> Any: ...

def load_arrays_beside_tables(*args, **kwargs) -> dict[str, Array]: ...

def load_tables_metadata(*args, **kwargs) -> dict[str, str]: ...

def train_on_logs(arg0: dict, arg1: Any | None, arg2: Any, /) -> None: ...

def evaluate_on_logs(arg0: str | os.PathLike, arg1: dict, arg2: int, arg3: bool, arg4: Any, /) -> str: ...

def inspect_model(arg0: str | os.PathLike, arg1: dict, arg2: Any, /) -> tuple: ...

def embeddings_as_json(arg0: str | os.PathLike, arg1: str, arg2: dict, arg3: Any, /) -> str: ...

def quantize_model(arg0: str | os.PathLike, arg1: str | os.PathLike, arg2: int, arg3: bool, /) -> None: ...

def export_model(arg0: str | os.PathLike, arg1: str | os.PathLike, arg2: dict, /) -> pathlib.Path: ...

def list_cell(arg: Sequence[str], /) -> str: ...

class Predictor:
    def __init__(self, arg: str | os.PathLike, /) -> None: ...

    def save(self, arg: str | os.PathLike, /) -> None: ...

    @property
    def columns(self) -> list[str]: ...

    @property
    def labels(self) -> list[str]: ...

    @property
    def positive(self) -> str: ...

    @property
    def decimal_mark(self) -> str: ...

    def predict(self, arg: Sequence[Mapping[str, str]], /) -> list[float]: ...

    def predict_frame(self, arg0: Any, arg1: Any, /) -> bytearray: ...

class Recommender:
    def __init__(self, arg: str | os.PathLike, /) -> None: ...

    def save(self, arg: str | os.PathLike, /) -> None: ...

    def recommend(self, arg0: Sequence[str], arg1: int, arg2: bool, /) -> list[list[tuple[str, float]]]: ...

class XlaComputation:
    def __init__(self, arg0: Any, arg1: Any, /) -> None: ...

    @property
    def id(self) -> int: ...

    def donors(self, arg: Sequence[bool], /) -> list[int | None]: ...

def xla_handler() -> CapsuleType: ...

def threefry(*args, **kwargs) -> Array: ...

def behind_barrier(*args, **kwargs) -> list[Array]: ...

def print_with(arg0: Callable, arg1: Any, /) -> None: ...

def effects_barrier(*args, **kwargs) -> None:
    """Waits for the prints and callbacks that are queued."""

def check(*args, **kwargs) -> None: ...

def update_setting(arg0: str, arg1: bool | int | str, /) -> None: ...

def set_default_mesh_id(arg: int, /) -> None: ...

def read_setting(arg: str, /) -> bool | int | str: ...
