"""Random trials of the arithmetic and its gradients."""

import numpy as np
import pytest
import stridewise as sw

from tests import arrays, reference
from tests.arrays import FLOATS, NUMERIC, pick
from tests.checks import assert_same, assert_within, epsilon, sum_bound
from tests.properties.common import check_with_out, run, shrunk
from tests.reference import is_float, widened

OPERATIONS = [
    *("add", "subtract", "multiply", "divide", "floor_divide"),
    *("remainder", "maximum", "minimum", "power"),
]
DIFFERENTIABLE = [name for name in OPERATIONS if name != "floor_divide"]


def operands(rng, most, dtypes, distribution=None):
    """x, y and an `axis` that lines them up."""
    shape = arrays.shape(rng, most)
    x_shape, y_shape = shape if rng.random() < 0.7 else shrunk(rng, shape), shape
    axis = -1
    if rng.random() < 0.7:
        y_shape = shrunk(rng, shape)
    elif x_shape == shape and rng.random() < 0.5:
        axis = int(rng.integers(len(shape) + 1))
        y_shape = shape[axis : rng.integers(axis, len(shape) + 1)]
    x_dtype = pick(rng, dtypes)
    y_dtype = x_dtype if rng.random() < 0.65 else pick(rng, NUMERIC)
    x, y = (
        arrays.array(rng, x_shape, x_dtype, distribution),
        arrays.array(rng, y_shape, y_dtype, distribution),
    )
    if rng.random() < 0.15:
        y, axis = pick(rng, [-1, 0, 1, 2, 3, 7, 100, 0.5, -2.5, 1.0]), -1
    return (x, y, axis) if rng.random() < 0.7 else (y, x, axis)


def arithmetic(rng, most):
    name = pick(rng, OPERATIONS)
    x, y, axis = operands(rng, most, NUMERIC + FLOATS)
    if isinstance(y, np.ndarray) and y.dtype.kind in "biu" and rng.random() < 0.9:
        y = arrays.laid_out(rng, np.where(y < 1 if name == "power" else y == 0, y.dtype.type(1), y))
    function, pair = getattr(sw, name), reference.align(x, y, axis)
    try:
        expected = np.asarray(getattr(np, name)(*pair))
    except (TypeError, OverflowError, ValueError) as error:
        with pytest.raises(type(error)):
            function(x, y, axis=axis)
        return
    if (
        name in ("floor_divide", "remainder")
        and expected.dtype.kind in "iu"
        and expected.size
        and not np.all(y)
    ):
        with pytest.raises(ZeroDivisionError):
            function(x, y, axis=axis)
        return
    if name == "power" and is_float(expected.dtype):
        got = run(rng, lambda: function(x, y, axis=axis), any_nan=True)
        assert got.dtype == expected.dtype
        base, exponent = (widened(np.asarray(a).astype(got.dtype)) for a in pair)
        exact = np.where((base == 1) | (exponent == 0), 1, base**exponent)
        # NumPy takes a root for a scalar 0.5, and for an array of them if its strides suit.
        takes_root = np.isnan(expected if exponent.ndim == 0 else got)
        exact = np.where((base == -np.inf) & (exponent == 0.5) & takes_root, np.nan, exact)
        assert_within(got, exact, 2 * epsilon(got.dtype) * abs(exact))
        return
    if name in ("maximum", "minimum") and is_float(expected.dtype):
        # NumPy's choice between zeros of both signs depends on the dtype and the CPU.
        first, second = (np.asarray(a).astype(expected.dtype) for a in pair)
        expected = np.where(first == second, second, expected)
    if isinstance(x, np.ndarray):
        check_with_out(rng, lambda x, out: function(x, y, out, axis=axis), x, expected, True)
    else:
        assert_same(run(rng, lambda: function(x, y), True), expected, True)


def arithmetic_gradients(rng, most):
    name = pick(rng, DIFFERENTIABLE)
    x, y, axis = operands(rng, most, FLOATS, pick(rng, ["normal", "few"]))
    if name == "power":
        x, y = (
            a if np.isscalar(a) else arrays.laid_out(rng, np.asarray(a).clip(0, 4).astype(a.dtype))
            for a in (x, y)
        )
    pair = reference.align(x, y, axis)
    forward = np.asarray(getattr(np, name)(*pair))
    grad = arrays.array(rng, forward.shape, forward.dtype, "normal")
    needs = pick(rng, [(True, True), (True, True), (True, False), (False, True)])
    function = getattr(sw, f"{name}_grad")
    got = run(rng, lambda: function(grad, x, y, axis=axis, needs=needs), any_nan=True)
    computed = "f8" if forward.dtype == "f8" else "f4"
    rounded = (np.asarray(a).astype(forward.dtype if np.isscalar(a) else computed) for a in pair)
    terms = reference.derivatives(
        name, grad.astype(computed), *(a.astype(computed) for a in rounded)
    )
    for result, needed, operand, seen, term in zip(got, needs, (x, y), pair, terms, strict=True):
        if not needed or not is_float(np.asarray(operand).dtype):
            assert result is None
            continue
        assert (result.shape, result.dtype) == (np.shape(operand), np.asarray(operand).dtype)
        term = widened(np.broadcast_to(term, grad.shape))
        exact, size = (
            reference.sum_to(t, np.shape(seen)).reshape(result.shape) for t in (term, abs(term))
        )
        share = max(sum_bound(result.dtype), 20 * epsilon(np.dtype(computed)))
        assert_within(result, exact, share * size)


PROPERTIES = [arithmetic, arithmetic_gradients]
