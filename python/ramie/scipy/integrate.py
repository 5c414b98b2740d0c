"""Integrals of samples."""

from ramie.numpy import trapezoid

__all__ = ["trapezoid"]
