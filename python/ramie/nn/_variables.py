"""The variables of a module."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ramie import _core, _holder
from ramie._core import Array, Label, Role
from ramie._jit import ShapeDtypeStruct
from ramie.typing import ArrayLike


class Variable(_holder.Holder):
    """Reads as the array that it holds. Write it with `.value = ` or an operator such as `+=`."""

    __slots__ = ("_born", "_label", "_made", "_value")
    _role: ClassVar[Role]
    _find_path: ClassVar[Callable[["Variable"], str]]

    def __init__(self, value: ArrayLike | None, collection: str) -> None:
        self._label = Label(self._role, collection)
        self._value: Any = None if value is None else _core.as_stored(value, None)
        self._born = self._made = _core.current_call()

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise _core.Error("a variable's class cannot be extended; give a State a collection of its own")

    @property
    def value(self) -> Any:
        """The array, or None if the variable is empty."""
        return self._value

    @value.setter
    def value(self, value: ArrayLike) -> None:
        self._write(value, self._find_path)

    @property
    def collection(self) -> str:
        return self._label.collection

    @property
    def frozen(self) -> bool:
        return self._label.frozen

    def _write(self, value: ArrayLike, find_path: Callable[[], str]) -> None:
        held = self._value
        before = held if isinstance(held, Array) else None
        like = _core.placeholder(held.shape, held.dtype) if isinstance(held, ShapeDtypeStruct) else before
        after = _core.as_stored(value, like)
        if like is not None:
            _core.require_same_type(self._label, like, after, find_path)
        _core.note_write(self._label, self._born, self._made, before, after, find_path)
        self._value = after

    def _array(self) -> Array:
        if self._value is None:
            raise _core.Error(f"the {type(self).__name__} is empty; give it a value, or merge the module's parts first")
        return _core.to_array(self._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._restore, (self._value, self.collection, self.frozen)

    @classmethod
    def _restore(cls, value: Any, collection: str, frozen: bool) -> Self:
        variable = object.__new__(cls)
        variable._label = Label(cls._role, collection).with_frozen(frozen, "")
        variable._value, variable._born, variable._made = value, _core.current_call(), 0
        return variable

    def __repr__(self) -> str:
        held = self._value
        text = f"{held.dtype}{list(held.shape)}" if isinstance(held, Array) else repr(held)
        collection = "" if self._role is Role.param else f", {self.collection!r}"
        return f"{type(self).__name__}({text}{collection}{', frozen' * self.frozen})"

    if TYPE_CHECKING:

        def __add__(self, other: ArrayLike) -> Array: ...
        def __mul__(self, other: ArrayLike) -> Array: ...
        def __getitem__(self, index: Any) -> Array: ...


def _install() -> None:
    members = _holder.array_members(Variable._array, lambda variable, value: setattr(variable, "value", value))
    for name in [*_holder.READERS, "__array__", "__len__"]:
        members[name] = _holder.forwarded(name, Variable._array)
    for name, member in members.items():
        setattr(Variable, name, member)


_install()


class Param(Variable):
    """A weight: what gradients are taken by. Its collection is "params". Without a value it is empty."""

    __slots__ = ()
    _role = Role.param

    def __init__(self, value: ArrayLike | None = None) -> None:
        super().__init__(value, "params")


class State(Variable):
    """Something that calls update, such as batch statistics or a cache, in a named collection."""

    __slots__ = ()
    _role = Role.state

    def __init__(self, value: ArrayLike | None = None, collection: str = "state") -> None:
        super().__init__(value, collection)


class StreamPart(Variable):
    """The key or the count of an `Rng`."""

    __slots__ = ()
    _role = Role.rng


def intermediate() -> State:
    """An empty `State` in the collection "intermediates", for `sow`."""
    return State(None, "intermediates")
