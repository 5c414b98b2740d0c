"""The array API standard's questions about the library."""

from typing import Any

from ramie import _devices, _dtypes
from ramie._core import Device
from ramie.numpy._types import isdtype


class __array_namespace_info__:
    """What Ramie can do, and its devices and dtypes."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": None}

    def default_device(self) -> Device:
        return self.devices()[0]

    def devices(self) -> tuple[Device, ...]:
        return tuple(_devices.devices())

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, _dtypes.DType]:
        integer = _dtypes.resolve(int)
        return {
            "real floating": _dtypes.resolve(float),
            "complex floating": _dtypes.resolve(complex),
            "integral": integer,
            "indexing": integer,
        }

    def dtypes(self, *, device: Device | None = None, kind: Any = None) -> dict[str, _dtypes.DType]:
        standard = (dtype for dtype in _dtypes.ALL[:-1] if not dtype.name.endswith("float16"))
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}
