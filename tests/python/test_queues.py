"""The Python side of queues, events and buffers. Their semantics are tested in tests/backward."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from ramie import Buffer
from ramie.errors import Error


def holding(values, dtype="float32"):
    buffer = Buffer(np.shape(values), dtype)
    buffer.write(values)
    return buffer


def test_scopes_nest_and_unwind():
    x = rnp.ones(3)
    with ramie.profile() as profile, ramie.queue(1):
        with pytest.raises(Error), ramie.queue(0):
            (x + x).reshape(2)
        x + x
    assert sorted(launch.queue_id for launch in profile.launches) == [0, 1]
    assert ramie.current_queue() == 0
    with pytest.raises(Error, match=r"test_queues.py:\d+: queue: there is no queue 2"):
        ramie.queue(2)


def test_a_buffer_written_on_one_queue_is_read_while_the_other_is_gated():
    buffer, gate = Buffer(3, "float32"), ramie.Gate()
    ramie.wait_event(gate, 0)
    held = ramie.record_event(0)
    with ramie.queue(1):
        buffer.write(ramie.nn.softmax(np.zeros(3)))
    np.testing.assert_allclose(np.asarray(buffer.block_until_ready()), 1 / 3)
    assert not held.done()
    opener = threading.Timer(0.01, gate.open)  # It needs the GIL, which the wait must have released.
    opener.start()
    held.synchronize()
    opener.join()


def test_write_has_copied_its_data_when_it_returns():
    buffer, gate, data = Buffer(2, "float64"), ramie.Gate(), np.array([0.1, 0.2])
    ramie.wait_event(gate)
    buffer.write(data)
    data[:] = 0
    gate.open()
    out = np.asarray(buffer)
    buffer.write(5)
    assert out.tolist() == [0.1, 0.2]
    out[:] = 9
    assert buffer.tolist() == [5, 5]


@pytest.mark.parametrize("data", [[1.5, 2], np.array([1, 300]), np.zeros(3, np.int8), 1.5, "text"])
def test_write_refuses_what_a_buffer_cannot_hold(data):
    buffer = holding([1, 2], "int8")
    with pytest.raises(TypeError):
        buffer.write(data)
    assert buffer.tolist() == [1, 2]


@pytest.mark.parametrize(
    "use",
    [
        lambda x: 2 * x - x @ x / x,
        lambda x: np.ones((2, 2), np.float32) + x,
        lambda x: x > 2,
        lambda x: x.T[0].astype("int32"),
        lambda x: x.at[0].add(1),
        lambda x: x.reshape(-1),
        lambda x: rnp.asarray(x),
        lambda x: rnp.array([x, x]),
        lambda x: rnp.concatenate([x, x]),
        lambda x: rnp.einsum("ij,jk", x, x),
        lambda x: rnp.zeros_like(x) + rnp.mean(x, 0),
        lambda x: ramie.device_put(x),
        lambda x: ramie.jit(lambda a: a)(x),
        lambda x: ramie.jit(lambda tree: tree["a"].sum() * x)({"a": x}),
        lambda x: ramie.grad(lambda a: (a * x).sum())(x),
        lambda x: ramie.vmap(rnp.sum)(x),
        lambda x: ramie.lax.scan(lambda total, row: (total + row, total), x[0], x)[1],
    ],
)
def test_a_buffer_serves_as_an_operand_and_is_never_aliased(use):
    values = [[1.0, 2.0], [3.0, 4.0]]
    buffer = holding(values)
    result = use(buffer)
    buffer.write(0)
    assert isinstance(result, ramie.Array)
    np.testing.assert_array_equal(result, use(rnp.array(values)))


def test_assignments_change_the_buffer_itself():
    buffer = same = holding([1.0, 2.0])
    buffer *= 3
    buffer[0] = -1
    assert buffer is same
    assert same.tolist() == [-1, 6]


def test_a_jitted_function_reads_and_writes_buffers_at_each_call():
    total = holding([0.0, 0.0])

    @ramie.jit
    def step(batch, out):
        total.write(total + batch["x"])
        ramie.backward.square_bw(1.0, total, out=[out])

    outs = [Buffer(2, "float32") for _ in range(3)]
    with ramie.profile() as profile:
        for turn, out in enumerate(outs):
            step({"x": holding([1.0, turn])}, out)
    assert [out.tolist() for out in outs] == [[2, 0], [4, 2], [6, 6]]
    assert profile.compiles == 1


def test_a_buffer_that_leaks_out_of_a_trace_is_an_error():
    leaked = []
    ramie.jit(leaked.append)(holding([1.0]))
    with pytest.raises(Error, match="leaked out of jit"):
        leaked[0].write(2)


def test_eval_shape_writes_nothing():
    buffer = holding([1.0])
    assert ramie.eval_shape(lambda b: (b.write(5), b + 1)[1], buffer).shape == (1,)
    assert buffer.tolist() == [1]


def test_work_behind_a_gate_fails_in_a_forked_child_and_lets_the_process_end():
    script = """
import os, ramie, ramie.numpy as rnp
gate = ramie.Gate()
ramie.wait_event(gate)
held = ramie.jit(lambda x: (ramie.debug.print("{}", x), -x)[1])(rnp.ones(3))
if os.fork() == 0:
    try:
        held.tolist()
    except ramie.errors.Error as error:
        print(error, rnp.ones(3).sum(), flush=True)
    os._exit(0)
os.wait()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout == "this work was behind a gate when the process was forked 3.0\n"


@pytest.mark.skipif(not ramie.devices("opencl"), reason="there is no OpenCL driver")
def test_work_follows_its_arrays_to_an_opencl_device():
    device, x = ramie.devices("opencl")[0], np.linspace(0, 1, 6, dtype=np.float32)
    with ramie.queue(1):
        there = ramie.device_put(x, device)
    slope = ramie.jit(ramie.grad(lambda own: rnp.sum(rnp.sin(own))))(there)
    assert (slope.device, device.platform) == (device, "opencl")
    np.testing.assert_allclose(slope, np.cos(x), rtol=1e-6)
    np.testing.assert_array_equal(np.from_dlpack(ramie.device_put(there, ramie.devices()[0])), x)
