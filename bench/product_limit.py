"""How long a step would take if it were only its matrix products, and those ran at the rate of a large one."""

import importlib
import math
import timeit
from typing import Any


def product_flops(jaxpr: Any) -> int:
    """The operations in the matrix products and convolutions of a program, as JAX traces it."""
    total = 0
    for equation in jaxpr.eqns:
        options = equation.params
        if equation.primitive.name == "dot_general":
            depth = math.prod(equation.invars[0].aval.shape[axis] for axis in options["dimension_numbers"][0][0])
            total += 2 * depth * equation.outvars[0].aval.size
        elif equation.primitive.name == "conv_general_dilated":
            kernel = equation.invars[1].aval
            depth = kernel.size // kernel.shape[options["dimension_numbers"].rhs_spec[0]]
            total += 2 * depth * equation.outvars[0].aval.size
        elif inner := options.get("jaxpr", options.get("call_jaxpr")):
            total += options.get("length", 1) * product_flops(inner)
    return total


def product_limits(builders: dict[str, Any]) -> dict[str, float]:
    """The limit of each workload, in microseconds."""
    jax = importlib.import_module("jax")
    square = importlib.import_module("ramie.numpy").ones((1024, 1024))
    rate = 2 * 1024**3 / min(timeit.repeat(lambda: (square @ square).block_until_ready(), number=1, repeat=20))
    steps = {name: build(jax) for name, build in builders.items()}
    return {
        name: product_flops(jax.make_jaxpr(step)(*arguments)) / rate * 1e6 for name, (step, *arguments) in steps.items()
    }
