"""Random trials of the sorts."""

import numpy as np
import stridewise as sw

from tests import arrays, reference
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


PROPERTIES = [argsort, sort, top_k]
