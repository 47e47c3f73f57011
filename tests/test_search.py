"""searchsorted: exact comparisons, errors, and the edges of the tree."""

import bisect

import numpy as np
import pytest
import stridewise as sw

from tests import arrays
from tests.checks import ISAS, assert_same, everywhere, settings

SIDES = {"left": bisect.bisect_left, "right": bisect.bisect_right}
BIG = [0, 1, 2**53, 2**53 + 1, 2**60 + 1, 2**63 - 1, 2**63, 2**64 - 1, 2**64, 10**400]
BIG += [-number for number in BIG]


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    "a",
    [
        np.uint64([0, 2**60, 2**60 + 1, 2**60 + 2, 2**63, 2**64 - 1]),
        np.int64([-(2**63), -1, 2**53, 2**53 + 1, 2**63 - 1]),
        np.int8([-128, 0, 127]),
        np.array([False, True]),
        np.array([-np.inf, -1e308, -(2.0**53), 2.0**53, 2.0**53 + 2, 2.0**64, np.inf]),
        np.float32([-(2.0**60), 2.0**60, 2.0**63]),
    ],
    ids=lambda a: a.dtype.name,
)
def test_python_ints_and_both_64_bit_types_compare_exactly(a, side):
    def expected(numbers):
        return [SIDES[side](a.tolist(), number) for number in numbers]

    assert [sw.searchsorted(a, number, side) for number in BIG] == expected(BIG)
    for numbers in (BIG, [-1, 2**63 + 1], [2**53 + 1, 0]):
        assert sw.searchsorted(a, numbers, side).tolist() == expected(numbers)
    for info in map(np.iinfo, ["i8", "u8"] if a.dtype.kind != "f" else []):
        numbers = [number for number in BIG if info.min <= number <= info.max] * 30
        assert sw.searchsorted(a, np.array(numbers, info.dtype), side).tolist() == expected(numbers)


@pytest.mark.parametrize("dtype", ["i4", "i8"])
def test_every_shape_of_tree(dtype):
    top = np.iinfo(dtype).max
    for length in [*range(70), *(2**bits + step for bits in range(7, 17) for step in (-1, 0, 1))]:
        a = top - np.arange(length, dtype=dtype)[::-1] // 2
        v = np.resize(np.append(a, a.dtype.type(top - length)), max(300, length + 1))
        for side in SIDES:
            assert_same(sw.searchsorted(a, v, side), a.searchsorted(v, side))
            for needle in v[:: 1 + length // 20][:25]:
                assert sw.searchsorted(a, needle, side) == a.searchsorted(needle, side)


@pytest.mark.parametrize("copies", [1, 500])
def test_zeros_tie_and_nan_goes_last(copies):
    a, v = [-np.inf, 0.0, -0.0, np.inf, np.nan, -np.nan], [-0.0, 0.0, np.inf, -np.nan] * copies
    assert everywhere(lambda: sw.searchsorted(a, v)).tolist() == [1, 1, 3, 4] * copies
    assert everywhere(lambda: sw.searchsorted(a, v, "right")).tolist() == [3, 3, 4, 6] * copies


@pytest.mark.parametrize(
    ("a", "v"),
    [
        (np.array([0, 1, 2, "NaT"], "m8[s]"), np.array([999, 1000, 1001, "NaT"], "m8[ms]")),
        (np.array(["2001", "2003"], "M8[Y]"), np.datetime64("2001-02-03")),
        (np.array([1, 3], "m8[s]"), 2),
        (np.float32([0.1]), 0.1),
        (np.array([1, 2 + 1j]), 2),
        (np.array([1, 3], "g"), [2, 4]),
        (np.array([1, 3], object), [2, 4]),
        (np.array([1, 3]), np.array([2.5, 4], object)),
        (np.array([(1, 2), (1, 4)], "i4,i4"), np.array([(1, 3)], "i4,i4")),
        (np.array(["a", "c"]), 3),
        (np.array([b"a", b"c"]), ["b", "c"]),
        (np.array(["a", "c"], "T"), [["b"], ["c"]]),
        (np.array(["a", "c"], ">U1"), "c"),
        (np.array(["", "c"]), ""),
        ([], [1, 2]),
        ([1, 2], np.empty((0, 3))),
    ],
)
def test_other_pairs_of_dtypes_are_as_in_numpy(a, v):
    for side in SIDES:
        assert_same(sw.searchsorted(a, v, side), np.searchsorted(a, v, side))


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.searchsorted([[1]], 1),
        lambda xp: xp.searchsorted(1, 1),
        lambda xp: xp.searchsorted([1], 1, "middle"),
        lambda xp: xp.searchsorted([1], 1, 3),
        lambda xp: xp.searchsorted([1], 1, sorter=[1]),
        lambda xp: xp.searchsorted([1, 2], [1] * 999, sorter=[-1, 0]),
        lambda xp: xp.searchsorted(["a", "b"], ["a"] * 999, sorter=[2, 0]),
        lambda xp: xp.searchsorted([1], 1, sorter=[0.0]),
        lambda xp: xp.searchsorted([1], 1, sorter=[0, 0]),
        lambda xp: xp.searchsorted([1], 1, sorter=[[0]]),
    ],
)
def test_errors_are_those_of_numpy(call):
    with pytest.raises((ValueError, TypeError)) as expected:
        call(np)
    with pytest.raises(expected.type) as found:
        call(sw)
    assert str(found.value) == str(expected.value)


def test_swapped_characters_beside_variable_strings():
    assert sw.searchsorted(np.array(["a", "c"], ">U1"), np.array("c", "T")) == 1


def test_a_null_that_has_no_order():
    a = np.array(["a", None], np.dtypes.StringDType(na_object=None))
    with pytest.raises(ValueError, match="Cannot compare null"):
        sw.searchsorted(a, np.array(["b"], a.dtype))


def test_one_needle_reads_almost_nothing():
    a = np.broadcast_to(np.int8(5), 2**50)
    assert sw.searchsorted(a, [4.5, 5.5]).tolist() == [0, 2**50]


@pytest.mark.parametrize("distribution", ["normal", "bits", "special", "few", "outliers", "pairs"])
@pytest.mark.parametrize(("dtype", "length"), [("i8", 13_000), ("f8", 20_000), ("f4", 210_000)])
def test_enough_needles_for_a_shortcut(dtype, length, distribution):
    rng = np.random.default_rng(length)
    items = arrays.values(rng, 2 * length, np.dtype(dtype), distribution)
    a, distinct = np.sort(items[:length]), items[length // 2 : length // 2 + 4500 * 2]
    distinct = np.concatenate([distinct, items[-999:], arrays.specials(a.dtype)])
    v, side = np.tile(distinct, 18), arrays.pick(rng, list(SIDES))
    with settings(arrays.pick(rng, ISAS), 3):
        assert_same(sw.searchsorted(a, v, side), np.tile(a.searchsorted(distinct, side), 18))
        assert sw.searchsorted(items, v, side).max() <= len(items)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">i2", "f2"])
def test_many_needles_of_a_narrow_dtype(dtype):
    rng = np.random.default_rng(0)
    a, v = np.sort(rng.standard_normal(99) * 50), arrays.raw(rng, 1024, np.dtype(dtype))
    stack = np.broadcast_to(v, (1024 if v.itemsize == 2 else 4, 1024))
    with np.errstate(invalid="ignore"):
        expected = np.broadcast_to(a.searchsorted(v, "right"), stack.shape)
    assert_same(sw.searchsorted(a, stack, "right"), expected)


def test_enough_strings_for_a_shortcut():
    rng = np.random.default_rng(0)
    v = rng.integers(0, 10**9, 4000).astype("S9")
    a = sw.sort(np.append(v[:99], rng.integers(0, 256, (20_000, 7), "u1").view("S7")))
    v = np.append(v, a[::9])
    for side in SIDES:
        assert_same(sw.searchsorted(a, np.tile(v, 8), side), np.tile(a.searchsorted(v, side), 8))


def test_dates_are_not_searched_for_durations():
    with pytest.raises(TypeError):
        sw.searchsorted(np.array([1, 2], "M8[D]"), np.array([1], "m8[D]"))
