"""What `checkpoint` may keep for the backward pass.

A policy of your own is a function `(primitive, *operands, **params)` that gives a bool or a `Verdict`. The primitive is
a string, the operands have a shape and a dtype, and `params` has `name` if the value has one.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from ramie import _core
from ramie._core import (
    Array,
    Policy,
    Verdict,
    dots_saveable,
    dots_with_no_batch_dims_saveable,
    everything_saveable,
    nothing_saveable,
)
from ramie._jit import ShapeDtypeStruct

__all__ = [
    "Policy", "Verdict", "budget", "checkpoint_dots", "checkpoint_dots_with_no_batch_dims", "dots_saveable",
    "dots_with_no_batch_dims_saveable", "everything_saveable", "nothing_saveable", "offload_dot_with_no_batch_dims",
    "save_and_offload_only_these_names", "save_any_names_but_these", "save_anything_except_these_names",
    "save_from_both_policies", "save_only_these_names",
]  # fmt: skip

PolicyLike: TypeAlias = Policy | Callable[..., bool | Verdict] | None

checkpoint_dots = dots_saveable
checkpoint_dots_with_no_batch_dims = dots_with_no_batch_dims_saveable


class _Primitive(str):
    @property
    def name(self) -> str:
        return str(self)


def as_policy(policy: PolicyLike) -> Policy:
    if policy is None or isinstance(policy, Policy):
        return policy or nothing_saveable
    if not callable(policy):
        raise _core.Error(f"a policy is one of checkpoint_policies or a function, not {policy!r:.80}")

    def decide(op: str, name: str, operands: list[Array]) -> Verdict:
        types = (ShapeDtypeStruct(x.shape, x.dtype) for x in operands)
        verdict: Any = policy(_Primitive(op), *types, **({"name": name} if name else {}))
        if isinstance(verdict, Verdict):
            return verdict
        if verdict not in (False, True):
            raise _core.Error(f"a policy must give a bool or a Verdict, not {verdict!r:.80}")
        return Verdict.save if verdict else Verdict.recompute

    return _core.policy_from_function(decide)


def _names(names: Iterable[str]) -> list[str]:
    listed = list(names)
    if isinstance(names, str) or not all(isinstance(name, str) for name in listed):
        raise _core.Error(f"expected several names, each a string, not {names!r:.80}")
    return listed


def _require_device_to_host(source: str, target: str) -> None:
    if source != "device" or target not in ("host", "pinned_host"):
        raise _core.Error(f"values are offloaded from 'device' to 'host', not from {source!r} to {target!r}")


def save_only_these_names(*names: str) -> Policy:
    """Saves the values that `checkpoint_name` gave these names."""
    return _core.save_only_these_names(_names(names))


def save_any_names_but_these(*names: str) -> Policy:
    """Saves the values that have another name."""
    return _core.save_any_names_but_these(_names(names))


def save_anything_except_these_names(*names: str) -> Policy:
    """Saves the values that have another name, or none."""
    return _core.save_anything_except_these_names(_names(names))


def offload_dot_with_no_batch_dims(offload_src: str = "device", offload_dst: str = "host") -> Policy:
    """Keeps the products of two matrices in host memory."""
    _require_device_to_host(offload_src, offload_dst)
    return _core.offload_dot_with_no_batch_dims()


def save_and_offload_only_these_names(
    *,
    names_which_can_be_saved: Iterable[str] = (),
    names_which_can_be_offloaded: Iterable[str] = (),
    offload_src: str = "device",
    offload_dst: str = "host",
) -> Policy:
    """Keeps some named values on the device, and others in host memory."""
    _require_device_to_host(offload_src, offload_dst)
    return _core.save_and_offload_only_these_names(
        _names(names_which_can_be_saved), _names(names_which_can_be_offloaded)
    )


def save_from_both_policies(policy_1: PolicyLike, policy_2: PolicyLike) -> Policy:
    """Keeps what either allows. Where they differ in how, the first decides."""
    return _core.save_from_both_policies(as_policy(policy_1), as_policy(policy_2))


def budget(bytes: float) -> Policy:
    """Lets the compiler recompute as little as it can, while the compiled function's working memory is at most this."""
    if not 0 <= bytes < 2**63:
        raise _core.Error(f"a budget is a number of bytes, not {bytes!r}")
    return _core.budget(int(bytes))
