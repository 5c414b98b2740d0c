"""`shard_map` and `pmap`."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from ramie import _core, tree
from ramie._arguments import one_axis_name
from ramie._core import Device
from ramie._jit import Positions, jit
from ramie._prefixes import Mapping
from ramie.sharding import Mesh, get_mesh, require_mesh, require_spec


def shard_map(
    f: Callable[..., Any] | None = None,
    /,
    *,
    mesh: Mesh | None = None,
    in_specs: Any,
    out_specs: Any,
    check_vma: bool = True,
) -> Any:
    """`f`, run by each device of the mesh on its blocks of the arguments. Without `f`, this is a decorator.

    The specs are tree prefixes. An argument whose spec is None reaches `f` as it is. With `check_vma`, a result must
    not vary along an axis that its spec omits. Without it every value counts as varying, and such a result is the first
    device's.
    """
    mesh = get_mesh() if mesh is None else mesh
    require_mesh(mesh)
    for spec in tree.leaves((in_specs, out_specs)):
        require_spec(spec)
    mapping = Mapping("shard_map", "specs", _core.shard_map, (mesh._core, check_vma))

    def wrap(fun: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(fun, updated=())
        def mapped(*args: Any) -> Any:
            return mapping.call(fun, (*args, {}), (*mapping.for_each_argument(in_specs, len(args)), {}), out_specs)

        return mapped

    return wrap if f is None else wrap(f)


def pmap(
    fun: Callable[..., Any],
    axis_name: Hashable = None,
    *,
    in_axes: Any = 0,
    out_axes: Any = 0,
    static_broadcasted_argnums: Positions = (),
    devices: Sequence[Device] | None = None,
    donate_argnums: Positions = (),
) -> Any:
    """`fun`, compiled and run by a device for each slice of its arguments along an axis.

    It is `jit` of `shard_map` without the check, so a gradient taken inside is the device's own. With several
    processes, the mapped axis is over the devices of all.
    """
    mapping = Mapping(
        "pmap", "axes", _core.map_over_devices, (one_axis_name(axis_name), [] if devices is None else list(devices))
    )
    statics = tree.leaves(static_broadcasted_argnums)

    @functools.wraps(fun, updated=())
    def mapped(*args: Any, **kwargs: Any) -> Any:
        each = enumerate(mapping.for_each_argument(in_axes, len(args)))
        axes = (None if i in statics or i - len(args) in statics else axis for i, axis in each)
        return mapping.call(fun, (*args, kwargs), (*axes, 0), out_axes)

    return jit(mapped, static_argnums=statics, static_argnames=(), donate_argnums=donate_argnums)
