"""What the trials of several families share."""

import math

import numpy as np

from tests import arrays
from tests.arrays import FLOATS, NUMERIC, OPAQUE, TIMES, pick
from tests.checks import assert_same, assert_within, epsilon, everywhere, sum_bound
from tests.reference import is_float, widened

COPIED = NUMERIC + TIMES + OPAQUE


def run(rng, call, any_nan=False):
    return everywhere(call, pick(rng, [2, 2, 3, 5]), any_nan)


def check_with_out(rng, function, x, expected, any_nan=False):
    """`function(x, out=...)`, with no `out`, one of its own, or one that overlaps `x`."""
    choice = rng.random()
    if choice < 0.55:
        result = run(rng, lambda: function(x, out=None), any_nan)
        assert not np.may_share_memory(result, x)
    elif choice < 0.85:
        out = arrays.empty(rng, expected.shape, arrays.maybe_swapped(rng, expected.dtype))
        result = run(rng, lambda: function(x, out=out), any_nan)
        assert result is out
    else:
        memory = np.zeros(x.nbytes + expected.nbytes + 64, "u1")
        shared = np.ndarray(x.shape, x.dtype, memory, pick(rng, [0, 0, 8, 64]))
        shared[...] = x
        out = np.ndarray(expected.shape, expected.dtype, memory, pick(rng, [0, 0, 8]))
        result = function(shared, out=out)
    assert_same(result, expected, any_nan)


def shrunk(rng, shape):
    """A shape that broadcasts to this one."""
    sizes = tuple(1 if rng.random() < 0.4 else size for size in shape)
    return sizes[rng.integers(len(shape) + 1) :] if rng.random() < 0.4 else sizes


def tiling(rng, most):
    sizes = arrays.shape(rng, most)
    reps = tuple(min(size, max(1, int(size ** pick(rng, [0, 0.3, 0.7, 1])))) for size in sizes)
    x_shape = tuple(size // count if count else 2 for size, count in zip(sizes, reps, strict=True))
    cut = int(rng.random() < 0.3)
    return (x_shape[cut:], reps) if rng.random() < 0.5 else (x_shape, reps[cut:])


def repetition(rng, most):
    count = pick(rng, [0, 1, 2, 2, 3, 4, 7, 16, 100])
    x_shape = arrays.shape(rng, max(2, most // (count + 1)), 1)
    axis = pick(rng, [None, *range(-1, len(x_shape))])
    length = math.prod(x_shape) if axis is None else x_shape[axis]
    if rng.random() < 0.5:
        return x_shape, count, axis
    counts = rng.integers(0, count + 2, length).astype(pick(rng, ["i8", "i8", "i4", "u1"]))
    return x_shape, arrays.laid_out(rng, counts), axis


def check_sum(got, terms, add_up, dtype, roundings=0):
    assert got.dtype.newbyteorder("=") == dtype.newbyteorder("=")
    if is_float(dtype):
        share = sum_bound(dtype) + roundings * epsilon(dtype)
        assert_within(got, add_up(widened(terms)), share * add_up(abs(widened(terms))))
    else:
        assert_same(got, np.asarray(add_up(terms.astype("i8"))).astype(dtype))


def summands(rng, shape):
    dtype = pick(rng, NUMERIC + FLOATS + FLOATS)
    return arrays.array(
        rng, shape, dtype, pick(rng, ["normal", "constant", "few"]) if dtype in FLOATS else None
    )
