"""Random trials of unique and rankdata."""

import math

import numpy as np
import stridewise as sw

from tests import arrays, reference, strings
from tests.arrays import FLOATS, NUMERIC, TIMES, pick
from tests.checks import assert_same
from tests.properties.common import run

METHODS = ["average", "min", "max", "dense", "ordinal"]


def codes_of(a):
    """Integers that are ordered and tied as the items are, and where the NaN are."""
    codes, nans = strings.ranks(a) if a.dtype.kind in "SUT" else reference.ranks(a)
    return np.where(nans, a.size, codes), nans


def expected_unique(a, axis=None, equal_nan=True):
    codes, nans = codes_of(a)
    if axis is None:
        keys, has_nan = codes.reshape(1, a.size), nans.ravel()
    else:
        shape = a.shape[axis], math.prod(np.delete(a.shape, axis))
        keys, nans = (np.moveaxis(x, axis, 0).reshape(shape).T for x in (codes, nans))
        has_nan = nans.any(0)
    order = np.lexsort([np.arange(len(has_nan)), *keys[::-1]])
    is_first = np.ones(len(order), bool)
    is_first[1:] = np.diff(keys[:, order]).any(0)
    is_first |= has_nan[order] & (not equal_nan)
    inverse = np.empty_like(order)
    inverse[order] = is_first.cumsum() - 1
    firsts, counts = order[is_first], np.bincount(inverse)
    return a.take(firsts, axis), firsts, inverse.reshape(a.shape if axis is None else -1), counts


def expected_ranks(a, method, axis, nan_policy):
    codes, nans = (x.ravel() if axis is None else x for x in codes_of(a))

    def rank(row):
        ordered = np.sort(row)
        lowest, highest = ordered.searchsorted(row) + 1, ordered.searchsorted(row, "right")
        return {
            "average": (lowest + highest) / 2,
            "min": lowest,
            "max": highest,
            "dense": np.unique(row).searchsorted(row) + 1,
            "ordinal": row.argsort(stable=True).argsort() + 1,
        }[method].astype("f8")

    ranks = np.apply_along_axis(rank, axis or 0, codes) if a.size else codes.astype("f8")
    return np.where(nans if nan_policy == "omit" else nans.any(axis, keepdims=True), np.nan, ranks)


def random_items(rng, shape):
    """Often drawn from a few values or slices, with strays that a sample would miss."""
    if rng.random() < 0.2 and shape:
        return strings.array(rng, shape)
    a = arrays.array(rng, shape, pick(rng, NUMERIC + TIMES + FLOATS))
    if rng.random() < 0.5 or not a.size or not a.ndim:
        return a
    pool = a.reshape(-1) if rng.random() < 0.5 else a
    chosen = rng.integers(0, len(pool) ** rng.random() ** 1.5, len(pool), endpoint=True)
    strays = rng.integers(0, len(pool), pick(rng, [0, 0, 1, 20]))
    chosen[strays] = strays
    return arrays.laid_out(rng, pool[chosen % len(pool)].reshape(shape))


def check_unique(got, expected):
    for part, exact in zip(got if isinstance(got, tuple) else [got], expected, strict=True):
        assert part.dtype == exact.dtype
        assert part.flags.c_contiguous
        if part.dtype.kind in "TO":
            assert repr(part.tolist()) == repr(exact.tolist())
        else:
            assert_same(part, exact)


def unique(rng, most):
    shape = arrays.shape(rng, most)
    if rng.random() < 0.5:
        shape = (int(most ** rng.uniform(0.7, 1)) // 3, *pick(rng, [(), (), (1,), (2,), (3,)]))
    a = random_items(rng, shape)
    axis = pick(rng, [None, None, *range(-a.ndim, a.ndim), 0 if shape else None])
    wanted, equal_nan = list(rng.random(3) < 0.4), rng.random() < 0.7
    values, *others = expected_unique(a, axis, equal_nan)

    def call():
        return sw.unique(a, *wanted, axis, equal_nan=equal_nan)

    def without_values():
        return sw.unique(a, True, *wanted[1:], axis, equal_nan=equal_nan)[1:]

    if a.dtype.kind == "T":
        assert_same(run(rng, without_values)[0], others[0])
    expected = [values, *(part for part, wants in zip(others, wanted, strict=True) if wants)]
    check_unique(call() if a.dtype.kind == "T" else run(rng, call), expected)


def rankdata(rng, most):
    a = random_items(rng, arrays.shape(rng, min(most, 50_000), 1))
    axis = pick(rng, [None, None, int(np.argmax(a.shape)), *range(-1, a.ndim)])
    if axis is not None and a.size > 2000 * a.shape[axis]:
        axis = int(np.argmax(a.shape))
    method, nan_policy = pick(rng, METHODS), pick(rng, ["propagate", "omit", "omit"])
    got = run(rng, lambda: sw.rankdata(a, method, axis=axis, nan_policy=nan_policy))
    assert_same(got, expected_ranks(a, method, axis, nan_policy))


PROPERTIES = [unique, rankdata]
