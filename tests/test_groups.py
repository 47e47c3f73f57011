"""unique and rankdata: the edges of each table, other dtypes, errors, and SciPy's answers."""

import itertools
import threading

import numpy as np
import pytest
import stridewise as sw
from numpy.dtypes import StringDType

from tests import arrays
from tests.checks import assert_same, everywhere, settings
from tests.process import on_linux, run, unless_sanitized
from tests.properties.groups import METHODS, check_unique, expected_ranks, expected_unique
from tests.test_memory import MIB, STATUS

NAN = np.nan
# Enough for every table, and for the sort by buckets.
COUNT = 33_000


def with_stray(a, value):
    """No sample includes the last item."""
    a[-1] = value
    return a


def tabled_inputs():
    rng = np.random.default_rng(0)
    small, wide = rng.integers(0, 300, COUNT), arrays.raw(rng, 300, np.dtype("i8"))
    nans = np.uint64([0x7FF8 << 48, 0xFFF8 << 48, (0x7FF8 << 48) + 1]).view("f8")
    return {
        "two labels": small % 2,
        "a late label": with_stray((small % 3).astype("u1"), 200),
        "sixteen labels": (small % 16).astype("f2"),
        "too many labels": (small % 17).astype("i4"),
        "any true byte": (small % 4).astype("u1")[::-1].view(bool),
        "a stray beyond the window": with_stray(small.copy(), -(10**9)),
        "a stray between two steps": with_stray(small * 4, 5),
        "the least keys": small + np.iinfo("i8").min,
        "the greatest keys": (np.uint64(2**64 - 1) - small.astype("u8")),
        "a time that is missing": with_stray(small.astype("M8[s]"), "NaT"),
        "whole floats": small.astype("f4") + 512,
        "zeros and NaN with other bits": np.concatenate([[-0.0, 0, 1], nans])[small % 6],
        "scattered keys": wide[small],
        "keys that fill the hash table": np.where(small < 200, 7, rng.integers(0, 2**60, COUNT)),
        "keys that overflow its slots": np.where(small < 270, 7, rng.integers(0, 2**60, COUNT)),
        "one huge group among others": np.where(small < 100, 0, rng.standard_normal(COUNT)),
        "near ties": 1 + rng.integers(0, 2**40, COUNT) * 2.0**-52,
        "a few exact ties": rng.standard_normal(COUNT * 10)[rng.integers(0, COUNT * 10, COUNT)],
    }


@pytest.mark.parametrize(("name", "a"), tabled_inputs().items(), ids=tabled_inputs())
def test_every_way_of_grouping(name, a):
    values, firsts, inverse, counts = expected_unique(a)
    with settings(threads=3):
        check_unique(sw.unique(a), [values])
        check_unique(sw.unique(a, return_counts=True), [values, counts])
        check_unique(sw.unique(a, True, True), [values, firsts, inverse])
    check_unique(sw.unique(a, True, True, True), [values, firsts, inverse, counts])
    ranks = everywhere(lambda: sw.rankdata(a, nan_policy="omit"))
    assert_same(ranks, expected_ranks(a, "average", None, "omit"))


def test_records_with_one_fingerprint_stay_apart():
    """A first word that equals the hash's own constant makes it forget the second."""
    rows = np.full((COUNT, 2), 0x243F6A8885A308D3)
    rows[:, 1] = np.arange(COUNT) % 5
    check_unique(sw.unique(rows, True, True, True, 0), expected_unique(rows, 0))


@pytest.mark.parametrize("dtype", ["S1", "S3", "S8", "S9", "S17", "S40", "U30", StringDType()])
def test_strings_that_differ_in_any_one_place(dtype):
    length = 70 if dtype == StringDType() else int(dtype[1:])
    words = ["", *("a" * i + "b" + "a" * (length - i - 1) for i in range(length))]
    a = np.array(words * 20, dtype)
    check_unique(sw.unique(a, True, True, True), expected_unique(a))


def test_rows_are_ordered_by_value_and_not_by_bytes():
    assert sw.unique(np.uint16([[256, 0], [1, 0], [256, 0]]), axis=0).tolist() == [[1, 0], [256, 0]]


def test_equal_nan_holds_along_an_axis():
    a = [[NAN, 1], [0, 2], [NAN, 1], [0, 2]]
    assert sw.unique(a, return_counts=True, axis=0)[1].tolist() == [2, 2]
    assert sw.unique(a, False, True, axis=0, equal_nan=False)[1].tolist() == [1, 0, 2, 0]


@pytest.mark.parametrize("dtype", ["c8", ">c16", "G", "g", "O", "i2,f4", "V3", "S0"])
@pytest.mark.parametrize("shape", [(0,), (3000,), (200, 2), (3, 0)])
def test_other_dtypes_give_numpys_answer(dtype, shape):
    numbers = np.random.default_rng(0).integers(0, 4, (2, *shape))
    a = np.ndarray(shape, dtype)
    if a.dtype.names:
        a["f0"], a["f1"] = numbers
    elif a.dtype.kind == "V":
        a.view("u1")[:] = np.repeat(numbers[0] * 80, 3, -1)
    elif a.itemsize:
        a[...] = numbers[0] - 1j * numbers[1] if a.dtype.kind == "c" else numbers[0]
    for axis in [None] if dtype in ("O", "S0") else [None, 0, -1]:
        ours, numpys = (xp.unique(a, True, True, True, axis) for xp in (sw, np))
        assert [part.tolist() for part in ours] == [part.tolist() for part in numpys]
    assert_same(sw.rankdata(a, "dense"), np.unique(a.ravel(), return_inverse=True)[1] + 1.0)


@pytest.mark.parametrize(
    "a",
    [
        np.array([complex(1, NAN), 5, complex(NAN, 1), 2]),
        np.array([NAN, 5, NAN, 2], "g"),
        np.array([NAN, 5, NAN, 2], object),
        np.array(["NaT", 5, "NaT", 2], "m8[s]"),
        np.array([NAN, "b", NAN, ""], StringDType(na_object=NAN)),
    ],
    ids=lambda a: a.dtype.char,
)
def test_every_kind_of_nan(a):
    assert sw.unique(a, True)[1].tolist() == [3, 1, 0]
    found = sw.unique(a, True, True, True, equal_nan=False)[1:]
    assert [part.tolist() for part in found] == [[3, 1, 0, 2], [2, 1, 3, 0], [1, 1, 1, 1]]
    assert_same(sw.rankdata(a, nan_policy="omit"), [NAN, 2, NAN, 1])
    assert np.isnan(sw.rankdata(a)).all()
    with pytest.raises(ValueError, match="contains nan"):
        sw.rankdata(a, nan_policy="raise")
    assert sw.rankdata(a[1::2], nan_policy="raise").tolist() == [2, 1]


def test_complex_nans_that_differ_are_in_numpys_order():
    a = [complex(NAN, 1), complex(1, NAN), 1j]
    assert sw.unique(a, return_inverse=True, equal_nan=False)[1].tolist() == [2, 1, 0]


def test_ranks_that_skip_nan():
    assert_same(sw.rankdata([[5, NAN], [2, 5]], nan_policy="omit"), [2.5, NAN, 1, 2.5])


@pytest.mark.parametrize("method", METHODS)
def test_ranks_are_scipys(method):
    stats, rng = pytest.importorskip("scipy.stats"), np.random.default_rng(0)
    for shape, nan_policy in itertools.product([(40, 7), (3, 1500)], ["propagate", "omit"]):
        a = rng.integers(0, shape[1], shape).astype("f8")
        a[0, ::5] = NAN
        for axis in (None, 0, 1):
            ours, scipys = (
                f(a, method, axis=axis, nan_policy=nan_policy)
                for f in (sw.rankdata, stats.rankdata)
            )
            assert_same(ours, scipys.astype("f8"))


def test_bad_arguments():
    with pytest.raises(ValueError, match='unknown method "mean"'):
        sw.rankdata([1], "mean")
    with pytest.raises(ValueError, match="nan_policy must be one of"):
        sw.rankdata([1], nan_policy="skip")
    for function in (sw.unique, sw.rankdata):
        with pytest.raises(np.exceptions.AxisError):
            function([1], axis=1)
        with pytest.raises(TypeError, match="mask"):
            function(np.ma.array([1, 2], mask=[0, 1]))
        with pytest.raises(ValueError, match="Cannot compare null"):
            function(np.array([None, ""] * 300, StringDType(na_object=None)))


def test_items_that_change_meanwhile_stay_in_bounds():
    a, done = np.arange(COUNT) % 100, threading.Event()

    def meddle():
        for step in itertools.cycle([0, 1, 3, 10**12]):
            a[::7] = np.arange(len(a[::7])) * step
            if done.is_set():
                return

    meddler = threading.Thread(target=meddle)
    meddler.start()
    try:
        for _ in range(20):
            values, firsts, inverse = sw.unique(a, True, True)
            assert 0 <= inverse.min() <= inverse.max() < len(values) and firsts.max() < COUNT
            assert sw.rankdata(a).shape == a.shape
    finally:
        done.set()
        meddler.join()


@on_linux
@unless_sanitized
@pytest.mark.parametrize(
    ("keys", "call"),
    [("2**50", "rankdata(a), "), ("2**50", "unique(a, 1, 1, 1)"), ("2**21", "unique(a, 1, 1, 1)")],
)
def test_scratch_is_at_most_16_bytes_an_item(keys, call):
    code = f"""
        a = np.random.randint(0, {keys}, 2 << 20)
        before = status("VmRSS")
        results = sw.{call}
        print(status("VmHWM") - before - sum(part.nbytes for part in results))
    """
    assert int(run(code, STATUS, OMP_NUM_THREADS="2")) < (2 * 16 + 4) * MIB


@pytest.mark.large
def test_beyond_32_bits():
    a = np.zeros(2**32 + 8, "u1")
    a[-1] = 9
    for labels in (1, 200):
        a[: 2**30].reshape(-1, 256)[:, :labels] = np.arange(10, 10 + labels)
        _, firsts, counts = sw.unique(a, return_index=True, return_counts=True)
        assert (firsts.max(), counts.sum()) == (2**32 + 7, a.size)
