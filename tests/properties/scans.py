"""Random trials of cumsum."""

import numpy as np
import stridewise as sw

from tests import arrays
from tests.arrays import FLOATS, INTEGERS, pick
from tests.properties.common import check_sum, run, summands
from tests.reference import is_float


def some_axis(rng, shape):
    return pick(rng, [None, *range(len(shape)), *range(-len(shape), 0)])


def cumsum(rng, most):
    x = summands(rng, arrays.shape(rng, most))
    axis = some_axis(rng, x.shape)
    dtype = None
    if rng.random() < 0.25:
        dtype = np.dtype("f8") if is_float(x.dtype) else pick(rng, [*INTEGERS, np.dtype("f8")])
    default = x.dtype.newbyteorder("=") if is_float(x.dtype) else np.zeros(1, x.dtype).sum().dtype
    adds_in = default if dtype is None else dtype
    shape = (x.size,) if axis is None else x.shape
    out = arrays.empty(rng, shape, adds_in) if rng.random() < 0.3 else None
    got = run(rng, lambda: sw.cumsum(x, axis, dtype, out), any_nan=True)
    assert out is None or got is out
    terms = x.astype("f8") if dtype == "f8" else x
    check_sum(got, terms, lambda a: np.cumsum(a, axis), adds_in)


def cumsum_never_falls(rng, most):
    """Mostly tiny items, whose sums round now up and now down."""
    shape = arrays.shape(rng, most, 1)
    x = rng.random(shape) ** pick(rng, [1, 40, 400]) * (rng.random(shape) < pick(rng, [1, 0.3]))
    axis = int(rng.integers(len(shape)))
    given = arrays.laid_out(rng, x.astype(pick(rng, FLOATS)))
    sums = np.moveaxis(run(rng, lambda: sw.cumsum(given, axis)), axis, 0)
    assert (sums[1:] >= sums[:-1]).all()


PROPERTIES = [cumsum, cumsum_never_falls]
