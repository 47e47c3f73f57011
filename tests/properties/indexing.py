"""Random trials of the gathers and scatters."""

import math

import numpy as np
import pytest
import stridewise as sw

from tests import arrays, reference
from tests.arrays import FLOATS, INTEGERS, NUMERIC, OPAQUE, pick
from tests.checks import assert_same, assert_within, epsilon, everywhere
from tests.properties.common import COPIED, check_with_out, run, shrunk
from tests.reference import is_float, widened

BYTES = INTEGERS[:2]


def random_indices(rng, shape, length, from_end=True):
    """Valid indices in some dtype and layout: spread out, skewed, sorted or all equal."""
    dtype = pick(rng, [*INTEGERS, np.dtype("i8"), np.dtype("i8")])
    info = np.iinfo(dtype)
    low = max(-length, info.min) if from_end and rng.random() < 0.5 else 0
    indices = rng.integers(low, min(length, info.max + 1), shape)
    match pick(rng, ["even", "even", "even", "skewed", "sorted", "equal"]):
        case "skewed":
            indices = indices // rng.integers(1, 50, shape)
        case "sorted":
            indices = np.sort(indices, axis=None).reshape(shape)
        case "equal":
            indices = np.resize(np.ravel(indices)[:1], shape)
    return arrays.laid_out(rng, np.asarray(indices, dtype))


def selection(rng, most):
    """The shapes of an array and of indices across one of its axes, and that axis."""
    sizes = arrays.shape(rng, most, 1)
    axis = int(rng.integers(len(sizes)))
    spanned = pick(rng, [1, 1, 1, 0, 2, 3])
    picked = sizes[axis : axis + spanned]
    others = math.prod(sizes) // max(1, math.prod(picked))
    length = int(max(2, most // max(1, others)) ** rng.random() ** 2) + int(rng.integers(2))
    return (*sizes[:axis], length, *sizes[axis + spanned :]), picked, axis


def rows_with_indices(rng, most):
    """The shape of an array, indices along one of its axes, that axis, and the joint shape."""
    joint = arrays.shape(rng, most, 1)
    axis = int(rng.integers(len(joint)))
    length = max(1, int(joint[axis] * pick(rng, [1, 1, 0.1, 3])))
    shape, indices_shape = list(joint), list(joint)
    for a in range(len(joint)):
        if a != axis and rng.random() < 0.25:
            pick(rng, [shape, indices_shape])[a] = 1
    shape[axis] = length
    return tuple(shape), random_indices(rng, indices_shape, length), axis, joint


def updated(rng, start, update):
    """What `update` makes of an array in a random layout, alike on every team."""
    a = arrays.laid_out(rng, start)

    def call():
        a[...] = start
        assert update(a) is None
        return a

    return everywhere(call, pick(rng, [2, 3, 5, 16]), any_nan=True)


def take(rng, most):
    shape, picked, axis = selection(rng, most)
    if rng.random() < 0.2 and math.prod(shape):
        axis = None
    a = arrays.array(rng, shape, pick(rng, COPIED), "bits")
    length = a.size if axis is None else shape[axis]
    mode = pick(rng, ["raise", "raise", "wrap", "clip"])
    reach = length if mode == "raise" else pick(rng, [2 * length, 2**63 - 1])
    indices = random_indices(rng, picked, reach)
    wide = indices.astype("i8")
    positions = wide.clip(0, length - 1) if mode == "clip" else wide % length
    expected = np.take(a, positions[None], axis).squeeze(axis or 0)
    check_with_out(
        rng,
        lambda x, out: sw.take(x, indices, axis, ... if out is None else out, mode),
        a,
        expected,
    )


def take_by_bytes(rng, most):
    """Many dense indices of one byte, as in a palette."""
    length, cell = pick(rng, [1, 100, 256, 300]), pick(rng, [(), (), (2,), (3,), (5,)])
    a = arrays.array(rng, (length, *cell), pick(rng, NUMERIC + OPAQUE[2:3]), "bits")
    indices = arrays.empty(rng, (8192 + int(rng.integers(min(most, 9000))),), pick(rng, BYTES))
    indices[...] = arrays.raw(rng, indices.size, indices.dtype)
    mode = pick(rng, ["wrap", "clip"] + ["raise"] * (length >= 256))
    got = run(rng, lambda: sw.take(a, indices, 0, mode=mode))
    assert_same(got, np.take(a, indices.astype("i8"), 0, mode=mode))


def take_along_axis(rng, most):
    shape, indices, axis, _ = rows_with_indices(rng, most)
    a = arrays.array(rng, shape, pick(rng, COPIED), "bits")
    got = run(rng, lambda: sw.take_along_axis(a, indices, axis))
    assert_same(got, np.take_along_axis(a, indices.astype("i8"), axis))


def put_along_axis(rng, most):
    shape, indices, axis, joint = rows_with_indices(rng, most)
    dtype = pick(rng, COPIED)
    start = arrays.raw(rng, math.prod(shape), dtype).reshape(shape)
    values = arrays.array(rng, shrunk(rng, joint) if rng.random() < 0.3 else joint, dtype, "bits")
    numbers = np.arange(start.size).reshape(shape)
    places = np.take_along_axis(numbers, indices.astype("i8"), axis).ravel()
    winners = np.full(start.size, -1)
    np.maximum.at(winners, places, np.arange(places.size))
    expected = start.flatten()
    expected[winners >= 0] = np.broadcast_to(values, joint).ravel()[winners[winners >= 0]]
    got = updated(rng, start, lambda a: sw.put_along_axis(a, indices, values, axis))
    assert_same(got, expected.reshape(shape))


def add_at(rng, most):
    shape, picked, axis = selection(rng, most)
    indices = random_indices(rng, picked, shape[axis])
    dtype = pick(rng, NUMERIC + FLOATS)
    others = NUMERIC if is_float(dtype) else INTEGERS[:-1] if dtype.kind == "i" else [dtype]
    joint = (*shape[:axis], *picked, *shape[axis + 1 :])
    kind = dtype if rng.random() < 0.6 else pick(rng, others)
    size = shrunk(rng, joint) if rng.random() < 0.2 else joint
    values = arrays.laid_out(rng, np.asarray(rng.uniform(0, 3, size)).astype(kind))
    start = rng.uniform(0, 3, shape).astype(dtype)
    if not is_float(dtype):
        values = arrays.array(rng, size, kind, "bits")
    with np.errstate(over="ignore"):
        got = updated(rng, start, lambda a: sw.add_at(a, indices, values, axis))
    where = (*(slice(None),) * axis, indices.astype("i8"))
    values = np.broadcast_to(values, joint).copy()
    if not is_float(dtype):
        np.add.at(start, where, values.astype(dtype))
        assert_same(got, start)
        return
    exact, roundings = widened(start).copy(), np.ones(shape)
    np.add.at(exact, where, values.astype(exact.dtype))
    np.add.at(roundings, where, 1)
    assert_within(got, exact, exact * roundings * epsilon(dtype) / 2)


def bincount(rng, most):
    count = int((2 * most) ** rng.uniform(0, 1))
    x = random_indices(rng, count, int(most ** rng.random()) + 1, from_end=False)
    minlength = pick(rng, [0, 0, 5, 300])
    weights = None
    if rng.random() < 0.5:  # small whole numbers, whose sums are exact in any order
        weights = arrays.laid_out(rng, rng.integers(0, 100, count).astype(pick(rng, NUMERIC)))
    got = everywhere(lambda: sw.bincount(x, weights, minlength), pick(rng, [2, 3, 16]))
    plain = None if weights is None else weights.astype("f8")
    assert_same(got, np.bincount(x.astype("i8"), plain, minlength))


def bad_indices(rng, most):
    """One bad index, anywhere, is named in the error, and nothing of the caller's changes."""
    length, count = int(most ** rng.random()), int((8 * most) ** rng.random())
    indices = rng.integers(-length, length, count)
    bad = indices[rng.integers(count)] = pick(rng, [length, -length - 1, 2**63 - 1, -(2**63)])
    indices = arrays.laid_out(rng, indices)
    a, items = np.zeros(length), np.ones(count)
    call = pick(
        rng,
        [
            lambda: sw.take(a, indices),
            lambda: sw.take(a, indices, out=items),
            lambda: sw.take_along_axis(a, indices),
            lambda: sw.put_along_axis(a, indices, items, 0),
            lambda: sw.add_at(a, indices, items),
        ],
    )

    def refused():
        with pytest.raises(IndexError, match=f"index {bad} .* size {length}$"):
            call()
        assert items.all() and not a.any()

    everywhere(refused, pick(rng, [2, 16]))


def sort_gradients(rng, most):
    shape = arrays.shape(rng, most, 1)
    axis = int(rng.integers(len(shape)))
    indices = rng.random(shape).argsort(axis)
    whole = rng.random() < 0.5
    indices = indices if whole else indices.take(range(int(shape[axis] * rng.random() ** 3)), axis)
    grad = arrays.array(rng, indices.shape, pick(rng, NUMERIC + OPAQUE[:2]), "bits")
    given = arrays.laid_out(rng, indices.astype(pick(rng, ["i8", "i4", "u8"])))
    got = everywhere(
        lambda: (
            sw.argsort_grad(grad, given, axis) if whole else sw.top_k_grad(grad, given, shape, axis)
        ),
        pick(rng, [2, 3, 5, 16]),
    )
    assert_same(got, reference.scatter(grad, indices, shape, axis))


PROPERTIES = [
    take,
    take_by_bytes,
    take_along_axis,
    put_along_axis,
    add_at,
    bincount,
    bad_indices,
    sort_gradients,
]
