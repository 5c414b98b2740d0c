"""The exceptions that Ramie raises. `Error` is both a `TypeError` and a `ValueError`."""

from ramie._core import Error, NanError, OutOfMemoryError, TracerError

ConcretizationTypeError = TracerError
TracerArrayConversionError = TracerError
TracerBoolConversionError = TracerError
TracerIntegerConversionError = TracerError
UnexpectedTracerError = TracerError
NonConcreteBooleanIndexError = TracerError

__all__ = [
    "ConcretizationTypeError", "Error", "NanError", "NonConcreteBooleanIndexError", "OutOfMemoryError",
    "TracerArrayConversionError", "TracerBoolConversionError", "TracerError", "TracerIntegerConversionError",
    "UnexpectedTracerError",
]  # fmt: skip
