"""The manual's samples. Each test gives one the names that it leaves out, and checks what it claims."""

import runpy
import subprocess
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ramie
import ramie.numpy as jnp
from ramie import nn

READ_SAMPLES = runpy.run_path(Path(__file__).parents[2] / "tools" / "samples.py")["samples"]
SAMPLES = READ_SAMPLES("python")


@pytest.fixture
def run(request):
    """Runs the sample that the test is named for."""

    def with_names(**names):
        names |= {"ramie": ramie, "nn": nn, "__name__": __name__}
        exec(SAMPLES[request.node.name.removeprefix("test_")], names)
        return SimpleNamespace(**names)

    return with_names


def test_every_sample_has_a_test():
    assert [name for name in SAMPLES if f"test_{name}" not in globals()] == ["train_tutorial"]  # test_program has it.


def test_embeddings_embedding_tables(run, request):
    request.addfinalizer(partial(ramie.config.update, "cpu_devices", ramie.config.cpu_devices))
    ramie.config.update("cpu_devices", 2)
    done = run(key=0, mesh=ramie.make_mesh((2,), ("data",)), values=[1, 9999, 1], lengths=[2, 1])
    assert done.moved.weight_bytes == 5000 * 16 * 4
    assert np.flatnonzero(np.asarray(done.bags.state("movie")["m"]).any(1)).tolist() == [1, 9999]


def test_export_from_python_to_c(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run()
    Path("main.c").write_text(READ_SAMPLES("c")["export_from_python_to_c"])
    command, expected = READ_SAMPLES("sh")["export_from_python_to_c"].split("# ")
    assert (
        subprocess.run(command, shell=True, check=True, capture_output=True, text=True).stdout.split()
        == expected.split()
    )


def test_geometry_branches(run, capsys):
    run(jnp=jnp)
    assert capsys.readouterr().out.replace(" ", "") == "[0.0.25]\n"


def test_geometry_sparse_derivatives(run, capsys):
    run(jnp=jnp)
    assert capsys.readouterr().out == "(999, 1000) 1998\n"


def test_inference_inference(run):
    np.testing.assert_allclose(run(weight=jnp.full((4, 2), 0.5), x=jnp.ones((3, 4))).y, np.full((3, 2), 2), rtol=1e-6)


def test_jax_from_a_program(run, capsys):
    run()
    printed = capsys.readouterr().out
    assert printed.startswith("1.0\n")
    assert printed.endswith("and left 0 to XLA.\n")


def test_jax_a_jax_function_as_a_ramie_function(run):
    np.testing.assert_allclose(run().force(jnp.array([1.0, 2.0])), -np.sin([1, 2]), rtol=1e-6)


def test_memory_a_budget(run):
    assert ramie.grad(run(loss=lambda x: x * x).loss)(3.0) == 6


def test_memory_the_host(run):
    assert run().update(jnp.ones(2), jnp.ones(2)).memory_kind == "host"


def test_modules_modules(run):
    assert run(w=jnp.array([1.0, 2.0])).scale(jnp.array([3.0, 4.0])) == 11


def test_modules_lifted_transforms(run):
    layer = nn.Linear(2, 1, nn.Rng(0))
    np.testing.assert_allclose(run().doubled(layer)(jnp.ones(2)), layer(jnp.full(2, 2.0)), rtol=1e-6)


@pytest.mark.skipif(not ramie.devices("cuda"), reason="there is no driver")
def test_gpus_gpus(run):
    done = run(weights=jnp.ones(2), batch=jnp.ones(2), step=ramie.jit(lambda w, x: (w - x, (w * x).sum())))
    assert done.weights.device == done.device
    assert done.loss.item() == 2


@pytest.mark.skipif(len(ramie.devices("cuda")) != 2, reason="it is written for two")
def test_gpus_meshes_and_tables(run):
    tables = [ramie.embedding.Table("movie", rows=10, width=4)]
    done = run(gpus=ramie.devices("cuda"), E=ramie.embedding, tables=tables, key=0)
    assert (done.bags.memory_kind, done.moved.weight_bytes) == ("host", 10 * 4 * 4)


def test_python_ramie_for_jax_users(run, capsys):
    run()
    assert capsys.readouterr().out == "(32, 8, 4)\n"


def test_queues_queues_and_events(run):
    assert run(batch=ramie.Buffer((2,), jnp.float32), data=np.array([1, 2.0]), step=ramie.jit(jnp.sum)).loss == 3


def test_queues_buffers(run):
    weight = ramie.Buffer((), jnp.float32)
    run().update(weight, 10.0)
    assert np.asarray(weight) == -1


def test_queues_backward_ops(run):
    done = run(grad=jnp.ones(2), a=jnp.zeros(2), b=jnp.array([3.0, 4.0]), da=ramie.Buffer((2,), jnp.float32))
    assert np.asarray(done.da).tolist() == [3, 4]
    assert done.db is None


def test_training_fine_tuning(run, tmp_path):
    weight = jnp.arange(8.0).reshape(2, 4)
    ramie.io.save(tmp_path / "pretrained", {"dense.weight": weight})
    model = run(pretrained=tmp_path / "pretrained", file=tmp_path / "adapters").model
    assert model.base.weight.value.tolist() == weight.T.tolist()
    trained = nn.arrays(nn.grad(lambda own: own(jnp.ones(4)).sum())(model))
    assert trained.keys() == ramie.io.load_arrays(tmp_path / "adapters").keys()
    assert [path.split(".")[0] for path in trained] == ["adapter"] * 4
