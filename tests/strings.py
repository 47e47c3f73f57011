"""Random arrays of strings, and their order as Python sees it."""

import math

import numpy as np
from numpy.dtypes import StringDType

from tests import arrays
from tests.arrays import pick

ALPHABETS = [
    "ab",
    "\0a",
    "abcdefghijklmnopqrstuvwxyz",
    "\0\1\x7f\x80\xff",
    "aÿĀ\uffff",
    "z\U0010ffffé中",
]


def words(rng, count, alphabet):
    """Each word starts with some of an earlier one, so prefixes of every length are shared."""
    found = [pick(rng, alphabet) * pick(rng, [0, 0, 7, 8, 64, 150])]
    for _ in range(count):
        stem = pick(rng, found)
        stem = (
            stem if rng.random() < 0.3 else stem[: max(len(found[0]), rng.integers(len(stem) + 1))]
        )
        found.append(stem + "".join(pick(rng, alphabet) for _ in range(rng.integers(9))))
    return found


def array(rng, shape):
    kind = pick(rng, "SUT")
    pool = words(
        rng, pick(rng, [1, 5, 40, 300]), pick(rng, ALPHABETS[: 4 if kind == "S" else None])
    )
    chosen = rng.integers(0, len(pool), math.prod(shape)).reshape(shape)
    if kind == "T":
        missing = pick(rng, [None, np.nan, "m"])
        dtype = StringDType() if missing is None else StringDType(na_object=missing)
        pool[-1] = missing or pool[-1]
        a = np.array(pool, dtype)[chosen.T.copy()].T
        return a if rng.random() < 0.5 else a.copy()
    pool = np.array([word.encode("latin1") for word in pool] if kind == "S" else pool)
    dtype = np.dtype(
        f"{pick(rng, '<<<>')}{kind}{max(1, *map(len, pool)) + pick(rng, [0, 0, 1, 70])}"
    )
    a = arrays.empty(rng, shape, dtype)
    a[...] = pool[chosen]
    return a


def ranks(a):
    """Equal strings get equal ranks. Also tells which are missing."""
    items = a.ravel().tolist()
    rank_of = {item: rank for rank, item in enumerate(sorted({x for x in items if x == x}))}
    found = np.array([rank_of.get(item, -1) for item in items], "i8").reshape(a.shape)
    return found, found < 0
