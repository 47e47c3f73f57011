"""Each gradient against finite differences and the adjoint identity, and at its edges."""

import numpy as np
import pytest
import stridewise as sw
from numpy import inf, nan

from tests.properties.arithmetic import DIFFERENTIABLE

RNG = np.random.default_rng(0)
X = RNG.uniform(0.5, 3, (3, 4, 2))
# A forward function of X, and its gradient.
UNARY = {
    "expand": (lambda x: sw.expand(x, (2, *X.shape)), lambda g: sw.expand_grad(g, X.shape)),
    "tile": (lambda x: sw.tile(x, (2, 3)), lambda g: sw.tile_grad(g, X.shape, (2, 3))),
    "repeat": (lambda x: sw.repeat(x, 3), lambda g: sw.repeat_grad(g, X.shape, 3)),
    "repeat each": (
        lambda x: sw.repeat(x, [2, 0, 1], 0),
        lambda g: sw.repeat_grad(g, X.shape, [2, 0, 1], 0),
    ),
    "sort": (lambda x: sw.sort(x, 1), lambda g: sw.argsort_grad(g, sw.argsort(X, 1), 1)),
    "top_k": (
        lambda x: sw.top_k(x, 5, axis=None).values,
        lambda g: sw.top_k_grad(g, sw.top_k(X, 5, axis=None).indices, X.shape, None),
    ),
}


def slope(function, x, direction):
    return (function(x + 1e-6 * direction) - function(x - 1e-6 * direction)) / 2e-6


@pytest.mark.parametrize("name", UNARY)
def test_linear_maps(name):
    forward, backward = UNARY[name]
    rng = np.random.default_rng(1)
    grad, direction = rng.random(forward(X).shape), rng.random(X.shape)
    assert np.vdot(forward(X), grad) == pytest.approx(np.vdot(X, backward(grad)), rel=1e-13)
    assert np.vdot(slope(forward, X, direction), grad) == pytest.approx(
        np.vdot(direction, backward(grad))
    )


@pytest.mark.parametrize("dtype", ["f8", "g"])
@pytest.mark.parametrize(
    ("shape", "axis"), [(X.shape, -1), ((4,), 1), ((4, 1), -1), ((), -1), ((2, 1, 1, 1), -1)]
)
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_arithmetic(name, shape, axis, dtype):
    rng = np.random.default_rng(2)
    y, forward = np.asarray(rng.uniform(0.5, 3, shape), dtype), getattr(sw, name)
    grad = rng.random(forward(X, y, axis=axis).shape)
    dx, dy = getattr(sw, f"{name}_grad")(grad, X, y, axis=axis)
    for result, at, function in (
        (dx, X, lambda v: forward(v, y, axis=axis)),
        (dy, y, lambda v: forward(X, v, axis=axis)),
    ):
        direction = rng.random(at.shape)
        assert np.vdot(direction, result) == pytest.approx(
            np.vdot(slope(function, at, direction), grad)
        )


def lists(results):
    return [None if result is None else result.tolist() for result in results]


def test_summed_axes_come_from_the_alignment():
    operands = np.arange(9.0).reshape(3, 3), np.ones((3, 3)), np.ones(3)
    assert sw.add_grad(*operands)[1].tolist() == [9, 12, 15]
    assert sw.add_grad(*operands, axis=0)[1].tolist() == [3, 12, 21]


def test_edges(isa):
    assert sw.divide_grad(1.0, 1e200, 1e200)[1] == pytest.approx(-1e-200, abs=0)
    grad, x, y = [inf, 2, 2, 2], [1.0, 2, nan, 1], [0.0, 2, 1, nan]
    assert lists(sw.maximum_grad(grad, x, y)) == [[inf, 1, 0, 0], [0, 1, 0, 0]]
    assert lists(sw.minimum_grad(grad, x, y)) == [[0, 1, 0, 0], [inf, 1, 0, 0]]
    assert lists(sw.power_grad([1.0] * 3, [0.0] * 3, [0.0, 1, 2])) == [[0, 1, 0], [0, 0, 0]]


def test_a_large_grad_is_multiplied_last(isa):
    assert sw.divide_grad(*np.float32([1e10, 1e35, 1e5]))[1] == pytest.approx(-1e35)


@pytest.mark.parametrize(("dtype", "huge"), [("f4", 2**24), ("f8", 2**53)])
def test_an_exponent_that_rounds_when_lowered(isa, dtype, huge):
    def dx(x, y):
        return sw.power_grad(*np.array([1, x, y], dtype))[0]

    for y in (huge, huge + 2, huge + 4, -huge, -huge - 2):
        assert dx(-1, y) == -y
    assert dx(-2, huge + 2) == dx(-inf, huge + 2) == -inf
    assert np.isnan(dx(-2, 1e-20))
    assert dx(0, 0.1) == inf and dx(inf, 0.1) == 0
    x, y = np.array([1e30, 0.1], dtype).astype("g")
    assert dx(x, y) == pytest.approx(float(y * x**y / x), rel=3 * float(np.finfo(dtype).eps), abs=0)


def test_operands_without_a_gradient():
    assert lists(sw.multiply_grad([1.0], [2], [3.0])) == [None, [2]]
    assert lists(sw.multiply_grad([1.0], [True], 3)) == [None, None]
    assert lists(sw.multiply_grad([1.0], [2.0], [3.0], needs=(True, False))) == [[3], None]
    with pytest.raises(TypeError, match="real"):
        sw.multiply_grad([1.0], [2j], [3.0])


def test_an_empty_grad_gives_zeros():
    none = np.empty((0, 2), "i2")
    for result in (
        sw.expand_grad(none, (1, 2)),
        sw.tile_grad(none, (1, 2), (0, 1)),
        sw.repeat_grad(none, (1, 2), 0, 0),
        sw.top_k_grad(none, none, (1, 2), 0),
    ):
        assert (result.tolist(), result.dtype) == ([[0, 0]], none.dtype)
    assert sw.divide_grad(none, none, np.ones(2))[1].tolist() == [0, 0]


def test_scatter():
    assert sw.argsort_grad([1.0, 2.0, 3.0], sw.argsort([30.0, 10.0, 20.0])).tolist() == [3, 1, 2]
    assert sw.argsort_grad([[1, 2]], [[1, 0]], None).tolist() == [2, 1]
    assert sw.argsort_grad([5, 5], [1, 1]).tolist() == [0, 5]
    for indices in ([0, 2], [-1, 0], np.uint64([0, 2**63])):
        for dtype in (float, object):
            with pytest.raises(IndexError):
                sw.argsort_grad(np.ones(2, dtype), indices)
    with pytest.raises(TypeError, match="integers"):
        sw.argsort_grad([1.0], [0.0])
