"""Random trials of the sorts."""

import numpy as np
import stridewise as sw

from tests import arrays, reference, strings
from tests.arrays import FLOATS, NUMERIC, TIMES, pick
from tests.checks import assert_same
from tests.properties.common import check_with_out, run


def sorting(rng, most):
    a = arrays.array(rng, arrays.shape(rng, most, 1), pick(rng, NUMERIC + TIMES + FLOATS))
    axis = pick(rng, [None, -1, -1, int(np.argmax(a.shape)), *range(a.ndim)])
    order = {"descending": rng.random() < 0.5, "nans": pick(rng, ["last", "first"])}
    return a, axis, order, reference.argsort(a, axis, **order)


def argsort(rng, most):
    a, axis, order, indices = sorting(rng, most)
    dtype = pick(rng, ["i8", "i8", "i4"])

    def call(a, out):
        return sw.argsort(a, axis, **order, index_dtype=dtype, out=out)

    check_with_out(rng, call, a, indices.astype(dtype))


def sort(rng, most):
    a, axis, order, indices = sorting(rng, most)
    expected = reference.take(a, indices, axis)
    check_with_out(rng, lambda a, out: sw.sort(a, axis, **order, out=out), a, expected)
    both = sw.sort_with_indices(a, axis, **order)
    assert_same(both.values, expected)
    assert_same(both.indices, indices)


def top_k(rng, most):
    a, axis, order, indices = sorting(rng, most)
    k = int((indices.shape[axis or 0] + 1.9) ** rng.random() ** 1.5) - 1
    indices = indices.take(range(k), axis or 0)
    mode = "largest" if order["descending"] else "smallest"
    found = run(rng, lambda: sw.top_k(a, k, axis=axis, mode=mode, nans=order["nans"]))
    assert_same(found.indices, indices)
    assert_same(found.values, reference.take(a, indices, axis))


def random_key(rng, shape):
    if rng.random() < 0.35:
        return strings.array(rng, shape)
    distribution = pick(rng, [None, "few", "few", "zipf", "special", "constant"])
    return arrays.array(rng, shape, pick(rng, NUMERIC + TIMES + FLOATS), distribution)


def ranked(key, descending, nans):
    """Integers that ascend in the order asked for."""
    ranks, missing = strings.ranks(key) if key.dtype.kind in "SUT" else reference.ranks(key)
    ranks = -ranks if descending else ranks
    return np.where(missing, key.size if nans == "last" else -key.size, ranks)


def lexsort(rng, most):
    shape, count = arrays.shape(rng, min(most, 20_000), 1), pick(rng, [1, 2, 2, 3, 6])
    axis = pick(rng, [-1, int(np.argmax(shape)), *range(len(shape))])
    keys = [random_key(rng, shape) for _ in range(count)]
    descending = [rng.random() < 0.4 for _ in keys]
    nans = [pick(rng, ["last", "first"]) for _ in keys]
    expected = np.lexsort(list(map(ranked, keys, descending, nans)), axis)
    dtype = pick(rng, ["i8", "i8", "i4"])
    got = run(
        rng, lambda: sw.lexsort(keys, axis, descending=descending, nans=nans, index_dtype=dtype)
    )
    assert_same(got, expected.astype(dtype))


def string_sorts(rng, most):
    a = strings.array(rng, arrays.shape(rng, min(most, 20_000), 1))
    axis = pick(rng, [-1, int(np.argmax(a.shape)), *range(a.ndim)])
    descending, nans = rng.random() < 0.5, pick(rng, ["last", "first"])
    indices = ranked(a, descending, nans).argsort(axis, stable=True)
    assert_same(run(rng, lambda: sw.argsort(a, axis, descending=descending, nans=nans)), indices)
    values = sw.sort(a, axis, descending=descending, nans=nans)
    assert values.dtype == a.dtype
    assert repr(values.tolist()) == repr(np.take_along_axis(a, indices, axis).tolist())
    k, mode = rng.integers(a.shape[axis] + 1), "largest" if descending else "smallest"
    found = run(rng, lambda: sw.top_k(a, k, axis=axis, mode=mode, nans=nans).indices)
    assert_same(found, indices.take(range(k), axis))


PROPERTIES = [argsort, sort, top_k, lexsort, string_sorts]
