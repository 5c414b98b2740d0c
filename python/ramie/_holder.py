"""What reads as an array without being one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ramie._core import Array

_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHER_OPERATORS = "eq ne lt le gt ge neg pos abs invert divmod rdivmod round getitem iter"
READERS = ["__bool__", "__float__", "__complex__", "__int__", "__index__", "item", "tolist", "tobytes"]


class Holder:
    """The base of a module's variables, as far as the operations need to know it."""

    __slots__ = ()

    def _array(self) -> Array:
        raise NotImplementedError

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


def forwarded(name: str, array_of: Callable[[Any], Array]) -> Callable[..., Any]:
    return lambda holder, *args, **kwargs: getattr(array_of(holder), name)(*args, **kwargs)


def array_members(array_of: Callable[[Any], Array], write: Callable[[Any, Array], None]) -> dict[str, Any]:
    """The operators and attributes of `Array`, for a class whose instances hold one that can be written."""

    def in_place(name: str) -> Callable[[Any, Any], Any]:
        def update(holder: Any, other: Any) -> Any:
            write(holder, getattr(array_of(holder), name)(other))
            return holder

        return update

    def attribute(holder: Any, name: str) -> Any:
        if name.startswith("_") or not hasattr(Array, name):
            raise AttributeError(f"a {type(holder).__name__} has no attribute {name!r}")
        return getattr(array_of(holder), name)

    arithmetic = _ARITHMETIC.split()
    operators = [*arithmetic, *(f"r{name}" for name in arithmetic), *_OTHER_OPERATORS.split()]
    return {
        **{f"__{name}__": forwarded(f"__{name}__", array_of) for name in operators},
        **{f"__i{name}__": in_place(f"__{name}__") for name in arithmetic},
        "__array_priority__": 100,
        "__getattr__": attribute,
        "__hash__": None,
        "__setitem__": lambda holder, index, value: write(holder, array_of(holder).at[index].set(value)),
    }
