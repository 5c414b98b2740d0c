"""Process-wide settings, such as `config.update("jax_enable_x64", True)`. Each is also an attribute of this module."""

from ramie import _core
from ramie._arguments import choose

__all__ = ["read", "update"]

_PRECISION = "default_matmul_precision"
_ALLOWS_TF32 = {
    "highest": False,
    "float32": False,
    "default": False,
    "high": True,
    "tensorfloat32": True,
    "bfloat16": True,
}


def update(name: str, value: bool | int | str) -> None:
    """Changes a setting. JAX's prefix `jax_` is accepted."""
    if name in ("jax_platforms", "jax_platform_name") and value == "cpu":
        return
    if name.endswith(_PRECISION):
        name, value = "allow_tf32", choose(_PRECISION, value or "highest", _ALLOWS_TF32)
    _core.update_setting(name.replace("jax_num_", ""), value)


def read(name: str) -> bool | int | str:
    """The current value of a setting."""
    if name.endswith(_PRECISION):
        return "tensorfloat32" if read("allow_tf32") else "highest"
    return _core.read_setting(name)


def __getattr__(name: str) -> bool | int | str:
    try:
        return read(name)
    except _core.Error as error:
        raise AttributeError(name) from error
