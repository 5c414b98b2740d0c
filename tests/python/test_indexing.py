"""Random index expressions, against NumPy."""

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import agree

SHAPE = (3, 4, 2, 5)


def random_index(rng):
    def one(size):
        bound = [None, *range(-size - 1, size + 2)]
        return [
            int(rng.integers(-size, size)),
            slice(rng.choice(bound), rng.choice(bound), rng.choice([None, 2, -1, -2])),
            slice(None),
            rng.integers(-size, size, [(2,), (3, 1), ()][rng.integers(3)]),
            rng.permutation(np.arange(size) < 2),
        ][rng.integers(5)]

    parts = [one(size) for size in SHAPE]
    first, last = sorted(rng.integers(0, 5, 2))
    parts = [parts[:first], [*parts[:first], ..., *parts[last:]], parts][rng.integers(3)]
    for _ in range(rng.integers(3)):
        parts.insert(rng.integers(len(parts) + 1), None)
    return tuple(parts)


@pytest.mark.parametrize("seed", range(10))
def test_reads_and_updates_match_numpy(seed):
    rng = np.random.default_rng(seed)
    data = rng.integers(1, 9, SHAPE, np.int32)
    x = rnp.asarray(data)
    for _ in range(100):
        index = random_index(rng)
        np.testing.assert_array_equal(x[index], data[index], strict=True, err_msg=repr(index))
        values = rng.integers(1, 4, data[index].shape, np.int32)
        for method, ufunc in (("add", np.add), ("multiply", np.multiply), ("min", np.minimum), ("max", np.maximum)):
            expected = data.copy()
            ufunc.at(expected, index, values)
            np.testing.assert_array_equal(getattr(x.at[index], method)(values), expected, err_msg=repr(index))
        expected = data.copy()
        expected[index] = -1
        np.testing.assert_array_equal(x.at[index].set(-1), expected, err_msg=repr(index))


def test_out_of_range_is_as_in_jax():
    def program(fw):
        x, i = fw.np.arange(1.0, 5.0), fw.np.array([-1, 4, 2, 9])
        reads = x[i], x[9], x.at[i].get(mode="fill"), x.at[i].get(mode="fill", fill_value=7)
        return (
            reads,
            x.at[i].set(0),
            x.at[i].add(1, mode="clip"),
            x.at[i].subtract(x),
            x.at[0].subtract(np.uint8(1)),
            x.at[1:].divide(2),
        )

    agree(program)


def test_out_of_range_can_be_an_error():
    with pytest.raises(IndexError, match="index 4 is out of range for axis 0 of size 4"):
        ramie.jit(lambda x, i: x.at[i].get(mode="raise"))(rnp.ones(4), 4)
