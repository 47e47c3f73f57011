"""Random trials of the reductions."""

import numpy as np
import stridewise as sw

from tests import arrays, reference
from tests.arrays import pick
from tests.properties.common import check_sum, repetition, run, shrunk, summands, tiling
from tests.reference import is_float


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


PROPERTIES = [sums, copy_gradients]
