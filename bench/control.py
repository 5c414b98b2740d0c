"""The derivatives of a quadrotor's step along a horizon, against CasADi's generated C, on one thread."""

import ctypes
import subprocess
import tempfile
import timeit
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import casadi
import numpy as np

import ramie
import ramie.numpy as jnp

STATES, CONTROLS, HORIZON, SECONDS = 13, 4, 50, 0.04


def slope(state: Sequence[Any], u: Sequence[Any]) -> list[Any]:
    x, y, z, w, p, q, r = state[6:]
    thrust = u[0] + u[1] + u[2] + u[3]
    force = [2 * (x * z + w * y) * thrust, 2 * (y * z - w * x) * thrust, (1 - 2 * (x * x + y * y)) * thrust - 9.81]
    turning = [w * p + y * r - z * q, w * q + z * p - x * r, w * r + x * q - y * p, -x * p - y * q - z * r]
    torque = [17 * (u[1] - u[3]) - q * r, 17 * (u[2] - u[0]) + p * r, u[0] - u[1] + u[2] - u[3]]
    return [*state[3:6], *force, *(each / 2 for each in turning), *torque]


def advance(both: Sequence[Any]) -> list[Any]:
    """A step of Runge and Kutta's, from the state and then the control."""
    x, u = both[:STATES], both[STATES:]
    slopes = [slope(x, u)]
    for part in 0.5, 0.5, 1:
        slopes.append(slope([a + part * SECONDS * b for a, b in zip(x, slopes[-1], strict=True)], u))
    return [a + SECONDS / 6 * (k1 + 2 * (k2 + k3) + k4) for a, k1, k2, k3, k4 in zip(x, *slopes, strict=True)]


def main() -> None:
    ramie.config.update("enable_x64", True)
    given = np.random.default_rng(0).normal(size=(HORIZON, STATES + CONTROLS))
    ours, theirs = np.zeros((2, HORIZON, STATES, STATES + CONTROLS))
    handle = ramie.jit(ramie.vmap(ramie.jacfwd(lambda both: jnp.stack(advance(list(both)))))).compile(given)

    both = casadi.SX.sym("both", STATES + CONTROLS)
    jacobian = casadi.jacobian(casadi.vertcat(*advance(casadi.vertsplit(both))), both)
    horizon = casadi.Function("step", [both], [casadi.densify(jacobian.T)], {"cse": True}).map(HORIZON)
    with tempfile.TemporaryDirectory() as folder:
        generator = casadi.CodeGenerator("horizon.c")
        generator.add(horizon)
        source, library = generator.generate(folder + "/"), Path(folder, "horizon.so")
        subprocess.run(["cc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", library], check=True)
        generated = ctypes.CDLL(str(library))[horizon.name()]
    pointers = ctypes.c_void_p * max(horizon.sz_arg(), horizon.sz_res())
    work = (ctypes.c_int64 * (horizon.sz_iw() + 1))(), (ctypes.c_double * (horizon.sz_w() + 1))()
    arguments = pointers(given.ctypes.data), pointers(theirs.ctypes.data), *work, 0

    calls = lambda: handle(given, out=ours), lambda: generated(*arguments)
    turns = [[timeit.timeit(call, number=200) / 200e-6 for call in calls] for _ in range(21)]
    np.testing.assert_allclose(ours, theirs, atol=1e-12)
    a, b = np.median(turns, axis=0)
    print(f"| the Jacobians of {HORIZON} steps | {a:.1f} us | {b:.1f} us | {b / a:.2f} |")


if __name__ == "__main__":
    main()
