"""Random trials of the reductions."""

import numpy as np
import stridewise as sw

from tests import arrays, reference
from tests.arrays import FLOATS, NUMERIC, pick
from tests.checks import assert_same, assert_within, epsilon, sum_bound
from tests.properties.common import check_sum, repetition, run, shrunk, summands, tiling
from tests.reference import is_float, native, widened


def some_axes(rng, a):
    return pick(rng, [None, *[tuple(i for i in range(a.ndim) if rng.random() < 0.5)] * 5])


def filled_shape(rng, most):
    return tuple(max(size, 1) for size in arrays.shape(rng, most))


def maybe_out(rng, expected):
    return arrays.empty(rng, expected.shape, expected.dtype) if rng.random() < 0.3 else None


def as_rows(a, axis):
    """The items of each result as one row, in C order."""
    axes = range(a.ndim) if axis is None else np.atleast_1d(axis).tolist()
    kept = [i for i in range(a.ndim) if i not in axes]
    return a.transpose(*kept, *axes).reshape(*(a.shape[i] for i in kept), -1).copy()


def sums(rng, most):
    a = summands(rng, arrays.shape(rng, most))
    axis = some_axes(rng, a)
    keepdims = rng.random() < 0.3
    dtype = pick(rng, [None, None, None, "f8" if is_float(a.dtype) else "i2"])
    expected = np.asarray(np.sum(a, axis, dtype, keepdims=keepdims))
    out = maybe_out(rng, expected)
    got = run(rng, lambda: sw.sum(a, axis, dtype, out, keepdims))
    check_sum(got, a, lambda terms: terms.sum(axis, keepdims=keepdims), expected.dtype)


def copy_gradients(rng, most):
    function, add_up, shape, arguments = None, None, arrays.shape(rng, most), ()
    match rng.integers(3):
        case 0:
            function, add_up, arguments = sw.expand_grad, reference.sum_to, (shrunk(rng, shape),)
        case 1:
            function, add_up, arguments = sw.tile_grad, reference.sum_tiles, tiling(rng, most)
            shape = sw.tile_shape(*arguments)
        case 2:
            function, add_up, arguments = (
                sw.repeat_grad,
                reference.sum_repeats,
                repetition(rng, most),
            )
            shape = np.repeat(np.empty(arguments[0], bool), *arguments[1:]).shape
    grad = summands(rng, shape)
    got = run(rng, lambda: function(grad, *arguments))
    check_sum(got, grad, lambda terms: add_up(terms, *arguments), grad.dtype)


def means(rng, most):
    a = summands(rng, filled_shape(rng, most))
    axis, dtype = some_axes(rng, a), a.dtype if is_float(a.dtype) else np.dtype("f8")
    rows = as_rows(a, axis).astype("g" if dtype.itemsize == 8 else "f8")
    out = maybe_out(rng, np.empty(rows.shape[:-1], dtype))
    got = run(rng, lambda: sw.mean(a, axis, out=out))
    assert native(np.asarray(got)).dtype == dtype.newbyteorder("=")
    assert_within(got, rows.mean(-1), sum_bound(dtype) * abs(rows).mean(-1))


def spread_items(rng, shape):
    """Items whose mean may be far from zero, or far from the mean of their beginning."""
    if rng.random() < 0.3:
        return summands(rng, shape)
    a = np.asarray(rng.standard_normal(shape) + pick(rng, [0, 3, 1000]))
    flat = a.reshape(-1)
    match rng.integers(4):
        case 0:
            flat[: pick(rng, [1, 20, flat.size // 8])] += pick(rng, [5, 3000])
        case 1:
            flat += np.linspace(0, 100, flat.size)
    return arrays.laid_out(rng, a.astype(pick(rng, [*FLOATS, "f4", "f8"])))


def variances(rng, most):
    a = spread_items(rng, filled_shape(rng, most))
    axis, dtype = some_axes(rng, a), a.dtype if is_float(a.dtype) else np.dtype("f8")
    rows = widened(as_rows(a, axis).astype(dtype)).astype("g")
    ddof, name = pick(rng, [0, 0.5, min(1, rows.shape[-1] - 1)]), pick(rng, ["var", "std"])
    exact = getattr(np, name)(rows - rows[..., :1], -1, ddof=ddof)
    out = maybe_out(rng, np.empty(exact.shape, dtype))
    got = run(rng, lambda: getattr(sw, name)(a, axis, out=out, ddof=ddof))
    assert native(np.asarray(got)).dtype == dtype.newbyteorder("=")
    assert_within(got, exact, (1 if dtype.itemsize == 2 else 32) * epsilon(dtype) * exact)


def contenders(rng, shape):
    """Items with ties, which for floats may be zeros of both signs, and bools of any byte."""
    dtype = pick(rng, NUMERIC + FLOATS)
    if dtype.kind == "b":
        is_true = rng.random(shape) < pick(rng, [0.001, 0.5, 0.999])
        return arrays.laid_out(rng, np.asarray(is_true * rng.integers(1, 9, shape), "u1")).view("?")
    if is_float(dtype) and rng.random() < 0.3:
        choices = np.array([0.0, -0.0, *[pick(rng, [1, -1])] * pick(rng, [1, 50])], dtype)
        return arrays.laid_out(rng, np.asarray(rng.choice(choices, shape)))
    return arrays.array(rng, shape, dtype, pick(rng, [None, "special", "few"]))


def extremes(rng, most):
    a, name = contenders(rng, filled_shape(rng, most)), pick(rng, ["min", "max"])
    finds_position = rng.random() < 0.5
    axis = pick(rng, [None, *range(a.ndim)]) if finds_position else some_axes(rng, a)
    rows = native(as_rows(a.view("u1") != 0 if a.dtype.kind == "b" else a, axis))
    places = getattr(np, f"arg{name}")(widened(rows) if is_float(a.dtype) else rows, -1)
    values = np.take_along_axis(rows, np.expand_dims(places, -1), -1)[..., 0]
    function = getattr(sw, f"arg{name}" if finds_position else name)
    expected = np.asarray(places if finds_position else values)
    out = maybe_out(rng, expected)
    assert_same(run(rng, lambda: function(a, axis, out)), expected, any_nan=True)


PROPERTIES = [sums, copy_gradients, means, variances, extremes]
