"""The sorts of the dtypes that have no kernel."""

import math

import numpy as np
import pytest
import stridewise as sw
from stridewise import _numpy_sorts

NAN = math.nan
PARTS = [-1.0, -0.0, 0.0, 2.0, math.inf, NAN]


def plain_key(item, descending, nans_first):
    """NumPy's classes of NaN, then the parts that are numbers."""
    is_record = isinstance(item, np.void)
    parts = item.tolist() if is_record else (item.real, item.imag)
    sign = -1 if descending else 1
    if is_record:
        return tuple((sign * (p != p), sign * p if p == p else 0) for p in parts)
    nans = [bool(part != part) for part in parts]
    return any(nans) != nans_first, *nans, *(sign * p if p == p else 0 for p in parts)


def items(rng, shape, dtype):
    real, imag = rng.choice(PARTS, (2, *shape))
    a = np.zeros(shape, dtype)
    if a.dtype.names:
        a["f0"], a["f1"] = real, imag
    elif a.dtype.kind == "c":
        a.real, a.imag = real, imag
    else:
        a[...] = real
    if a.dtype.char in "gG":
        a.real[real == 2] += rng.integers(3, size=shape)[real == 2] * 2 * np.finfo("g").eps
    return a


@pytest.mark.parametrize("dtype", ["F", ">c16", "G", "g", "O", "f4,f8"])
@pytest.mark.parametrize("shape", [(2, 9, 3), (2, 30, 3), (2, 400, 1), (2, 0, 2)])
@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("nans", ["last", "first"])
def test_against_pythons_sort(dtype, shape, descending, nans):
    a = items(np.random.default_rng(0), shape, dtype)
    order, nans_first = {"descending": descending, "nans": nans}, nans == "first"
    expected, ranks = np.zeros(shape, int), np.zeros(shape, int)
    for i, j in np.ndindex(shape[0], shape[2]):
        keys = [plain_key(item, descending, nans_first) for item in a[i, :, j]]
        expected[i, :, j] = sorted(range(shape[1]), key=keys.__getitem__)
        distinct = sorted(set(keys))
        ranks[i, :, j] = [distinct.index(key) for key in keys]
    values = np.take_along_axis(a, expected, 1)
    assert np.array_equal(sw.argsort(a, 1, **order), expected)
    assert str(sw.sort(a, 1, **order).tolist()) == str(values.tolist())
    assert np.array_equal(_numpy_sorts.dense_ranks(a, 1, descending, nans_first), ranks)
    k = shape[1] // 3
    first, none = _numpy_sorts.sort(a, 1, k, descending, nans_first, wants_indices=False)
    assert (str(first.tolist()), none) == (str(values[:, :k].tolist()), None)


def test_complex_nans_are_in_numpys_order():
    a = np.array([complex(NAN, NAN), complex(NAN, 2), complex(3, NAN), complex(NAN, 1), 5, 1j])
    assert sw.argsort(a).tolist() == a.argsort(stable=True).tolist() == [5, 4, 2, 3, 1, 0]
    assert sw.argsort(a, nans="first").tolist() == [2, 3, 1, 0, 5, 4]
    assert sw.argsort(a, descending=True).tolist() == [4, 5, 2, 1, 3, 0]


def test_objects_that_only_define_less_than():
    class Length:
        def __init__(self, size):
            self.size = size

        def __lt__(self, other):
            return self.size < other.size

    a = np.array([Length(size) for size in (2, 1, 2)])
    assert sw.sort(a, descending=True).tolist() == [a[0], a[2], a[1]]
    assert _numpy_sorts.dense_ranks(a, 0, False, False).tolist() == [1, 0, 1]
