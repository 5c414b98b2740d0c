"""Process-wide settings, such as `config.update("jax_enable_x64", True)`. Each is also an attribute of this module."""

from ramie import _core

__all__ = ["read", "update"]


def update(name: str, value: bool | int | str) -> None:
    """Changes a setting. JAX's prefix `jax_` is accepted."""
    if name in ("jax_platforms", "jax_platform_name") and value == "cpu":
        return
    _core.update_setting(name.replace("jax_num_", ""), value)


def read(name: str) -> bool | int | str:
    """The current value of a setting."""
    return _core.read_setting(name)


def __getattr__(name: str) -> bool | int | str:
    try:
        return read(name)
    except _core.Error as error:
        raise AttributeError(name) from error
