"""Checkpoints and .npy files, against the libraries that define them and across the two languages."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import ramie
from modules import X, assert_alike, block, loss
from ramie import io, nn, optim

ROOT = Path(__file__).resolve().parents[2]
DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
ARRAYS = {f"naïve.{dtype}": (np.arange(6).reshape(2, 3) * 1.1).astype(dtype) for dtype in DTYPES}
ARRAYS |= {"scalar": np.array(2**40), "empty": np.zeros((0, 3), "f4")}


def assert_equal(ours, theirs):
    assert ours.keys() == theirs.keys()
    for name, x in ours.items():
        np.testing.assert_array_equal(np.asarray(x), np.asarray(theirs[name]), strict=True)


def test_the_safetensors_package_reads_our_files_and_the_reverse(tmp_path):
    file = tmp_path / "arrays.safetensors"
    arrays = ARRAYS | {"half": np.ones(3, ramie.numpy.bfloat16)}
    io.save(file, arrays, {"note": 'a "text"\n'})
    assert_equal(safetensors.numpy.load_file(file), arrays)
    with safetensors.safe_open(file, "np") as opened:
        assert opened.metadata().items() >= {"note": 'a "text"\n', "ramie.version": "1"}.items()
    safetensors.numpy.save_file(arrays, file, {"format": "np"})
    assert_equal(io.load(file, arrays), arrays)
    assert io.load_metadata(file) == {"format": "np"}


@pytest.mark.parametrize("name", ARRAYS)
def test_numpy_reads_our_files_and_the_reverse(name, tmp_path):
    file, x = tmp_path / "array.npy", ARRAYS[name]
    io.save_npy(file, x)
    assert_equal({name: np.load(file)}, {name: x})
    for variant, version in ((x, (1, 0)), (x.copy("F"), (2, 0)), (x.astype(x.dtype.newbyteorder()), (3, 0))):
        with file.open("wb") as stream:
            np.lib.format.write_array(stream, variant, version)
        assert_equal({name: io.load_npy(file)}, {name: x})


def test_other_files_are_refused_by_their_cause(tmp_path):
    file = tmp_path / "array.npy"
    for x, cause in ((np.array([None]), "|O"), (np.array(["ab"]), "<U2"), (np.zeros(1, "i4,f4"), "records")):
        np.save(file, x)
        with pytest.raises(io.FileError, match=cause.replace("|", ".")):
            io.load_npy(file)
    with pytest.raises(OSError, match="not a safetensors file"):
        io.load_arrays(file)


def step(model, state, x):
    updates, state = optim.adam(0.1).update(nn.grad(lambda m: ((m(x) - 1) ** 2).mean())(model), state)
    return optim.apply_updates(model, updates), state


def test_the_version_1_fixture_loads_and_is_what_one_step_gives():
    rng = nn.Rng(0)
    model = nn.Sequential(nn.Linear(2, 3, rng), nn.BatchNorm(3), nn.Dropout(0.5, rng))
    model, state = step(model, optim.adam(0.1).init(model), np.arange(8.0).reshape(4, 2))
    loaded = io.load(ROOT / "tests/fixtures/version1.safetensors", {"model": model, "optimizer": state})
    # The first bias has no gradient under a batch norm, so its step is that of rounding errors.
    assert_alike(nn.arrays(loaded["model"], ~nn.path("layers.0.bias")), nn.arrays(model, ~nn.path("layers.0.bias")))
    assert_alike(loaded["optimizer"], state)


def test_resumed_training_equals_uninterrupted_bit_for_bit(tmp_path):
    def start(seed):
        model = nn.remat(block(seed))
        return model, optim.adam(0.1).init(model)

    compiled = ramie.jit(step)
    half = compiled(*compiled(*start(0), X), X)
    io.save(tmp_path / "half", half)
    resumed = io.load(tmp_path / "half", ramie.eval_shape(start, 1))
    assert_alike(compiled(*compiled(*resumed, X), X), compiled(*compiled(*half, X), X), 0)
    assert loss(io.load(tmp_path / "half", (block(), half[1]))[0], X) == pytest.approx(loss(half[0], X).item())
    with pytest.raises(io.FileError, match=r"it also has 1\.0\.count"):
        io.load(tmp_path / "half", [block()])


def test_the_language_model_resumes_in_either_language(tmp_path):
    (tmp_path / "text").write_text("naïve café, 日本語\n" * 100)
    cxx = [Path(ramie._core.__file__).parents[2] / "examples/char_lm"]
    python = [sys.executable, ROOT / "examples/char_lm.py"]

    def train(program, steps, file):
        options = f"--layers 2 --heads 2 --width 16 --context 8 --sample 20 --steps {steps}"
        command = [*program, *options.split(), "--text", tmp_path / "text", "--checkpoint", tmp_path / file]
        return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout

    train(python, 10, "mixed")
    assert "resumed after step 10" in train(cxx, 20, "mixed")
    mixed, whole = train(python, 30, "mixed"), train(cxx, 30, "whole")
    assert_alike(io.load_arrays(tmp_path / "mixed"), io.load_arrays(tmp_path / "whole"))
    assert mixed.split("\n\n", 1)[1] == whole.split("\n\n", 1)[1]


def with_header(file, change, more=b""):
    data = file.read_bytes()
    end = 8 + int.from_bytes(data[:8], "little")
    header = change(json.loads(data[8:end]), len(data) - end).encode()
    file.write_bytes(len(header).to_bytes(8, "little") + header + data[end:] + more)


def test_what_the_safetensors_package_reads_is_read(tmp_path):
    file, arrays = tmp_path / "arrays", {"a": np.arange(4, dtype="f4"), "b": np.arange(2, dtype="i2")}
    io.save(file, arrays)
    with safetensors.safe_open(file, "np") as opened:
        safetensors.numpy.save_file(arrays | {"c": arrays["a"]}, file, opened.metadata())
    assert_equal(io.load_arrays(file, arrays), arrays)

    def with_oddities(header, size):
        odd = {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [size, size + 2]}
        return " " + json.dumps(header | {"a": header["a"] | {"note": [1]}, "odd": odd})

    safetensors.numpy.save_file(arrays, file)
    with_header(file, with_oddities, b"12")
    assert_equal(io.load_arrays(file, ["a", "b"]), arrays)
    with pytest.raises(io.FileError, match="F8_E4M3"):
        io.load_arrays(file, ["odd"])


def test_an_index_of_shards_is_read_as_one_file(tmp_path):
    shards = {name: f"part{i % 2}.safetensors" for i, name in enumerate(ARRAYS)}
    for shard in set(shards.values()):
        safetensors.numpy.save_file({name: ARRAYS[name] for name in ARRAYS if shards[name] == shard}, tmp_path / shard)
    index = tmp_path / "model.safetensors.index.json"
    index.write_text(json.dumps({"metadata": {"total_size": 0}, "weight_map": shards}))
    assert_equal(io.load_arrays(index), ARRAYS)
    assert_equal(io.load_arrays(index, ["scalar"]), {"scalar": ARRAYS["scalar"]})


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_files_are_read_and_a_damaged_one_is_refused(save, tmp_path):
    file = tmp_path / "arrays.npz"
    save(file, **ARRAYS)
    assert_equal(io.load_npz(file), ARRAYS)
    data = bytearray(file.read_bytes())
    data[100] ^= 1
    file.write_bytes(data)
    with pytest.raises(io.FileError):
        io.load_npz(file)


def test_a_file_system_without_locks_or_syncs_of_folders(tmp_path):
    (tmp_path / "lacking.cc").write_text("""
        #include <errno.h>
        #include <sys/stat.h>
        extern "C" int flock(int, int) { return errno = ENOSYS, -1; }
        extern "C" int fsync(int fd) {
          struct stat s;
          return fstat(fd, &s), S_ISDIR(s.st_mode) ? (errno = EINVAL, -1) : 0;
        }
    """)
    subprocess.run(
        [os.environ.get("CXX", "c++"), "-shared", "-fPIC", "-o", "lacking.so", "lacking.cc"], cwd=tmp_path, check=True
    )
    script = "import ramie; ramie.io.save('a', {'x': 1.0}); ramie.embedding.save('b', {'x': 1.0})"
    environment = os.environ | {
        "LD_PRELOAD": str(tmp_path / "lacking.so"),
        "PYTHONPATH": str(Path(ramie.__file__).parents[1]),
    }
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    assert io.load_arrays(tmp_path / "a")["x"] == 1
    assert (tmp_path / "b" / "manifest.json").exists()
