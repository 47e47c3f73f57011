"""Random trials of searchsorted."""

import math

import numpy as np
import stridewise as sw

from tests import arrays, reference, strings
from tests.arrays import NUMERIC, TIMES, pick
from tests.checks import assert_same
from tests.properties.common import run
from tests.reference import is_float, native


def comparable(a, other):
    """Long double holds every integer, but beside a float NumPy compares in float64 at most."""
    if a.dtype.kind in "mM":
        return native(a)
    return a.astype("f8" if is_float(a.dtype) or is_float(other.dtype) else "g")


def searchsorted(rng, most):
    dtype = pick(rng, NUMERIC + TIMES + [np.dtype("i8"), np.dtype("u8")])
    items = arrays.values(rng, math.prod(arrays.shape(rng, most)), dtype)
    shape = arrays.shape(rng, pick(rng, [most, 40]))
    other = dtype if dtype in TIMES or rng.random() < 0.5 else pick(rng, NUMERIC)
    v = arrays.values(rng, math.prod(shape), other)
    if items.size:
        drawn = rng.choice(items, v.size)
        drawn = drawn if other == dtype else comparable(drawn, v).astype(other)
        v = np.where(rng.random(v.size) < 0.5, drawn, v)
    v = v[reference.argsort(v)] if rng.random() < 0.3 else v
    v, side = arrays.laid_out(rng, v.reshape(shape)), pick(rng, ["left", "right"])

    order = reference.argsort(items)
    expected = comparable(items[order], v).searchsorted(comparable(v, items), side)
    sorter = None
    if rng.random() < 0.3:
        sorter = arrays.laid_out(rng, order.astype(pick(rng, ["i8", "u8", "i4"])))
    a = arrays.laid_out(rng, items[order] if sorter is None else items)
    found = run(rng, lambda: sw.searchsorted(a, v, side, sorter))
    assert type(found) is type(expected)
    assert_same(found, expected)

    unsorted = run(rng, lambda: sw.searchsorted(items, v, side))
    assert ((unsorted >= 0) & (unsorted <= items.size)).all()


def string_search(rng, most):
    length, count = (int(min(most, 3000) ** rng.random()) for _ in range(2))
    both = strings.array(rng, (length + count,))
    ranks, missing = strings.ranks(both)
    ranks[missing] = both.size
    # Leaving out the least or the greatest strings lengthens what the others share.
    chosen = np.flatnonzero(ranks[:length] >= pick(rng, [0, 0, np.median(ranks)]))
    order = chosen[ranks[chosen].argsort()][: pick(rng, [None, None, length // 4])]
    a, v, sorter, side = both[order], both[length:], None, pick(rng, ["left", "right"])
    if rng.random() < 0.3:
        shuffle = rng.permutation(len(a))
        a, sorter = a[shuffle], shuffle.argsort()
    if both.dtype.kind != "T" and rng.random() < 0.6:  # each as narrow as its own strings allow
        a, v = (np.array(x.tolist(), x.dtype.kind) if rng.random() < 0.6 else x for x in (a, v))
    found = run(rng, lambda: sw.searchsorted(a, v, side, sorter))
    assert_same(found, ranks[order].searchsorted(ranks[length:], side))
    assert sw.searchsorted(v, both, side).max() <= count


PROPERTIES = [searchsorted, string_search]
