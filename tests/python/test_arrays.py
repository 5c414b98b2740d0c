"""Arrays as Python objects, and their exchange with other libraries."""

import copy
import math
import pickle

import jax
import ml_dtypes
import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import agree


def test_operators_and_methods_match_jax():
    def program(fw):
        data = np.arange(1, 7, dtype=np.float32).reshape(2, 3)
        x, i = fw.np.array(data), fw.np.array([5, -3, 2])
        operators = [
            2 - x,
            data * x,
            np.float32(2) ** x,
            x // 2,
            7 % x,
            x @ data.T,
            data.T @ x,
            -x,
            +x,
            abs(i),
            ~i,
            i & 6,
            1 << abs(i),
        ]
        methods = [
            x.T,
            x.reshape(3, 2),
            x.reshape((-1,)),
            x.transpose(1, 0),
            x.sum(0),
            x.astype(int),
            x.clip(2, 4),
            x.flatten(),
        ]
        through_numpy = [np.sum(x, axis=0), np.mean(x), np.reshape(x, -1), np.argmax(x)]
        python = [
            len(x),
            x.tolist(),
            int(i[0]),
            float(x[0, 1]),
            bool(i[0]),
            "abcdef"[i[2]],
            f"{x[0, 0]:.2f}",
            x.item(4),
            x.nbytes,
        ]
        return (
            operators,
            [data < x, x == 2, divmod(i, 2)],
            methods,
            through_numpy,
            python,
            list(x),
            repr(x),
            str(i),
            repr(fw.np.asarray(1.5)),
        )

    agree(program)


def test_later_writes_to_numpy_never_reach_an_array():
    data = np.zeros(1 << 22, np.float32)
    made = [
        rnp.asarray(data),
        rnp.from_dlpack(data),
        ramie.device_put(data),
        ramie.jit(lambda x: x)(data),
        rnp.sin(data),
    ]
    data[:] = 1
    assert not any(x.any() for x in made)


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, lambda x: np.asarray(memoryview(x))])
def test_exports_share_memory_read_only_and_outlive_donation(export):
    x = rnp.arange(4.0)
    view = export(x)
    assert np.shares_memory(view, export(x))
    assert not view.flags.writeable
    ramie.jit(lambda a: a + 1, donate_argnums=0)(x)
    del x
    rnp.ones(4)
    assert view.tolist() == [0, 1, 2, 3]


def test_a_consumer_that_could_write_gets_a_copy():
    class Legacy:
        __dlpack_device__ = rnp.zeros(()).__dlpack_device__

        def __dlpack__(self, stream=None):
            return x.__dlpack__()

    x = rnp.arange(4.0)
    assert not np.shares_memory(np.from_dlpack(Legacy()), np.asarray(x))


def test_bfloat16_crosses_numpy_and_dlpack():
    x = rnp.asarray(np.array([1.5, -2], ml_dtypes.bfloat16))
    assert np.asarray(x).dtype == ml_dtypes.bfloat16
    assert rnp.from_dlpack(jax.numpy.from_dlpack(x) * 2).tolist() == [3, -4]


def test_any_numpy_layout_is_accepted():
    data = np.arange(12, dtype=">i4").reshape(3, 4)[::-1, ::2].T
    assert rnp.asarray(data).tolist() == data.tolist()


def test_64_bits_are_kept_only_when_asked_for():
    assert rnp.asarray(np.array([0.1])).dtype == np.float32
    assert (rnp.asarray([0.1], dtype=rnp.float64) * 0.1).item() == 0.1 * 0.1
    assert rnp.asarray(np.array([2**40]), dtype=rnp.int64).item() == 2**40
    tenth = np.array([0.1])
    exact = [
        rnp.full_like(1.0, tenth[0], "f8"),
        rnp.cumsum(tenth, dtype="f8"),
        rnp.stack(tenth, dtype="f8"),
        rnp.astype(tenth, "f8"),
    ]
    assert [x.item() for x in exact] == [0.1] * 4
    for too_large in (
        lambda: rnp.asarray(np.array([2**40])),
        lambda: rnp.ones(1, int) + 2**40,
        lambda: rnp.add(2**70, 1),
    ):
        with pytest.raises(OverflowError):
            too_large()
    ramie.config.update("jax_enable_x64", True)
    try:
        assert (rnp.asarray(np.array([0.1])).dtype, rnp.zeros(1).dtype, rnp.arange(2).dtype) == ("f8", "f8", "i8")
    finally:
        ramie.config.update("jax_enable_x64", False)


def test_copies_survive_pickling_and_donation():
    x = rnp.arange(3, dtype=rnp.uint64)
    copies = [pickle.loads(pickle.dumps(x)), copy.deepcopy(x), x.copy()]
    ramie.jit(lambda a: a + 1, donate_argnums=0)(x)
    assert [(c.dtype, c.tolist()) for c in copies] == [("u8", [0, 1, 2])] * 3


def test_functions_and_tree_structures_survive_pickling():
    held = ramie.nn.relu, ramie.tree.structure({"a": [1, None]})
    assert pickle.loads(pickle.dumps(held)) == copy.deepcopy(held) == held


def test_the_namespace_describes_itself():
    info = rnp.ones(1).__array_namespace__().__array_namespace_info__()
    assert (list(info.dtypes(kind="bool")), info.default_dtypes()["integral"]) == (["bool"], np.int32)


def test_an_error_names_the_users_line_and_transforms():
    def loss(w):
        return rnp.ones((32, 128)) @ w

    line = loss.__code__.co_firstlineno + 1
    message = rf"test_arrays.py:{line}: matmul: inner sizes differ: .*\n  under grad .*, under jit \(test_arrays"
    with pytest.raises(TypeError, match=message):
        ramie.jit(ramie.grad(loss))(rnp.ones((256, 10)))


@pytest.mark.parametrize(
    ("mistake", "kind", "text"),
    [
        (lambda x: x + rnp.ones(2), ValueError, "shapes do not broadcast"),
        (lambda x: x == [1.0, 1.0, 1.0], TypeError, "expected an array or a number"),
        (lambda x: x.sum(3), ValueError, "axis 3 is out of range"),
        (lambda x: x[0, 0], IndexError, "too many"),
        (lambda x: x["a"], IndexError, "is not an index"),
        (lambda x: x.__setitem__(0, 1), TypeError, "immutable"),
        (lambda x: rnp.sin([1.0]), TypeError, "expected an array or a number"),
        (lambda x: rnp.asarray(np.longdouble(1)), ValueError, "is not one of"),
        (lambda x: rnp.zeros(1 << 50), MemoryError, "cannot allocate"),
        (lambda x: rnp.sin(x, out=x), TypeError, "'out'"),
        (lambda x: rnp.sum(x, out=x), ValueError, "out=.* is not supported"),
        (lambda x: rnp.pad(x, 1, "mirror"), ValueError, "mode='mirror' is not supported"),
        (
            lambda x: ramie.jit(lambda a: 1 if a[0] > 0 else 0)(x),
            ramie.errors.TracerBoolConversionError,
            "has no value under jit",
        ),
        (lambda x: ramie.grad(lambda a: np.sin(a))(1.0), TypeError, "cannot become a NumPy array"),
        (lambda x: ramie.grad(lambda a: math.sin(a))(1.0), TypeError, "cannot become a float"),
        (lambda x: ramie.jit(lambda a: a)("text"), TypeError, "not 'text' of type str"),
        (lambda x: ramie.tree.map(max, {"a": [1]}, {"a": (1,)}), ValueError, "differ in structure at a"),
        (lambda x: ramie.vmap(lambda d: d["a"], ({"b": 0},))({"a": x}), ValueError, "in_axes is not a prefix"),
        (lambda x: ramie.grad(lambda a: 1 / 0)(1.0), ZeroDivisionError, "division by zero"),
    ],
)
def test_mistakes_raise_the_usual_classes(mistake, kind, text):
    with pytest.raises(kind, match=text):
        mistake(rnp.ones(3))
