"""The base class of modules, and random streams."""

import copy
import dataclasses
import enum
import functools
import inspect
import reprlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ramie import _core, tree
from ramie._captures import closed_over
from ramie._core import Array
from ramie._jit import ShapeDtypeStruct
from ramie.nn._variables import Param, State, StreamPart, Variable
from ramie.typing import ArrayLike


class Mode(enum.StrEnum):
    """A static field for what differs between training and evaluation. See `nn.train` and `nn.eval`."""

    train = "train"
    eval = "eval"


class Module:
    """A tree of variables and other modules, with fields as in a dataclass, or an `__init__` of its own.

    An attribute that is not an array or a container is static: a new value of it means a new trace.
    """

    _is_module = True

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        declared = inspect.get_annotations(cls)
        needs_init = bool(declared) and "__init__" not in vars(cls)
        for name, default in list(vars(cls).items()):
            if not isinstance(default, Variable | Module):
                continue
            if name not in declared or not needs_init:
                raise _core.Error(f"{cls.__name__}.{name} would belong to the class; make it a field, or in __init__")
            setattr(cls, name, dataclasses.field(default_factory=functools.partial(_new_copy, default)))
        dataclasses.dataclass(cls, init=needs_init, eq=False, repr=False)

    def __setattr__(self, name: str, value: Any) -> None:
        old = vars(self).get(name)
        if isinstance(old, Variable) and value is not old:
            if not isinstance(value, Variable | None):
                raise _core.Error(f"{name} is a {type(old).__name__}, which this would replace; assign to {name}.value")
            if value is not None and value.value is not None and _core.current_call():
                # Under a transform this can be lost, as any write can.
                _core.note_write(old._label, old._born, old._made, old.value, value._array(), old._find_path)
        super().__setattr__(name, value)

    @reprlib.recursive_repr()
    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def _new_copy(default: Any) -> Any:
    made = copy.deepcopy(default)
    for variable in _core.variables_in(made):
        variable._made = variable._born
    return made


class Rng(Module):
    """A stream of random keys, from a seed or a key. Its name is its collection. Without a seed it is empty."""

    key: Variable
    count: Variable

    def __init__(self, seed: ArrayLike | None = None, name: str = "default") -> None:
        self.key = StreamPart(None if seed is None else _core.stream_key(seed), name)
        self.count = StreamPart(None if seed is None else _core.astype(0, np.uint32), name)

    def next(self) -> Array:
        """A key that it has not given before."""
        key = _core.drawn_key(self.key.value, self.count.value)
        self.count.value = self.count + 1
        return key

    def fork(self, name: str = "default") -> Self:
        """A new stream, which shares no key with this one."""
        return type(self)(self.next(), name)


def require_stream(rng: Rng) -> Rng:
    if not isinstance(rng, Rng):
        raise _core.Error(f"a layer draws its keys from a stream, such as nn.Rng(0), not from {rng!r:.80}")
    return rng


def named_variables(module: Any) -> Iterator[tuple[str, Variable]]:
    return zip(_core.variable_paths(tree.structure(module)), _core.variables_in(module), strict=True)


def _find_path(variable: Variable) -> str:
    """For a message: the variable's path in the outermost module that a running function holds."""
    paths = [""]
    for caller in inspect.stack(0):
        for module in [x for x in caller.frame.f_locals.values() if isinstance(x, Module)]:
            paths += [path for path, own in named_variables(module) if own is variable]
    return max(paths, key=len)


def _compares_by_identity(cls: type) -> bool:
    return not any("__eq__" in vars(base) for base in cls.__mro__[:-1])


def _classify(field: Any) -> dict[str, Any] | bool:
    """The attributes of a dataclass, True for an array, or False for a static value, which must not change unseen."""
    if isinstance(field, type | enum.Enum | np.generic | np.dtype):
        return False
    if dataclasses.is_dataclass(field) and not isinstance(field, ShapeDtypeStruct):
        return {each.name: getattr(field, each.name) for each in dataclasses.fields(field)}
    if hasattr(field, "shape") and hasattr(field, "dtype"):
        return True
    if callable(field):
        if any(isinstance(x, Module | Variable) for x in closed_over(field)):
            raise _core.Error(f"the field {field!r:.80} holds a module that transforms cannot see; make that a field")
    elif field.__hash__ is None or (getattr(field, "__dict__", None) and _compares_by_identity(type(field))):
        raise _core.Error(
            f"a module's field cannot be {field!r:.80}, which may change unseen; use a dataclass or a tuple"
        )
    return False


Variable._find_path = _find_path
_core.register_modules(Module, Variable, (Param, State, StreamPart), _classify)
