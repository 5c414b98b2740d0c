"""Threads, signals and forks, each in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

PRELUDE = """
import os, signal, sys, threading, time
import ramie, ramie.numpy as rnp
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job begins by ignoring it.
forever = ramie.jit(lambda x: ramie.lax.while_loop(lambda a: a.sum() > 0, abs, x))
"""


def output_of(script):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout.split()


# The first runs on the calling thread, and the second on the queue.
@pytest.mark.parametrize("size", [1, 100_000])
def test_ctrl_c_stops_a_compiled_loop_and_the_process_goes_on(size):
    script = f"""
        forever(rnp.zeros({size}))
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()  # It can run only if the GIL is released.
        try:
            forever(rnp.ones({size})).block_until_ready()
        except KeyboardInterrupt:
            print("interrupted", forever(rnp.zeros({size})).sum())
    """
    assert output_of(script) == ["interrupted", "0.0"]


def test_threads_share_a_jitted_function():
    script = """
        from concurrent.futures import ThreadPoolExecutor
        f = ramie.jit(lambda tree, n: (tree["x"] @ tree["x"]).sum() * n, static_argnums=1)
        check = lambda i: f({"x": rnp.ones((i % 4 * 100,) * 2)}, i % 2).item() == (i % 4 * 100) ** 3 * (i % 2)
        print(all(ThreadPoolExecutor(4).map(check, range(200))))
    """
    assert output_of(script) == ["True"]


def test_a_forked_child_computes_and_compiles():
    script = """
        x = rnp.ones((600, 600))
        queued = ramie.jit(lambda a: a @ a)(x)
        if os.fork() == 0:
            print(ramie.jit(lambda a: (a @ x).mean() + 1)(queued) > 359_000, flush=True)
            sys.exit()
        print(os.wait()[1], (x @ x)[0, 0])
    """
    assert output_of(script) == ["True", "0", "600.0"]


def test_a_child_forked_beside_a_busy_thread_gets_an_error():
    script = """
        inside, release = threading.Event(), threading.Event()
        threading.Thread(target=ramie.jit(lambda: (inside.set(), release.wait())[0])).start()
        inside.wait()
        if os.fork() == 0:
            try:
                rnp.ones(3)
            except RuntimeError as error:
                print("spawn" in str(error), flush=True)
            os._exit(0)
        os.wait()
        release.set()
    """
    assert output_of(script) == ["True"]


def test_a_second_process_reuses_compiled_kernels_and_survives_damaged_ones(tmp_path):
    script = f"""
        ramie.config.update("cache_dir", {str(tmp_path)!r})
        print(ramie.jit(lambda x: rnp.exp(x).sum())(rnp.zeros(9)))
    """

    def run():
        assert output_of(script) == ["9.0"]
        return {file: file.stat().st_ino for file in tmp_path.iterdir()}

    written = run()
    assert written
    assert run() == written
    for file in written:
        file.write_bytes(file.read_bytes()[:-200] + bytes(200))
    assert run().items().isdisjoint(written.items())


def test_a_profile_that_is_dropped_does_not_wait():
    script = """
        recording = ramie.profile()
        running = forever(rnp.ones(100_000))
        del recording
        print("dropped", flush=True)
        os._exit(0)
    """
    assert output_of(script) == ["dropped"]


def test_a_callback_may_wait_for_an_array_while_a_thread_waits_for_its_buffer():
    script = """
        buffer, gate, inside = ramie.Buffer((2,), "float32"), ramie.Gate(), threading.Event()
        negated = ramie.jit(rnp.negative)
        ramie.wait_event(gate, 1)
        with ramie.queue(1):
            pending = negated(rnp.ones(2))

        def callback(x):
            inside.set()
            time.sleep(0.3)  # For the other thread to begin its write.
            threading.Timer(0.1, gate.open).start()
            return x + negated(pending)

        writer = threading.Thread(target=lambda: inside.wait() and buffer.write(3.0))
        writer.start()
        print(ramie.jit(lambda x: ramie.pure_callback(callback, x + 1, x + 1))(buffer).sum())
        writer.join()
    """
    assert output_of(script) == ["4.0"]


def test_ctrl_c_stops_a_long_compilation():
    script = """
        def unrolled(x):
            for i in range(20_000):
                x = rnp.roll(rnp.sin(x) * (i + 0.5), 1) + x.sum()
            threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
            return x

        try:
            ramie.jit(unrolled)(rnp.ones(50))
        except KeyboardInterrupt:
            print("interrupted", ramie.jit(rnp.sum)(rnp.ones(2)))
    """
    assert output_of(script) == ["interrupted", "2.0"]


def test_a_loop_that_is_still_queued_does_not_hold_up_the_exit():
    assert output_of("queued = forever(rnp.ones(100_000)); print('left')") == ["left"]


@pytest.mark.parametrize("work", ["rnp.ones((200, 200)).sum().item()", "ramie.jit(lambda x: x * time.time())(1.0)"])
def test_a_daemon_thread_may_be_at_work_at_the_exit(work):
    script = f"""
        def work():
            while True:
                {work}

        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.2)
    """
    assert [output_of(script) for _ in range(4)] == [[]] * 4


def test_nesting_past_the_limit_is_refused():
    script = """
        sys.setrecursionlimit(100_000)
        nested = lambda depth: ramie.jit(lambda x: nested(depth - 1)(x) + 1 if depth else x)
        try:
            nested(3000)(0)
        except ramie.errors.Error as error:
            print("write the recursion as a loop" in str(error), nested(500)(0))
    """
    assert output_of(script) == ["True", "500"]


def test_the_memory_of_a_dropped_model_is_given_back():
    script = """
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        model = ramie.block_until_ready([rnp.full(1 << 20, i) for i in range(100)])
        full, deadline = resident(), time.time() + 60
        del model
        while resident() > full - 350 and time.time() < deadline:
            time.sleep(0.1)
        print(resident() <= full - 350)
    """
    assert output_of(script) == ["True"]


def test_another_launchers_job_is_refused():
    script = """
        os.environ.update(PMI_RANK="1", PMI_SIZE="2")
        try:
            ramie.distributed.initialize()
        except ramie.errors.Error as error:
            print("PMI_SIZE" in str(error))
    """
    assert output_of(script) == ["True"]


@pytest.mark.parametrize("first", [True, False])
def test_another_llvm_may_be_loaded_globally(first):
    found = (file for folder in ("", "*/") for file in Path(sys.base_prefix, "lib").glob(f"{folder}libLLVM*.so*"))
    library = next(map(str, found), None)
    if library is None:
        pytest.skip("there is no shared LLVM")
    lines = [f"import ctypes; ctypes.CDLL({library!r}, ctypes.RTLD_GLOBAL)", "import ramie"]
    script = "\n".join([*(lines if first else reversed(lines)), "print(ramie.jit(ramie.grad(lambda x: x**3))(2.0))"])
    settings = os.environ | {"RAMIE_CACHE_DIR": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=settings, text=True) == "12.0\n"
