"""Random trials of the gathers and scatters."""

import stridewise as sw

from tests import arrays, reference
from tests.arrays import NUMERIC, OPAQUE, pick
from tests.checks import assert_same
from tests.properties.common import run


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


PROPERTIES = [sort_gradients]
