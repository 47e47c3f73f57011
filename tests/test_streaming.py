"""Arrays beyond the last level of cache, whose results are written past it."""

import numpy as np
import pytest
import stridewise as sw

from tests.checks import assert_same

BYTES = 36 << 20
MARGIN = 256


def random_bytes(shape, dtype):
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(0).bytes(count), dtype).reshape(shape)


def check_written(write, expected, offset):
    """Into used pages that start `offset` bytes after a cache line, and nowhere around them."""
    memory = np.full(expected.nbytes + 2 * MARGIN, 0x5A, "u1")
    start = MARGIN - memory.ctypes.data % 64 + offset
    out = memory[start : start + expected.nbytes]
    write(out.view(expected.dtype).reshape(expected.shape))
    assert np.array_equal(out, np.ascontiguousarray(expected).view("u1").ravel())
    assert set(memory[:start]) == set(memory[start + expected.nbytes :]) == {0x5A}


@pytest.mark.parametrize(
    ("dtype", "shape", "step", "offset"),
    [
        ("u1", (4096, 4400), 1, 0),
        ("u2", (3001, 3072), -1, 2),
        ("u4", (2304, 2051), 1, 20),
        ("u4", (2320, 2064), 1, 0),
        ("u8", (1536, 1536), -1, 0),
    ],
)
def test_transposes(isa, dtype, shape, step, offset):
    a = random_bytes(shape, dtype).T[::step]
    check_written(lambda out: sw.copyto(out, a), a, offset)


@pytest.mark.parametrize("offset", [0, 24])
@pytest.mark.parametrize(("copies", "row"), [(3, 1), (16, 1), (301, 1), (3, 16), (3, 25), (5, 777)])
def test_repeats(isa, copies, row, offset):
    a = random_bytes((BYTES // (4 * copies * row), row), "u4")
    check_written(lambda out: sw.repeat(a, copies, 0, out=out), a.repeat(copies, 0), offset)


@pytest.mark.parametrize(
    ("dtype", "row", "offset"), [("i1", 1001, 3), ("i4", 3, 0), ("i8", 4099, 8)]
)
def test_arithmetic(isa, dtype, row, offset):
    a = random_bytes((BYTES // 2 // (row * np.dtype(dtype).itemsize), row), dtype)
    check_written(lambda out: sw.multiply(a, a[0], out), a * a[0], offset)


def test_a_gradient_beside_a_sum(isa):
    a = random_bytes((BYTES // 8000, 1001), "u1").astype("f4")
    for _ in range(2):  # the second result has the used pages of the first
        assert_same(sw.multiply_grad(a, a, a[0])[0], a * a[0])
