"""`repeat` with a count for each item, and its gradient, where the counts are uneven."""

import numpy as np
import pytest
import stridewise as sw

from tests.checks import assert_same, everywhere

COUNTS = {
    "one tall pile": [0, 3, 300_000, 0, 0, 5, 0],
    "tall piles side by side": [280_000, 270_000],
    "mostly empty": [0] * 1500 + [7] + [0] * 1500 + [1, 2] + [0] * 600,
    "many": list(range(1100)),
}


@pytest.mark.parametrize("counts", COUNTS.values(), ids=list(COUNTS))
@pytest.mark.parametrize("shape", [(1, -1, 1), (2, -1, 3)])
def test_uneven_counts(counts, shape):
    x = (np.arange(-len(counts) * np.prod(shape)) % 7).astype("f4").reshape(shape)
    repeated = everywhere(lambda: sw.repeat(x, counts, 1), 5)
    assert_same(repeated, x.repeat(counts, 1))
    sums = everywhere(lambda: sw.repeat_grad(repeated, x.shape, counts, 1), 5)
    assert_same(sums, x * np.float32(counts)[:, None])


@pytest.mark.parametrize("pairs", [2, 1000, 200_000])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_sums_that_fit_are_finite(dtype, pairs):
    large = 2.0 ** (np.finfo(dtype).maxexp - 1)
    grad = np.array([*[large, -large] * pairs, 1, 2], dtype)
    assert everywhere(lambda: sw.repeat_grad(grad, (2,), [2 * pairs, 2])).tolist() == [0, 3]
