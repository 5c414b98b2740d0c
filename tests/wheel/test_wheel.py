"""The installed wheel. `make test-wheel` runs these."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

USES = {
    "ramie": """
import ramie, ramie.numpy as jnp, numpy as np
image, kernel = jnp.ones((2, 8, 40, 40)), jnp.ones((16, 8, 3, 3))
result = ramie.jit(lambda x, k: ramie.lax.conv_general_dilated(x, k, (1, 1), "VALID"))(image, kernel)
assert (np.asarray(result) == 72).all()
strided = ramie.grad(lambda x: ramie.lax.conv_general_dilated(x, kernel, (2, 2), "VALID").sum())  # This is oneDNN's.
assert ramie.jit(strided)(image)[0, 0, 2, 2] == 64
matrix = np.cov(np.random.default_rng(0).normal(size=(200, 400))).astype(np.float32)
np.testing.assert_allclose(jnp.linalg.eigh(matrix)[0], np.linalg.eigvalsh(matrix), atol=1e-4)
assert ramie.jit(ramie.grad(lambda x: x**3))(2.0) == 12
""",
    "jax": """
import jax
assert jax.jit(jax.grad(lambda x: x**3))(2.0) == 12
assert jax.numpy.linalg.eigh(2 * jax.numpy.eye(50))[0][0] == 2
""",
    "torch": """
import torch
assert (torch.nn.functional.conv2d(torch.ones(2, 8, 40, 40), torch.ones(16, 8, 3, 3)) == 72).all()
""",
    "numba": """
import numba
assert numba.njit(lambda x: x**3)(2.0) == 8
""",
}


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def python(code):
    return output(sys.executable, "-c", code, env=os.environ | {"RAMIE_CACHE_DIR": ""})


def test_it_is_small_and_for_every_later_python():
    wheel = Path(os.environ["RAMIE_WHEEL"])
    assert "-cp312-abi3-manylinux" in wheel.name
    assert wheel.stat().st_size <= 45e6


def test_it_takes_no_numerical_library_from_the_system():
    maps = python(USES["ramie"] + "print(open('/proc/self/maps').read())")
    loaded = set(re.findall(r"/\S*/lib(?:LLVM|dnnl|\w*blas|lapack|gomp|mpi)\S*", maps))
    assert any("dnnl" in path for path in loaded)
    assert not [path for path in loaded if "site-packages" not in path or "mpi" in Path(path).name]


@pytest.mark.parametrize("order", [list(USES), list(reversed(USES))], ids=" ".join)
def test_it_shares_a_process_with_other_compilers(order):
    assert python("".join(USES[name] for name in order * 2) + "print('done')") == "done\n"


def test_the_program_trains(tmp_path):
    (tmp_path / "log.csv").write_text(output("ramie", "sample"))
    output("ramie", "train", "log.csv", "--label=clicked", "--out=model", cwd=tmp_path)
    assert json.loads(output("ramie", "eval", "model", "log.csv", "--json", cwd=tmp_path))["auc"] > 0.7


def test_the_program_reads_parquet_with_the_arrow_beside_it(tmp_path):
    table = "pa.table({'x': ['a', 'b'] * 200, 'y': [0, 1] * 200})"
    python(f"import pyarrow as pa, pyarrow.parquet as pq; pq.write_table({table}, '{tmp_path}/log')")
    output("ramie", "train", "log", "--label=y", "--out=model", cwd=tmp_path)
    assert json.loads(output("ramie", "eval", "model", "log", "--json", cwd=tmp_path))["auc"] == 1
