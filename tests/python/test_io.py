"""Checkpoints and .npy files, against the libraries that define them and across the two languages."""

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
    for x, cause in ((np.array([None]), "|O"), (np.ones(1, "c8"), "<c8"), (np.zeros(1, "i4,f4"), "records")):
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
