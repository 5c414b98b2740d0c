"""Functions with derivatives of their own, and the types that their rules may name."""

from ramie._custom import CustomVJPPrimal, SymbolicZero, custom_gradient, custom_jvp, custom_vjp

__all__ = ["CustomVJPPrimal", "SymbolicZero", "custom_gradient", "custom_jvp", "custom_vjp"]
