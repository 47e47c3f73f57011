"""cumsum, beyond what the random trials cover."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import stridewise as sw

from tests.checks import assert_same, assert_within, everywhere, sum_bound


def test_a_running_sum_does_not_stall():
    assert sw.cumsum(np.broadcast_to(np.float32(1), 2**25))[-1] == 2**25
    assert sw.cumsum(np.ones((4096, 2), "f2"), 0)[-1].tolist() == [4096, 4096]


@pytest.mark.parametrize("shape", [(70_001,), (3, 40_001), (20_001, 3), (700, 513), (2, 900, 70)])
@pytest.mark.parametrize("dtype", ["f4", "u1"])
def test_many_blocks(shape, dtype):
    x = np.random.default_rng(0).integers(0, 9, shape).astype(dtype)
    axis = int(np.argmax(shape))
    assert_same(everywhere(lambda: sw.cumsum(x, axis), 2), np.cumsum(x, axis))


@pytest.mark.parametrize("shape", [(3_000_000,), (300_000, 2)])
def test_roundings_do_not_add_up(shape):
    x = np.full(shape, 0.1, "f4")
    exact = x.cumsum(0, "f8")
    assert_within(sw.cumsum(x, 0), exact, exact * sum_bound(x.dtype) / 4)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, "f4", "f8"])
@pytest.mark.parametrize("cols", [1, 3])
def test_sums_that_fit_are_finite(dtype, cols):
    large = 2.0 ** (ml_dtypes.finfo(dtype).maxexp - 1)
    signs = np.tile([[0], [0], [0], [0], [0], [0], [0], [-1], [1], [1], [-1]], (30, cols))
    with np.errstate(all="raise"):
        sums = everywhere(lambda: sw.cumsum((signs * large).astype(dtype), 0))
    assert_same(sums, (signs.cumsum(0) * large).astype(dtype))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_real_overflow_is_reported(dtype):
    most = np.finfo(dtype).max
    with pytest.warns(RuntimeWarning, match="overflow"):
        sums = sw.cumsum(np.array([most, most, -most], dtype))
    assert sums.tolist() == [most, np.inf, most]


@pytest.mark.parametrize("cols", [1, 3])
def test_infinities_and_zeros_pass_through(cols):
    x = np.full((20_000, cols), -0.0)
    x[9000], x[19_000] = np.inf, np.nan
    with np.errstate(all="raise"):
        assert_same(everywhere(lambda: sw.cumsum(x, 0), any_nan=True), x.cumsum(0), any_nan=True)
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        sw.cumsum(np.tile([[np.inf], [-np.inf]], cols), 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.cumsum(5),
        lambda xp: xp.cumsum(5, 0),
        lambda xp: xp.cumsum([]),
        lambda xp: xp.cumsum(np.zeros((0, 3), "u1"), 0),
        lambda xp: xp.cumsum([1.5, 2.5], dtype=int),
        lambda xp: xp.cumsum([1.5, 2.5], out=np.zeros(2, int)),
        lambda xp: xp.cumsum(np.int8([100, 100]), out=np.zeros(2, "i1")),
        lambda xp: xp.cumsum(np.float32([1e8, 1, 1]), out=np.zeros(3)),
        lambda xp: xp.cumsum([0, 1, -1], dtype=bool),
        lambda xp: xp.cumsum(np.arange(300) > 1, dtype=bool),
        lambda xp: xp.cumsum(np.ones((2, 3), order="F"), 0),
        lambda xp: xp.cumsum(np.array([1, 2], ">f4")),
        lambda xp: xp.cumsum([1j, 2]),
        lambda xp: xp.cumsum(np.array([1, 2], "m8[s]")),
        lambda xp: xp.cumsum(np.array(["a", "b"], object)),
    ],
)
def test_edges_are_as_in_numpy(call):
    got, expected = call(sw), call(np)
    assert_same(got, expected)
    assert got.flags.f_contiguous == expected.flags.f_contiguous


def test_out_may_overlap_the_input():
    a = np.arange(10_001)
    expected = a[:-1].cumsum()
    sw.cumsum(a[:-1], out=a[1:])
    assert_same(a[1:], expected)


def test_refusals():
    with pytest.raises(np.exceptions.AxisError):
        sw.cumsum([1, 2], 1)
    with pytest.raises(sw.ShapeError):
        sw.cumsum([1, 2], out=np.zeros(3))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_no_temporary(axis):
    x = np.ones((1000, 1000), "u1")[:, ::2].T
    out = np.empty(x.size if axis is None else x.shape, "u8")
    tracemalloc.start()
    sw.cumsum(x, axis, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.size / 10
    assert_same(out, x.cumsum(axis))
