"""The CUDA back end, on a GPU or on the test double, which `make test` puts in the driver's place."""

import ctypes
import os
import re
import runpy
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp

pytestmark = pytest.mark.skipif(not ramie.devices("cuda"), reason="there is no CUDA driver")

BENCH = next(folder / "bench" for folder in Path(__file__).parents if (folder / "bench").is_dir())
IS_DOUBLE = any(device.device_kind == "the test double" for device in ramie.devices("cuda"))
on_the_double = pytest.mark.skipif(not IS_DOUBLE, reason="this is a real GPU")
not_on_the_double = pytest.mark.skipif(IS_DOUBLE, reason="the test double would take minutes")


class Controls(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in re.findall(r"^  Number (\w+);", (BENCH.parent / "tests/cuda_double/controls.h").read_text(), re.M)
    ]


@pytest.fixture
def driver():
    """It only counts the kernels."""
    controls = Controls.in_dll(ctypes.CDLL("libcuda.so.1"), "cuda_double_controls")
    controls.skips_kernels = True
    yield controls
    controls.skips_kernels = False


def workloads():
    """Afresh, since some draw their data from one generator."""
    return runpy.run_path(BENCH / "workloads.py")["ALL"] | runpy.run_path(BENCH / "programs.py")["ALL"]


def training(name, kind):
    step, state, batch = workloads()[name](ramie)
    state, batch = ramie.device_put((state, batch), ramie.devices(kind)[0])
    step = ramie.jit(step, donate_argnums=0)
    while True:
        state, loss = step(state, batch)
        yield loss.block_until_ready()


def output_of(script, **settings):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=os.environ | settings, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize(
    "name",
    [
        name if name in ("tiny_mlp", "pendulum", "garch") else pytest.param(name, marks=not_on_the_double)
        for name in workloads()
    ],
)
def test_training_gives_the_cpus_losses(name):
    for _, there, here in zip(range(3), training(name, "cuda"), training(name, "cpu"), strict=False):
        np.testing.assert_allclose(there, here, rtol=1e-3)


@on_the_double
@pytest.mark.parametrize(("name", "most"), [("tiny_mlp", 12), ("transformer", 120), ("pendulum", 6), ("kalman", 6)])
def test_a_steady_step_is_one_graph_of_few_launches(driver, name, most):
    steps = training(name, "cuda")
    for _ in range(3):
        next(steps)
    launches, calls = driver.launches, driver.host_launches
    next(steps)
    assert 1 <= driver.launches - launches <= most
    assert driver.host_launches - calls == 1


@on_the_double
def test_no_kernel_of_the_workloads_spills_registers(tmp_path):
    ptxas = Path(pytest.importorskip("nvidia.cu13").__path__[0]) / "bin/ptxas"
    script = f"""
import sys; sys.path.append({str(BENCH)!r})
import programs, ramie, workloads
for build in (workloads.ALL | programs.ALL).values():
    step, *arguments = build(ramie)
    ramie.jit(step).lower(*ramie.device_put(arguments, ramie.devices("cuda")[0])).compile()
"""
    output_of(script, CUDA_DOUBLE_PTX=str(tmp_path))

    def spills(job):
        command = [ptxas, "--verbose", f"--gpu-name={job[0]}", f"--output-file={job[1]}.{job[0]}", job[1]]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stderr
        return max(map(int, re.findall(r"(\d+) bytes spill", report)))

    jobs = [(gpu, file) for file in tmp_path.glob("*.ptx") for gpu in ("sm_80", "sm_90")]
    assert len(jobs) > 100
    with ThreadPoolExecutor(2) as pool:
        assert {job: size for job, size in zip(jobs, pool.map(spills, jobs), strict=True) if size} == {}


@on_the_double
def test_without_a_gpu_there_is_no_device_and_an_old_driver_is_an_error_that_the_process_survives():
    script = """
import ramie
try:
    print(ramie.devices("cuda"))
except ramie.errors.Error as error:
    print(error)
print(ramie.numpy.ones(3).sum())
"""
    assert output_of(script, CUDA_DOUBLE_DEVICES="0") == "[]\n3.0\n"
    assert re.search(r"driver is for CUDA 12\.4.*580 or later\n3\.0", output_of(script, CUDA_DOUBLE_VERSION="12040"))


def test_ctrl_c_stops_a_kernel_that_would_never_end():
    script = """
import ramie
x = ramie.device_put(ramie.numpy.ones(4), ramie.devices("cuda")[0])
spin = ramie.jit(lambda x, end: ramie.lax.while_loop(lambda x: x[0] != end, lambda x: -x, x))
spin(x, -1.0).block_until_ready()
try:
    print("spinning", flush=True)
    spin(x, 0.0).block_until_ready()
except KeyboardInterrupt:
    print(spin(x, -1.0).sum())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "spinning\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "-4.0\n"
        finally:
            child.kill()


def test_work_follows_its_arrays():
    device, x = ramie.devices("gpu")[0], np.linspace(0, 1, 6, dtype=np.float32)
    slope = ramie.grad(lambda own: rnp.sum(rnp.sin(own)))(ramie.device_put(x, device))
    assert (slope.device, device.platform) == (device, "cuda")
    np.testing.assert_allclose(slope, np.cos(x), rtol=1e-6)


class Foreign:
    """Another library's view of an array, by one protocol."""

    def __init__(self, x, **changes):
        self.base, self.__cuda_array_interface__ = x, x.__cuda_array_interface__ | changes


class ForeignByDlpack:
    def __init__(self, x):
        self.base = x

    def __dlpack__(self, **options):
        return self.base.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.base.__dlpack_device__()


def address_of(x):
    return x.__cuda_array_interface__["data"][0]


@pytest.mark.parametrize("foreign", [Foreign, ForeignByDlpack])
def test_arrays_pass_between_libraries_without_leaving_the_gpu(foreign):
    device, values = ramie.devices("cuda")[-1], np.arange(6, dtype=np.float32).reshape(2, 3)
    x = ramie.device_put(values, device) + 0
    assert x.__dlpack_device__() == (2, device.id)
    shared, copied = rnp.from_dlpack(foreign(x), copy=False), rnp.asarray(foreign(x))
    assert address_of(shared) == address_of(x) != address_of(copied)
    assert shared.device == copied.device == device
    ramie.jit(lambda own: own + 1, donate_argnums=0)(x).block_until_ready()
    del x
    np.testing.assert_array_equal([shared * 1, copied], [values, values])


@pytest.mark.parametrize("foreign", [Foreign, ForeignByDlpack])
def test_another_librarys_array_can_be_an_argument(foreign):
    x = ramie.device_put(np.arange(3, dtype=np.float32), ramie.devices("cuda")[-1])
    for twice in (x + foreign(x), ramie.jit(lambda own: 2 * own)(foreign(x)), rnp.multiply(foreign(x), 2)):
        assert (twice.tolist(), twice.device) == ([0, 2, 4], x.device)


def test_odd_elements_are_read_rightly_or_refused():
    x = ramie.device_put(np.array([0, 1, 128, 255] * 4, np.uint8), ramie.devices("cuda")[0])
    assert rnp.asarray(Foreign(x, typestr="|b1", stream=2)).astype(np.int32).tolist() == [0, 1, 1, 1] * 4
    with pytest.raises(ramie.errors.Error, match="neither 0 nor 1"):
        rnp.from_dlpack(Foreign(x, typestr="|b1"), copy=False)
    for odd in (Foreign(x, typestr=">f4", shape=(2,)), Foreign(x, typestr="<f4", shape=(2,), strides=(6,))):
        with pytest.raises(ramie.errors.Error, match="swapped or not aligned"):
            rnp.asarray(odd)
    with pytest.raises(BufferError, match="only as a copy"):
        np.from_dlpack(x, device="cpu", copy=False)


def test_strides_are_followed_and_the_host_gets_a_copy():
    values = np.arange(6, dtype=np.int32).reshape(2, 3)
    x = ramie.device_put(values, ramie.devices("cuda")[0])
    turned = Foreign(x, shape=(3, 2), strides=(-4, 12), data=(address_of(x) + 8, True))
    np.testing.assert_array_equal(rnp.asarray(turned), values.T[::-1])
    with pytest.raises(ramie.errors.Error, match="row-major"):
        rnp.from_dlpack(turned, copy=False)
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), values)
    assert not hasattr(rnp.ones(3), "__cuda_array_interface__")


@not_on_the_double
def test_pytorch_shares_memory_both_ways():
    torch = pytest.importorskip("torch")
    theirs = torch.arange(1 << 20, device="cuda", dtype=torch.float32).cumsum(0)
    ours = rnp.from_dlpack(theirs, copy=False)
    assert address_of(ours) == theirs.data_ptr()
    twice = ours * 2
    assert torch.from_dlpack(twice).data_ptr() == address_of(twice)
    assert torch.equal(torch.from_dlpack(twice), theirs * 2)
    np.testing.assert_array_equal(rnp.asarray(theirs[::3]), theirs[::3].cpu())
