"""Shape rules, and their messages to the letter."""

import pickle

import numpy as np
import pytest
import stridewise as sw
from numpy.exceptions import AxisError

EXPAND = [
    (
        (2, 3),
        (3,),
        "The number (1) of elements of 'shape' for expand_v2_npu op must be greater than or "
        "equal to the rank (2) of the input 'X'.",
    ),
    (
        (3,),
        (-1, -5),
        "The expanded size (-1) for non-existing dimensions must be positive for expand_v2 op.",
    ),
    (
        (3,),
        (2, -2),
        "The 1th element of 'shape' for expand_v2_npu op must be greater than 0, but the value "
        "given is -2.",
    ),
    (
        (2, 3),
        (1, 4, -2),
        "The 1-th dimension of input tensor (2) must match or be broadcastable to the "
        "corresponding dimension (4) in shape.",
    ),
    (
        (0,),
        (1,),
        "The 0-th dimension of input tensor (0) must match or be broadcastable to the "
        "corresponding dimension (1) in shape.",
    ),
]
TILE = [
    (
        (2,),
        (-1,) * 65,
        "The number of elements of the input 'repeat_times' for tile op must be less than or "
        "equal to 64, but the value received is 65.",
    ),
    (
        (2,),
        (2, -3),
        "Every element of the input 'repeat_times' for tile op must be greater than or equal to"
        " 0, but the value given is -3.",
    ),
]
ARITHMETIC = [
    ((2, 3), (3,), -2, "Axis should be great than or equal to 0, but received axis is -2."),
    ((2, 3), (3,), 2, "Axis should be less than 2, but received axis is 2."),
    ((), (), 1, "Axis should be less than 1, but received axis is 1."),
    ((3, 4), (2, 3, 4), 2, "Axis (2) plus the lower rank (2) must not exceed the higher rank (3)."),
    (
        (2, 3),
        (4,),
        -1,
        "Broadcast dimension mismatch. Operands could not be broadcast together with the shape "
        "of X = [2, 3] and the shape of Y = [4]. Received [3] in X is not equal to [4] in Y at "
        "i:1.",
    ),
    (
        (3,),
        (2, 3),
        0,
        "Broadcast dimension mismatch. Operands could not be broadcast together with the shape "
        "of X = [3] and the shape of Y = [2, 3]. Received [3] in X is not equal to [2] in Y at "
        "i:0.",
    ),
]


def message_of(function, *arguments, **options):
    with pytest.raises(sw.ShapeError) as caught:
        function(*arguments, **options)
    assert isinstance(caught.value, ValueError) and caught.value.__notes__
    return str(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.parametrize(("x_shape", "shape", "message"), EXPAND)
def test_expand_messages(x_shape, shape, message):
    assert message_of(sw.expand_shape, x_shape, shape) == message
    assert message_of(sw.expand, np.ones(x_shape), shape) == message


@pytest.mark.parametrize(("x_shape", "reps", "message"), TILE)
def test_tile_messages(x_shape, reps, message):
    assert message_of(sw.tile_shape, x_shape, reps) == message
    assert message_of(sw.tile, np.ones(x_shape), reps) == message
    assert message_of(sw.tile_grad, 1.0, x_shape, reps) == message


@pytest.mark.parametrize(("x_shape", "y_shape", "axis", "message"), ARITHMETIC)
def test_arithmetic_messages(x_shape, y_shape, axis, message):
    x, y = np.ones(x_shape), np.ones(y_shape)
    assert message_of(sw.broadcast_shape, x_shape, y_shape, axis) == message
    assert message_of(sw.add, x, y, axis=axis) == message
    assert message_of(sw.power_grad, x, x, y, axis=axis) == message


def test_shapes():
    assert sw.expand_shape((1, 3), (0, 0, -1)) == (0, 0, 3)
    assert sw.expand_shape((), ()) == sw.tile_shape((), ()) == ()
    assert sw.tile_shape((3, 0), (2, 4)) == (6, 0)
    assert sw.tile_shape((2, 3), 0) == (2, 0)
    assert sw.broadcast_shape((5, 1), (2, 1, 3, 4), 1) == (2, 5, 3, 4)
    assert sw.broadcast_shape((1, 0), (3, 1)) == (3, 0)
    assert sw.broadcast_shape((2, 3), (), 2) == (2, 3)


@pytest.mark.parametrize(
    "shape", [3, np.int8(3), [3], (np.uint64(3),), np.array([3]), np.array(3), range(3, 4)]
)
def test_ways_to_give_a_shape(shape):
    assert sw.expand(1, shape).shape == sw.tile(1, shape).shape == sw.tile_shape((), shape) == (3,)


@pytest.mark.parametrize(
    "shape", [2.0, (2.0,), np.array([2.0]), np.ones((1, 1), int), "2", b"2", None, {2}]
)
def test_what_is_no_shape(shape):
    for function in (sw.expand, sw.tile):
        with pytest.raises(TypeError):
            function(1, shape)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sw.repeat([1, 2, 3, 4], 2**62),
        lambda: sw.repeat([1, 2, 3, 4], [2**62] * 4),
        lambda: sw.repeat([1, 2], [2**70, 1]),
        lambda: sw.repeat([1, 2], np.array([2**63, 1], "u8")),
        lambda: sw.repeat([], 2**70),
        lambda: sw.expand(1, 2**70),
        lambda: sw.expand(1.0, 2**61),
        lambda: sw.expand(1, (1,) * 65),
        lambda: sw.expand_shape((), (2**40, 0, 2**40)),
        lambda: sw.tile([1, 2], (2**32, 2**31)),
        lambda: sw.add(np.broadcast_to(1, (2**32, 1)), np.broadcast_to(1, 2**32)),
        lambda: sw.top_k_grad([1.0], [0], 2**62),
    ],
)
def test_sizes_that_overflow(call):
    assert "large" in message_of(call) or "negative" in message_of(call)


@pytest.mark.parametrize(
    "call",
    [
        lambda: sw.expand_grad(np.ones((2, 3)), (2,)),
        lambda: sw.expand_grad(np.ones(3), (1, 3)),
        lambda: sw.expand_grad(np.ones(3), (-1,)),
        lambda: sw.tile_grad(np.ones(5), (2,), 2),
        lambda: sw.repeat_grad(np.ones(4), (2,), [1, 2]),
        lambda: sw.argsort_grad(np.ones(3), [0, 1]),
        lambda: sw.top_k_grad(np.ones((2, 1)), np.zeros((2, 1), int), (3, 4)),
        lambda: sw.top_k_grad(np.ones(3), np.zeros(3, int), (2,)),
        lambda: sw.add_grad(np.ones(3), np.ones((2, 3)), np.ones(3)),
        lambda: sw.repeat([1, 2, 3], [1, 2]),
        lambda: sw.repeat([1, 2], [3, -1]),
        lambda: sw.copyto(np.ones(3), np.ones((2, 3))),
        lambda: sw.add([1.0], [2.0], np.ones(3)),
        lambda: sw.sum(np.ones((2, 3)), 0, out=np.ones((1, 3))),
    ],
)
def test_shapes_that_do_not_fit(call):
    assert message_of(call)


@pytest.mark.parametrize("axis", [2, -3, 2**70])
def test_bad_axis(axis):
    a = np.ones((2, 2), int)
    for function in (sw.sort, sw.argsort, sw.sort_with_indices, sw.sum):
        with pytest.raises(AxisError):
            function(a, axis)
    for call in (
        lambda: sw.top_k(a, 1, axis=axis),
        lambda: sw.repeat(a, 1, axis),
        lambda: sw.argsort_grad(a, a, axis),
    ):
        with pytest.raises(AxisError):
            call()


def test_64_axes():
    shape = (2,) * 5 + (1,) * 54 + (2,) * 5
    a = np.random.default_rng(0).integers(0, 99, shape).astype("f4").T
    reps = (2,) + (1,) * 62 + (3,)
    tiled = np.tile(a.squeeze(), (2, *(1,) * 8, 3))
    assert np.array_equal(sw.tile(a, reps).squeeze(), tiled)
    assert np.array_equal(sw.tile_grad(sw.tile(a, reps), shape, reps), 6 * a)
    assert np.array_equal(sw.repeat_grad(sw.repeat(a, 3, 30), shape, 3, 30), 3 * a)
    assert np.array_equal(sw.expand(a[:1], shape), np.broadcast_to(a[:1], shape))
    assert np.array_equal(sw.argsort(a, 1).squeeze(), a.squeeze().argsort(1, stable=True))
    assert np.array_equal(sw.sum(a, (0, 63)), a.sum((0, 63)))
    assert np.array_equal(sw.multiply(a, a.T), a * a.T)
    assert np.array_equal(sw.multiply_grad(a, a, a[:1])[1], (a * a).sum(0, keepdims=True))
