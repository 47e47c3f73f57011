"""Random trials of partitions, medians and quantiles."""

import math
import warnings

import numpy as np
import stridewise as sw

from tests import arrays, reference
from tests.arrays import FLOATS, NUMERIC, TIMES, pick
from tests.checks import assert_same
from tests.properties.common import check_with_out, run
from tests.reference import is_float, native

CHOOSING = ["inverted_cdf", "lower", "higher", "nearest"]
if np.lib.NumpyVersion(np.__version__) >= "2.0.1":  # before that it chose the odd item of two
    CHOOSING.append("closest_observation")
INTERPOLATING = [
    *("averaged_inverted_cdf", "interpolated_inverted_cdf", "hazen", "weibull", "linear"),
    *("median_unbiased", "normal_unbiased", "midpoint"),
]
# Earlier versions differ in the dtype for a single `q` or a row of NaN, in the sign of a zero,
# and in when they round a float16 `q`.
NUMPY_IS_RECENT = np.lib.NumpyVersion(np.__version__) >= "2.6.0.dev0"


def assert_partitions(a, indices, kth, descending):
    """Along the last axis, the ranks before each `kth` are the same as in a sort."""
    assert (np.sort(indices) == np.arange(a.shape[-1])).all()
    order = reference.argsort(a, -1, descending, "last")
    ordered = reference.take(a, order, -1)
    both_nan = (ordered[..., 1:] != ordered[..., 1:]) & (ordered[..., :-1] != ordered[..., :-1])
    dense = np.zeros(a.shape, int)
    dense[..., 1:] = ((ordered[..., 1:] != ordered[..., :-1]) & ~both_nan).cumsum(-1)
    ranks = np.empty_like(dense)
    np.put_along_axis(ranks, order, dense, -1)
    found = np.take_along_axis(ranks, indices, -1)
    for k in np.ravel(kth) % a.shape[-1]:
        assert (found[..., : k + 1] <= dense[..., k, None]).all()
        assert (found[..., k:] >= dense[..., k, None]).all()


def partition(rng, most):
    a = arrays.array(rng, arrays.shape(rng, most, 1), pick(rng, NUMERIC + TIMES + FLOATS))
    axis = pick(rng, [None, int(np.argmax(a.shape)), int(np.argmax(a.shape)), *range(a.ndim)])
    length = a.size if axis is None else a.shape[axis]
    places = [0, -1, length // 2, length // 100, *rng.integers(-length, max(length, 1), 8).tolist()]
    kth = pick(rng, places) if rng.random() < 0.6 else rng.choice(places, pick(rng, [2, 3, 12]))
    descending = rng.random() < 0.3
    indices = run(rng, lambda: sw.argpartition(a, kth, axis, descending=descending))
    values = run(rng, lambda: sw.partition(a, kth, axis, descending=descending))
    assert_same(values, reference.take(a, indices, axis))
    if a.size:
        rows = a.ravel() if axis is None else np.moveaxis(a, axis, -1)
        assert_partitions(rows, np.moveaxis(indices, axis or 0, -1), kth, descending)


def numpy_is_right_on(rng, shape, dtype):
    """Items on which NumPy neither overflows nor meets an infinity, with one kind of zero."""
    items = arrays.values(rng, math.prod(shape), dtype).reshape(shape)
    missing = rng.random(shape) < pick(rng, [0, 0, 0.001, 0.05, 0.9])
    if is_float(dtype):
        items = np.where(abs(items) < 30_000 ** (dtype.itemsize / 2), items, dtype.type(1))
        items[items == 0] = 0
        if dtype.kind == "f":  # among bfloat16, NumPy has other rules for these two
            items[items == 0] = pick(rng, [0.0, -0.0 if NUMPY_IS_RECENT else 0.0])
            items[missing] = pick(rng, [np.nan, -np.nan])
    elif dtype.kind in "mM":
        items = np.where(missing, -(2**63), items.view("i8") >> 2).view(dtype)
    elif dtype.kind == "i":
        items = np.asarray(items >> 1)
    return arrays.laid_out(rng, items)


def reduction(rng, most, dtypes, skips_nans):
    shape = [max(size, 1) for size in arrays.shape(rng, most)]
    longest = int(np.argmax(shape)) if shape else None
    some = tuple(axis for axis in rng.permutation(len(shape)).tolist() if rng.random() < 0.6)
    axis = pick(rng, [None, some, longest, *range(-len(shape), 0)])
    if skips_nans and axis is not None:  # NumPy takes a call for each row
        for kept in set(range(len(shape))) - set(np.arange(len(shape))[np.ravel(axis).astype(int)]):
            shape[kept] = min(shape[kept], 40 if kept == len(shape) - 1 else 2)
    a = numpy_is_right_on(rng, tuple(shape), pick(rng, dtypes))
    return a, {"axis": axis, "keepdims": rng.random() < 0.3}


def check_against_numpy(rng, name, a, *q, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-Na")
        expected = getattr(np, name)(native(a), *q, **options)
        ours = getattr(sw, name)
        if q and np.size(expected) == 1 and np.isnan(expected):
            # NumPy returns the NaN that it found, whatever dtype a number would have had.
            some = getattr(np, name)(np.ones(1, a.dtype), *q, method=options["method"])
            expected = expected.astype(some.dtype)
        assert type(ours(a, *q, **options)) is type(expected)
        check_with_out(
            rng, lambda a, out: ours(a, *q, out=out, **options), a, np.asarray(expected), True
        )


def median(rng, most):
    skips_nans = rng.random() < 0.4
    a, options = reduction(rng, most, [*NUMERIC, *FLOATS, TIMES[1]], skips_nans)
    if skips_nans and a.dtype.kind in "mV":  # along a short axis, NumPy takes these as float64
        options["axis"] = None
    check_against_numpy(rng, "nanmedian" if skips_nans else "median", a, **options)


def random_q(rng, whole, skips_nans):
    def one():
        return whole * pick(rng, [0.0, 1.0, 0.5, 0.25, 0.1, 0.99, rng.random(), rng.random() ** 9])

    several = np.array([one() for _ in range(pick(rng, [1, 2, 5, 30]))])
    options = [several, several.tolist()]
    if not skips_nans:  # there NumPy mixes up the axes
        options.append(np.array([several, several[::-1]]))
    if NUMPY_IS_RECENT:
        options += [one(), one(), np.float64(one()), 0, whole, np.array([whole, 0])]
        options += [several.astype("f4"), np.float32(one()), several.astype("f2")]
    return pick(rng, options)


def quantile(rng, most):
    name = pick(rng, ["quantile", "percentile", "nanquantile", "nanpercentile"])
    method = pick(rng, CHOOSING + INTERPOLATING + ["linear"] * 3)
    dtypes = NUMERIC[method not in CHOOSING :] + FLOATS + TIMES * NUMPY_IS_RECENT
    a, options = reduction(rng, most, dtypes, name.startswith("nan"))
    q = random_q(rng, 100 if name.endswith("percentile") else 1, name.startswith("nan"))
    if name.startswith("nan") and not (NUMPY_IS_RECENT and np.ndim(q)):
        # A row of NaN would choose the dtype of NumPy's whole result.
        a[(a != a).all(options["axis"], keepdims=True) & (a != a)] = np.ones(1, a.dtype)
    check_against_numpy(rng, name, a, q, method=method, **options)


PROPERTIES = [partition, median, quantile]
