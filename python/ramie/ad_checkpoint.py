"""Rematerialisation, as in `jax.ad_checkpoint`."""

from ramie import checkpoint_policies
from ramie._remat import checkpoint, checkpoint_name, print_saved_residuals, remat, saved_residuals

__all__ = ["checkpoint", "checkpoint_name", "checkpoint_policies", "print_saved_residuals", "remat", "saved_residuals"]
