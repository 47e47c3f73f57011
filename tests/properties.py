"""One random trial of each public function against its reference."""

import math
import warnings

import numpy as np
import pytest
import stridewise as sw

from tests import arrays, reference
from tests.arrays import FLOATS, INTEGERS, NUMERIC, OPAQUE, TIMES, pick
from tests.checks import assert_same, assert_within, epsilon, everywhere, sum_bound
from tests.reference import is_float, widened

OPERATIONS = [
    *("add", "subtract", "multiply", "divide", "floor_divide"),
    *("remainder", "maximum", "minimum", "power"),
]
DIFFERENTIABLE = [name for name in OPERATIONS if name != "floor_divide"]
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


def expand(rng, most):
    shape = arrays.shape(rng, most)
    x = arrays.array(rng, shrunk(rng, shape), pick(rng, COPIED), "bits")
    check_with_out(rng, lambda x, out: sw.expand(x, shape, out=out), x, np.broadcast_to(x, shape))


def tile(rng, most):
    x_shape, reps = tiling(rng, most)
    x = arrays.array(rng, x_shape, pick(rng, COPIED), "bits")
    check_with_out(rng, lambda x, out: sw.tile(x, reps, out=out), x, np.tile(x, reps))


def repeat(rng, most):
    x_shape, repeats, axis = repetition(rng, most)
    x = arrays.array(rng, x_shape, pick(rng, COPIED), "bits")
    expected = np.repeat(x, repeats, axis)
    check_with_out(rng, lambda x, out: sw.repeat(x, repeats, axis, out=out), x, expected)


def copy(rng, most):
    shape, source = arrays.shape(rng, most), pick(rng, COPIED)
    dtype = pick(rng, NUMERIC) if source in NUMERIC and rng.random() < 0.6 else source
    x_shape = shrunk(rng, shape) if rng.random() < 0.3 else shape
    x = arrays.array(rng, x_shape, source, pick(rng, ["bits", "special", "normal"]))
    if is_float(source) and dtype in INTEGERS:
        # What becomes of a float out of range is up to the CPU.
        low, high = np.iinfo(dtype).min, min(np.iinfo(dtype).max, 6e4 if source == "f2" else 1e19)
        x = arrays.laid_out(
            rng, (rng.uniform(max(low, -high), high, x_shape) * 0.98).astype(source)
        )

    def copy_into(x, out):
        if out is None:
            return sw.ascontiguousarray(np.broadcast_to(x, shape), dtype).reshape(shape).copy()
        sw.copyto(out, x, "unsafe")
        return out

    check_with_out(rng, copy_into, x, np.broadcast_to(x, shape).astype(dtype), dtype != source)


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


def sort_gradients(rng, most):
    shape = arrays.shape(rng, most, 1)
    axis = int(rng.integers(len(shape)))
    indices = rng.random(shape).argsort(axis)
    whole = rng.random() < 0.5
    indices = indices if whole else indices.take(range(int(shape[axis] * rng.random() ** 3)), axis)
    grad = arrays.array(rng, indices.shape, pick(rng, NUMERIC + OPAQUE[:2]), "bits")
    given = arrays.laid_out(rng, indices.astype(pick(rng, ["i8", "i4", "u8"])))
    got = run(
        rng,
        lambda: (
            sw.argsort_grad(grad, given, axis) if whole else sw.top_k_grad(grad, given, shape, axis)
        ),
    )
    assert_same(got, reference.scatter(grad, indices, shape, axis))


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
        exact = np.where(np.isfinite(base), base**exponent, widened(np.asarray(got)))
        exact = np.where((base == 1) | (exponent == 0), 1, exact)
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


def sums(rng, most):
    a = summands(rng, arrays.shape(rng, most))
    axis = pick(rng, [None, *[tuple(i for i in range(a.ndim) if rng.random() < 0.5)] * 5])
    keepdims = rng.random() < 0.3
    dtype = pick(rng, [None, None, None, "f8" if is_float(a.dtype) else "i2"])
    expected = np.asarray(np.sum(a, axis, dtype, keepdims=keepdims))
    out = arrays.empty(rng, expected.shape, expected.dtype) if rng.random() < 0.3 else None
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


def bad_arguments(rng, most):
    """Nonsense gets a Python exception, and leaves `out` alone."""
    a = arrays.array(rng, arrays.shape(rng, 50), pick(rng, NUMERIC), "normal")
    pool = [
        *(
            a,
            a,
            a.T,
            a.shape,
            None,
            -1,
            0,
            1,
            -2,
            65,
            2**62,
            2**63,
            -(2**70),
            1.5,
            "x",
            b"",
            (),
            [],
        ),
        *(
            (2**40, 2**40),
            (-1,) * 70,
            (1,) * 64,
            [[1], [2, 3]],
            [1, None],
            {},
            object(),
            1j,
            np.nan,
        ),
        *(
            np.empty((0, 2)),
            np.array(["a"]),
            np.arange(3),
            np.array([2**62] * 4),
            np.datetime64(1, "s"),
        ),
    ]
    name = pick(
        rng, [name for name in sw.__all__ if name not in ("set_num_threads", "show_config")]
    )
    keywords = {}
    if rng.random() < 0.5:
        keywords[pick(rng, ["axis", "dtype", "nans", "needs", "index_dtype", "mode"])] = pick(
            rng, pool
        )
    out = np.ones(a.shape, a.dtype)
    if rng.random() < 0.3:
        keywords["out"] = out
    given = [pick(rng, pool) for _ in range(rng.integers(1, 4))]
    if name == "power":
        given = [2 if isinstance(item, int) else item for item in given]  # not 2**2**62, in Python
    try:
        with warnings.catch_warnings(action="ignore"):
            getattr(sw, name)(*given, **keywords)
    except (TypeError, ValueError, IndexError, OverflowError, MemoryError, ZeroDivisionError):
        assert_same(out, np.ones(a.shape, a.dtype))


PROPERTIES = [
    *(expand, tile, repeat, copy, argsort, sort, top_k, sort_gradients, arithmetic, sums),
    *(copy_gradients, arithmetic_gradients, bad_arguments),
]


def trial(check, seed):
    rng = np.random.default_rng(seed)
    try:
        with np.errstate(all="ignore"):
            check(rng, pick(rng, [40, 600, 6000, 40_000, 300_000]))
    except BaseException as error:
        error.add_note(
            f"Repeat with: python -m tests.fuzz --only {check.__name__} --seed {seed} --trials 1"
        )
        raise
