"""The exceptions that Ramie raises. All are an `Error`, which is both a `TypeError` and a `ValueError`."""

from ramie._core import DoesNotFitError, Error, NanError, OutOfMemoryError, OutOfRangeError, TracerError

ConcretizationTypeError = TracerError
TracerArrayConversionError = TracerError
TracerBoolConversionError = TracerError
TracerIntegerConversionError = TracerError
UnexpectedTracerError = TracerError
NonConcreteBooleanIndexError = TracerError

__all__ = [
    "ConcretizationTypeError", "DoesNotFitError", "Error", "NanError", "NonConcreteBooleanIndexError",
    "OutOfMemoryError", "OutOfRangeError", "TracerArrayConversionError", "TracerBoolConversionError", "TracerError",
    "TracerIntegerConversionError", "UnexpectedTracerError",
]  # fmt: skip
