"""Medians, quantiles and partitions: exact values, errors, and the edges of each algorithm."""

import ml_dtypes
import numpy as np
import pytest
import stridewise as sw

from tests.checks import assert_same, everywhere
from tests.properties.selection import CHOOSING, INTERPOLATING, assert_partitions

INF, NAN = np.inf, np.nan
LOWEST, HIGHEST = -(2**63), 2**63 - 1


@pytest.mark.parametrize(
    ("a", "q", "expected"),
    [
        (np.int8([-100, 100]), 0.5, np.float64(0)),
        (np.int64([LOWEST, HIGHEST]), 0.25, np.float64(-(2**62))),
        (np.uint64([0, 2**64 - 1]), 0.75, np.float64(3 * 2**62)),
        (np.array([-(2**62), 2**62 + 2**61], "M8[ns]"), 0.5, np.datetime64(2**60, "ns")),
        ([1, 2, INF], 0.5, np.float64(2)),
        ([-INF, 1, INF], [0.0, 0.5, 1.0], np.array([-INF, 1, INF])),
        ([INF, INF], 0.3, np.float64(INF)),
        ([1, INF], 0.3, np.float64(INF)),
        ([-0.0, -0.0], 0.5, np.float64(-0.0)),
    ],
)
def test_quantiles_at_the_limits_of_a_dtype(a, q, expected):
    with np.errstate(all="raise"):
        assert_same(sw.quantile(a, q), expected)
        stack = np.stack([a] * 40, axis=-1)
        assert_same(sw.quantile(stack, q, 0), np.stack([expected] * 40, axis=-1))


@pytest.mark.parametrize(
    ("a", "expected"),
    [
        (np.float32([3e38, 3e38]), np.float32(3e38)),
        ([1.5e308, 1.7e308], np.float64(1.6e308)),
        ([5e-324, 5e-324], np.float64(5e-324)),
        ([-0.0], np.float64(0)),
        (np.array([HIGHEST, HIGHEST - 2], "m8[s]"), np.timedelta64(HIGHEST - 1, "s")),
        (np.array([-1, -2], "m8[s]"), np.timedelta64(-1, "s")),
        (np.array([1, 2, NAN], ml_dtypes.bfloat16), ml_dtypes.bfloat16(NAN)),
        (np.uint8([0, 2, 255, 7]).view(bool), np.float64(1)),
    ],
)
def test_medians_at_the_limits_of_a_dtype(a, expected):
    with np.errstate(all="raise"):
        assert_same(sw.median(a), expected)


def test_opposite_infinities_are_invalid_as_in_numpy():
    with pytest.warns(RuntimeWarning, match="invalid value"):
        assert np.isnan(sw.median([-INF, INF]))


@pytest.mark.parametrize("shape", [(2, 3), (40, 3), (2, 20_000)])
@pytest.mark.parametrize(("dtype", "missing"), [("f4", "NaN"), ("m8[s]", "NaT")])
def test_a_row_of_nothing_but_nan_warns_at_the_caller(shape, dtype, missing):
    a = np.ones(shape, dtype)
    a[1] = missing
    with pytest.warns(RuntimeWarning, match=f"All-{missing} slice encountered") as caught:
        found = sw.nanmedian(a, 1)
    assert [warning.filename for warning in caught] == [__file__]
    assert_same(found, a[:, 0])
    assert_same(sw.median(a, 1), a[:, 0])


@pytest.mark.parametrize("method", CHOOSING + INTERPOLATING)
def test_every_step_of_every_method(method):
    q = np.arange(121) / 120
    for length in range(1, 13):
        a = np.arange(length) ** 2.0
        assert_same(sw.quantile(a, q, method=method), np.quantile(a, q, method=method))


def test_every_length_of_column():
    rng = np.random.default_rng(0)
    for length in [*range(1, 140), *range(140, 1024, 23), 1024, 1025]:
        a, q = rng.standard_normal((length, 19), "f4"), np.linspace(0, 1, length)
        assert_same(sw.quantile(a, q, 0, method="nearest"), np.sort(a, 0))


def sampled_places(length):
    """Every place that a sample of up to an eighth of the row is drawn from."""
    steps = np.arange(1, length // 8 + 1, dtype="u8") * np.uint64(0x9E3779B97F4A7C15)
    return np.array([step * length >> 64 for step in steps.tolist()])


@pytest.mark.parametrize("planted", ["high", "low", "nan", "wide"])
def test_a_sample_that_misleads(planted):
    rng = np.random.default_rng(1)
    a, places = rng.standard_normal(70_000), sampled_places(70_000)
    wide = rng.standard_normal(len(places)) * 1e6  # the bracket is right, but overflows
    a[places] = {"high": 50, "low": -50, "nan": NAN, "wide": wide}[planted]
    q = [0.5, 0.1]
    assert_same(everywhere(lambda: sw.nanquantile(a, q)), np.nanquantile(a, q))
    assert_partitions(a, everywhere(lambda: sw.argpartition(a, 30_000)), [30_000], False)


@pytest.mark.parametrize(
    "length", [256, 257, 512, 513, 2047, 2048, 16_383, 16_384, 32_768, 150_001]
)
@pytest.mark.parametrize("distinct", [1, 2, 50, 2**31])
def test_lengths_around_each_threshold(length, distinct):
    a = np.random.default_rng(length).integers(0, distinct, length, "i4")
    assert_same(everywhere(lambda: sw.median(a)), np.median(a))
    for count in (3, 12, 13, 300):
        q = np.linspace(0, 1, count)
        assert_same(sw.quantile(a, q), np.quantile(a, q))
    kth = [0, length // 3, -1]
    assert_same(sw.partition(a, kth)[kth], np.sort(a)[kth])


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.quantile([1, 2], 1.5),
        lambda xp: xp.quantile([1, 2], [0.5, NAN]),
        lambda xp: xp.nanquantile([1, 2], -1),
        lambda xp: xp.percentile([1, 2], 101),
        lambda xp: xp.nanpercentile([1, 2], np.float32([-1])),
        lambda xp: xp.quantile([1, 2], [[[0.5]]]),
        lambda xp: xp.quantile([1j, 2], 0.5),
        lambda xp: xp.quantile([True, False], 0.5),
        lambda xp: xp.median([1, 2], 1),
        lambda xp: xp.median([[1, 2]], (0, -2)),
        lambda xp: xp.median(np.zeros(2, "M8[s]")),
        lambda xp: xp.partition([1, 2], 2),
        lambda xp: xp.argpartition([1, 2], [0, -3]),
        lambda xp: xp.partition([1, 2], 1.0),
        lambda xp: xp.partition([1, 2], 2**70),
        lambda xp: xp.partition([1, 2], 0, 1),
    ],
)
def test_errors_are_those_of_numpy(call):
    with pytest.raises((ValueError, TypeError)) as expected:
        call(np)
    with pytest.raises(expected.type) as found:
        call(sw)
    assert str(found.value) == str(expected.value)


def test_other_errors():
    with pytest.raises(ValueError, match="'mean' is not a valid method"):
        sw.quantile([1, 2], 0.5, method="mean")
    with pytest.raises(TypeError, match="Use NumPy"):
        sw.quantile([1, 2], 0.5, method="inverted_cdf", weights=[1, 3])
    with pytest.raises(ValueError, match="Booleans"):
        sw.partition([1, 2], True)
    out = np.full(2, 7, "f4")
    with pytest.raises(TypeError, match="must have dtype float64"):
        sw.median(np.ones((3, 2)), 0, out)
    assert out.tolist() == [7, 7]


@pytest.mark.parametrize("dtype", ["g", "O", "c16", "U3"])
def test_dtypes_without_a_kernel(dtype):
    a = np.array([[5, 1, 4], [2, 9, 3]]).astype(dtype)
    assert sw.partition(a, 1).tolist() == np.sort(a).tolist()
    assert sw.argpartition(a, 1, descending=True).tolist() == [[0, 2, 1], [1, 2, 0]]
    if dtype != "U3":
        assert sw.median(a, 1).tolist() == [4, 3]
    if dtype != "c16":
        assert sw.quantile(a, 0.5, 1, method="lower").tolist() == [a[0, 2], a[1, 2]]


def test_empty_arrays():
    assert sw.median(np.empty((0, 3)), 1).shape == (0,)
    assert sw.quantile([1.0, 2.0], []).shape == (0,)
    assert sw.argpartition(np.empty((0, 3)), 5).shape == (0, 3)


def test_memory_order_is_that_of_numpy():
    a = np.random.default_rng(0).random((4, 5, 6)).transpose(2, 0, 1)
    for call in (
        lambda xp: xp.median(a, 1),
        lambda xp: xp.quantile(a, [0.1, 0.2], 1),
        lambda xp: xp.partition(a, 1),
        lambda xp: xp.argpartition(a, 1),
    ):
        assert call(sw).strides == call(np).strides


def test_the_input_is_never_overwritten():
    a = np.array([3.0, 1.0, 2.0])
    assert sw.median(a, overwrite_input=True) == 2
    assert a.tolist() == [3, 1, 2]
