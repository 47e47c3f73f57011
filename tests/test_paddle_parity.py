"""The operators that follow PaddlePaddle's, against the real package."""

import numpy as np
import pytest
import stridewise as sw

from tests import arrays, reference
from tests.properties.arithmetic import DIFFERENTIABLE
from tests.properties.common import shrunk

paddle = pytest.importorskip("paddle")


def trials():
    for seed in range(25):
        rng = np.random.default_rng(seed)
        yield rng, tuple(int(size) for size in rng.integers(1, 5, rng.integers(1, 5)))


def through_paddle(rng, function, *operands):
    """The result, a random gradient for it, and the gradients of the operands."""
    tensors = [paddle.to_tensor(a, stop_gradient=False) for a in operands]
    result = function(*tensors)
    grad = rng.standard_normal(result.shape)
    result.backward(paddle.to_tensor(grad))
    return result.numpy(), grad, [tensor.grad.numpy() for tensor in tensors]


def test_expand():
    for rng, shape in trials():
        x = rng.standard_normal(shrunk(rng, shape))
        new = len(shape) - x.ndim
        target = [-1 if i >= new and rng.random() < 0.3 else size for i, size in enumerate(shape)]
        result, grad, (dx,) = through_paddle(rng, lambda t, s=target: paddle.expand(t, s), x)
        np.testing.assert_array_equal(sw.expand(x, target), result, strict=True)
        np.testing.assert_allclose(sw.expand_grad(grad, x.shape), dx, atol=1e-12, strict=True)


def test_tile():
    for rng, shape in trials():
        x, reps = rng.standard_normal(shape), rng.integers(1, 4, rng.integers(1, 5)).tolist()
        result, grad, (dx,) = through_paddle(rng, lambda t, r=reps: paddle.tile(t, r), x)
        np.testing.assert_array_equal(sw.tile(x, reps), result, strict=True)
        np.testing.assert_allclose(sw.tile_grad(grad, shape, reps), dx, atol=1e-12, strict=True)


@pytest.mark.parametrize("descending", [False, True])
def test_argsort(descending):
    for rng, shape in trials():
        x, axis = rng.choice([1.0, 2.0, 3.0, np.nan], shape), int(rng.integers(len(shape)))
        values, grad, (dx,) = through_paddle(
            rng, lambda t, a=axis: paddle.sort(t, a, descending, True), x
        )
        found = sw.sort_with_indices(
            x, axis, descending=descending, nans="first" if descending else "last"
        )
        indices = paddle.argsort(paddle.to_tensor(x), axis, descending, True).numpy()
        np.testing.assert_array_equal(found.values, values, strict=True)
        np.testing.assert_array_equal(found.indices, indices, strict=True)
        np.testing.assert_array_equal(sw.argsort_grad(grad, indices, axis), dx, strict=True)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_arithmetic(name):
    """Paddle's own `axis` has wrong gradients for some operators, so its operands are reshaped."""
    function = getattr(paddle, {"power": "pow"}.get(name, name))
    for rng, shape in trials():
        axis = int(rng.integers(len(shape)))
        x, y = (
            rng.uniform(0.5, 3, shape),
            rng.uniform(0.5, 3, shape[axis : axis + arrays.pick(rng, [1, 2])]),
        )
        x, y = (x, y) if rng.random() < 0.5 else (y, x)
        result, grad, expected = through_paddle(rng, function, *reference.align(x, y, axis))
        np.testing.assert_allclose(getattr(sw, name)(x, y, axis=axis), result, 1e-14, strict=True)
        for got, wanted in zip(
            getattr(sw, f"{name}_grad")(grad, x, y, axis=axis), expected, strict=True
        ):
            np.testing.assert_allclose(got.ravel(), wanted.ravel(), atol=1e-11)


def test_integer_division():
    for rng, shape in trials():
        x, y = rng.integers(-50, 50, shape), rng.choice([-7, -2, 3, 11], shrunk(rng, shape))
        for name in ("floor_divide", "remainder"):
            expected = getattr(paddle, name)(paddle.to_tensor(x), paddle.to_tensor(y)).numpy()
            np.testing.assert_array_equal(getattr(sw, name)(x, y), expected, strict=True)
